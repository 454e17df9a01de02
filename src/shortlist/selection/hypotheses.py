"""Named models of one response, and the global model that holds them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shortlist.core.kind import described
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.layout import Layout
from shortlist.design.response import ResponseReader
from shortlist.design.structure import Piece, merged
from shortlist.design.terms import Term
from shortlist.inference.retransforming import untransformed

Form = tuple[ResponseReader, str]  # a kind of model, and its response as it is written


def form_of(design: Design) -> Form:
    return design.reader, design.formula.response.label


@dataclass(frozen=True, eq=False)
class Hypothesis:
    name: str
    layout: Layout
    reader: ResponseReader

    def on(self, whole: Design) -> Design:
        """Its design on the global model's rows."""
        return whole.as_model(self.layout, self.reader)

    @property
    def form(self) -> Form:
        return self.reader, self.layout.formula.response.label

    def leading(self, whole: Design) -> Design:
        """The global model, in its family and with its form of the response."""
        if self.form == form_of(whole):
            return whole
        layout, response = whole.encoding.layout, self.layout.formula.response
        formula = replace(layout.formula, response=response)
        if not self.layout.formula.two_part:
            formula = formula.first_part()
        return whole.as_model(replace(layout, formula=formula), self.reader)


def union(formulas: Sequence[Formula]) -> Formula:
    """The global model: every term of any formula, and the offsets that all share."""
    terms: dict[frozenset[str], Term] = {}
    offsets = [{node.label: node for node in formula.offsets} for formula in formulas]
    shared = {label: node for label, node in offsets[0].items() if all(label in o for o in offsets)}
    for formula in formulas:
        # An offset that only some have is a term, whose coefficient they fix at 1.
        freed = [Term.of([node]) for node in formula.offsets if node.label not in shared]
        terms |= {term.key: term for term in (*formula.terms, *freed) if term.key not in terms}
    intercept = any(formula.intercept for formula in formulas)
    notes = tuple(note for formula in formulas for note in formula.notes)
    structure = merged(piece for formula in formulas for piece in formula.structure)
    structure = next((f.structure for f in formulas if _holds(f.structure, structure)), structure)
    two_part = any(formula.two_part for formula in formulas)
    response = formulas[0].response
    if len({formula.response.label for formula in formulas}) > 1:
        response = untransformed(response)
    whole = Formula(response, (), intercept, tuple(shared.values()), notes)
    whole = replace(whole, structure=structure, two_part=two_part)
    return whole.with_terms(terms.values())


def _holds(own: Sequence[Piece], whole: Sequence[Piece]) -> bool:
    """Whether one hypothesis's structure is all of the global model's, so that it can spell it."""

    def parts(pieces: Sequence[Piece]) -> set[object]:
        blocks = {(b.group.key, frozenset(b.effects)) for piece in pieces for b in piece.blocks}
        return {*blocks, *(piece.label for piece in pieces if piece.node.calls("strata"))}

    return parts(own) == parts(whole)


def family_names(designs: Sequence[Design]) -> list[str]:
    """With the link, where that is what tells two of them apart."""
    scales: dict[str, set[str | None]] = {}
    for design in designs:
        scales.setdefault(design.reader.name, set()).add(described(design).scale)
    return [
        d.reader.name + f", {described(d).scale} link" * (len(scales[d.reader.name]) > 1)
        for d in designs
    ]
