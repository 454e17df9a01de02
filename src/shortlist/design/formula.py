"""A formula read against a table: its response, terms and offsets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from shortlist.arrays import Flags
from shortlist.data.source import Source
from shortlist.design import functions
from shortlist.design.expansion import Expansion
from shortlist.design.marginality import parents_first, parents_of
from shortlist.design.nodes import Node, quoted
from shortlist.design.syntax import Misread, checked_text, parse
from shortlist.errors import ShortlistError, several, suggestion
from shortlist.runtime.lazy import lazy

INTERCEPT = "(Intercept)"
BRIEF_CHARACTERS = 240


@dataclass(frozen=True, eq=False)
class Term:
    label: str
    variables: tuple[Node, ...]

    @classmethod
    def of(cls, variables: Iterable[Node]) -> "Term":
        nodes = tuple(variables)
        return cls(":".join(node.label for node in nodes), nodes)

    @lazy
    def key(self) -> frozenset[str]:
        """The same for `a:b` and `b:a`."""
        return frozenset(node.label for node in self.variables)


@dataclass(frozen=True, eq=False)
class Formula:
    response: Node
    terms: tuple[Term, ...]  # each after those that it needs
    intercept: bool = True
    offsets: tuple[Node, ...] = ()
    notes: tuple[str, ...] = ()

    @lazy
    def labels(self) -> tuple[str, ...]:
        return tuple(term.label for term in self.terms)

    @lazy
    def variables(self) -> dict[str, Node]:
        """What the terms are made of, by label: `x`, `log(z)`, `poly(w, 2)`."""
        return {node.label: node for term in self.terms for node in term.variables}

    @lazy
    def parents(self) -> list[tuple[int, ...]]:
        """For each term, the places of those that it cannot appear without."""
        return parents_of([term.variables for term in self.terms])

    @lazy
    def predictors(self) -> list[str]:
        """The columns that a prediction needs."""
        nodes = (*self.variables.values(), *self.offsets)
        return list(dict.fromkeys(name for node in nodes for name in node.names()))

    def select(self, inside: Flags | Sequence[bool]) -> "Formula":
        terms = tuple(term for term, kept in zip(self.terms, inside, strict=True) if kept)
        return replace(self, terms=terms, notes=())

    def with_terms(self, terms: Iterable[Term]) -> "Formula":
        """With these terms in place of its own, main effects first."""
        ordered = sorted(terms, key=lambda term: len(term.variables))
        order = parents_first(parents_of([term.variables for term in ordered]))
        return replace(self, terms=tuple(ordered[place] for place in order))

    def describe(self, inside: Flags) -> str:
        """A submodel's terms, as tables list them."""
        return " + ".join(compress(self.labels, inside.tolist())) or str(int(self.intercept))

    def places(self, given: object, option: str) -> list[int]:
        """Of the one term, or the several, that an option names."""
        return [self.place(term, option) for term in several(given, option)]

    def place(self, written: object, option: str) -> int:
        """The place of a term that an option names, however it is spaced or ordered."""
        text = str(written)
        keys = [frozenset((quoted(text),))]
        try:
            found = Expansion(parse(checked_text(f"y ~ {text}"))[1], ())
            if len(found.terms) == 1:
                keys.append(frozenset(found.variables[place].label for place in found.terms[0]))
        except Misread:
            pass  # a column's own name, given without backticks
        for spelled in (str, str.casefold):
            wanted = [frozenset(map(spelled, key)) for key in keys]
            for place, term in enumerate(self.terms):
                if frozenset(map(spelled, term.key)) in wanted:
                    return place
        raise ShortlistError(
            f'{option} names "{text}", which is no term of the formula. '
            + suggestion(text, self.labels)
        )

    @property
    def brief(self) -> str:
        """Cut short, for a title or a message."""
        text = str(self)
        cut = text.rfind(" + ", 0, BRIEF_CHARACTERS)
        if len(text) <= BRIEF_CHARACTERS or cut < 0:
            return text
        return f"{text[:cut]} + … ({len(self.terms):,} terms)"

    def __str__(self) -> str:
        right = [*self.labels, *(offset.label for offset in self.offsets)]
        if not self.intercept:
            right.insert(0, "0")
        return f"{self.response.label} ~ {' + '.join(right) or '1'}"


def read_formulas(
    texts: Sequence[object], source: Source, reserved: Iterable[str] = ()
) -> list[Formula]:
    """Formulas in which each column has one spelling. "." leaves out the `reserved` columns."""
    spelling: dict[str, str] = {}  # by column: as a formula first wrote it
    formulas = []
    for text in map(checked_text, texts):
        try:
            formulas.append(_read(*parse(text), source, spelling, set(reserved)))
        except Misread as fault:
            raise fault.pointing_into(text) from None
    return formulas


def find_column(source: Source, name: str) -> str:
    column = source.find(name)
    if column is None:
        raise ShortlistError(f'No column named "{name}". {suggestion(name, source.names)}')
    return column


def _read(
    left: Node, right: Node, source: Source, spelling: dict[str, str], reserved: set[str]
) -> Formula:
    functions.check_response(left.bare())
    functions.check_terms(right, source.names)
    written = {}
    for node in (*left.walk(), *right.walk()):
        if node.kind == "name" and node.value not in written:
            try:
                column = find_column(source, node.value)
            except ShortlistError as error:
                raise Misread(str(error), node.span) from None
            written[node.value] = spelling.setdefault(column, node.value)
    response, right = left.bare().renamed(written), right.renamed(written)

    apart = [response, *(node for node in right.walk() if node.calls("offset"))]
    reserved |= {find_column(source, name) for node in apart for name in node.names()}
    dot = []
    if any(node.kind == "dot" for node in right.walk()):
        others = (name for name in source.names if name not in reserved)
        dot = [Node("name", spelling.setdefault(name, name)) for name in others]
    expansion = Expansion(right, dot)

    terms, offsets, notes = [], [], expansion.notes
    for places in expansion.terms:
        term = Term.of([expansion.variables[place] for place in sorted(places)])
        offset = next((node for node in term.variables if node.calls("offset")), None)
        if offset and len(places) > 1:
            raise Misread("An offset cannot be part of an interaction.", offset.span)
        if offset:
            offsets.append(offset)
        elif term.label == response.label:
            notes.append(f"{term.label} is the response, so it was left out of the terms.")
        else:
            terms.append(term)
    return Formula(response, (), expansion.intercept, tuple(offsets), tuple(notes)).with_terms(
        terms
    )
