"""From a formula's text and a table's columns to a `Formula`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from shortlist.data.source import Source
from shortlist.design.binding import bound, find_column, scores_of
from shortlist.design.checking import checked_response, checked_terms
from shortlist.design.expansion import Expansion
from shortlist.design.formula import Formula
from shortlist.design.nodes import Node, quoted
from shortlist.design.structure import Piece, is_piece
from shortlist.design.syntax import Misread, checked_text, parse
from shortlist.design.terms import Term
from shortlist.errors import listing


def read_formulas(
    texts: Sequence[object], source: Source, reserved: Iterable[str] = ()
) -> list[Formula]:
    """Formulas in which each column has one spelling. "." leaves out the `reserved` columns."""
    spelling: dict[str, str] = {}  # by column: as a formula first wrote it
    formulas, reserved = [], set(reserved)
    for text in map(checked_text, texts):
        try:
            formulas.append(_read(*parse(text), source, spelling, reserved))
        except Misread as fault:
            raise fault.pointing_into(text) from None
    return formulas


def _read(
    left: Node, right: Node, source: Source, spelling: dict[str, str], reserved: set[str]
) -> Formula:
    left, right = checked_response(left.bare(), source.names), checked_terms(right, source.names)
    response, right = bound(left, source, spelling), bound(right, source, spelling)
    sides, dot = _sides(right), list[Node]()
    formula = Formula(response, (), two_part=len(sides) > 1)
    if any(node.kind == "dot" for node in right.walk()):
        apart = (name for node in (response, *_apart(sides[0])) for name in node.names())
        taken = reserved | {find_column(source, name) for name in apart}
        others = {name: source.is_identifier(name) for name in source.names if name not in taken}
        dot = [Node("name", spelling.setdefault(n, n)) for n, is_id in others.items() if not is_id]
        named = {find_column(source, name) for name in right.names()}
        if unnamed := [name for name, is_id in others.items() if is_id and name not in named]:
            formula = replace(formula, notes=(_note_identifiers(unnamed),))
    for part, side in enumerate(sides):
        formula = _with_part(formula, part, side, dot)
    codings, notes = scores_of(formula.nodes, source)
    return replace(formula.with_codings(codings), notes=(*formula.notes, *notes))


def _note_identifiers(names: Sequence[str]) -> str:
    return (
        f'"." leaves out {listing(names)}, as no value recurs in '
        f"{'this identifier' if len(names) == 1 else 'these identifiers'}. "
        f'To use {"it" if len(names) == 1 else "one"}, write ". + {quoted(names[0])}".'
    )


def _sides(right: Node) -> tuple[Node, ...]:
    if "||" in right.operators:
        raise Misread("A random effect stands in parentheses: (x || site).", right.span)
    if right.operators.count("|") > 1:
        message = "A formula has two parts at most. A random effect stands in parentheses."
        raise Misread(message, right.parts[2].span)
    return right.parts if right.operators == ("|",) else (right,)


def _apart(side: Node) -> Iterable[Node]:
    """The offsets and the groups, whose columns "." leaves out."""
    if is_piece(side):
        return Piece.of(side).grouping
    if side.kind == "call":
        return [side] if side.calls("offset") else []
    return [node for part in side.parts for node in _apart(part)]


def _with_part(formula: Formula, part: int, side: Node, dot: Sequence[Node]) -> Formula:
    expansion = Expansion(side, dot)
    terms, fixed, notes = [], [], expansion.notes
    for variables in expansion.products:
        term = Term.of(variables, part)
        if node := next((n for n in variables if n.calls("offset") or is_piece(n)), None):
            if len(variables) > 1:
                message = f"{node.label} cannot be part of an interaction."
                if node.calls("strata"):
                    message += f" Add it alone, and write factor({node.names()[0]}) here."
                raise Misread(message, node.span)
            if part:
                raise Misread(f"{node.label} belongs before the bar.", node.span)
            fixed.append(node)
        elif term.written == formula.response.label:
            notes.append(f"{term.written} is the response, so it was left out of the terms.")
        else:
            terms.append(term)
    formula = replace(formula, notes=(*formula.notes, *notes)).with_terms([*formula.terms, *terms])
    if part and not expansion.intercept:
        raise Misread("The part after the bar always has an intercept.", side.span)
    if part:
        return formula
    offsets = tuple(node for node in fixed if node.calls("offset"))
    structure = _distinct([Piece.of(node) for node in fixed if is_piece(node)])
    return replace(formula, intercept=expansion.intercept, offsets=offsets, structure=structure)


def _distinct(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Two variances of one effect could not be told apart."""
    seen = set()
    for piece in pieces:
        for block in piece.blocks:
            effects = [(frozenset[str](), "The intercept")] * block.intercept
            for key, name in effects + [(term.key, term.label) for term in block.terms]:
                if (block.group.key, key) in seen:
                    raise Misread(
                        f"{name} varies by {block.group.label} twice. Write it once; "
                        f"(0 + x | {block.group.label}) is a slope without an intercept.",
                        piece.node.span,
                    )
                seen.add((block.group.key, key))
    return tuple(pieces)
