"""A formula read against a table: its response, terms, offsets and structure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from shortlist.arrays import Flags
from shortlist.design.expansion import Expansion
from shortlist.design.functions import survival_arguments
from shortlist.design.nodes import Coding, Node, columns_in, quoted
from shortlist.design.structure import Block, Piece
from shortlist.design.syntax import Misread, checked_text, parse
from shortlist.design.terms import ZERO, Term, in_order, parents_within_parts
from shortlist.errors import ShortlistError, several, suggestion
from shortlist.runtime.lazy import lazy

INTERCEPT = "(Intercept)"
BRIEF_CHARACTERS = 240


@dataclass(frozen=True, eq=False)
class Formula:
    response: Node
    terms: tuple[Term, ...]  # each after those that it needs
    intercept: bool = True
    offsets: tuple[Node, ...] = ()
    notes: tuple[str, ...] = ()
    structure: tuple[Piece, ...] = ()  # strata and random effects, as they were written
    two_part: bool = False  # whether it has a bar, even with no term after it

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
        return parents_within_parts(self.terms)

    @property
    def status(self) -> list[str]:
        """The columns that tell events from censored rows. Their numbers are codes."""
        return survival_arguments(self.response)[2].names() if self.response.calls("Surv") else []

    @property
    def strata(self) -> tuple[Node, ...]:
        """The variables of every `strata(…)`."""
        pieces = (piece for piece in self.structure if not piece.blocks)
        return tuple({node.label: node for piece in pieces for node in piece.grouping}.values())

    @property
    def random(self) -> tuple[Block, ...]:
        """The random effects, with nesting and double bars written out."""
        return tuple(block for piece in self.structure for block in piece.blocks)

    @lazy
    def inputs(self) -> tuple[Node, ...]:
        """All that the right side reads."""
        pieces = (node for piece in self.structure for node in piece.nodes)
        return (*self.variables.values(), *self.offsets, *pieces)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """All that either side reads."""
        return (self.response, *self.inputs)

    @lazy
    def predictors(self) -> list[str]:
        """The columns that a prediction reads."""
        return columns_in(self.inputs)

    @lazy
    def optional(self) -> list[str]:
        """Predictors that only name the groups of random effects, and that a new row may lack."""
        slopes = (node for piece in self.structure for node in piece.slopes)
        needed = (*self.variables.values(), *self.offsets, *self.strata, *slopes)
        names = {name for node in needed for name in node.names()}
        return [name for name in self.predictors if name not in names]

    def of_block(self, block: Block) -> "Formula":
        """The formula whose design matrix holds the effects that vary in a block."""
        return Formula(self.response, block.terms, block.intercept)

    def in_both_parts(self) -> "Formula":
        """With its terms after the bar too, unless it has a bar already."""
        if self.two_part:
            return self
        repeated = (Term.of(term.variables, part=1) for term in self.terms)
        return replace(self, terms=(*self.terms, *repeated), two_part=True)

    def first_part(self) -> "Formula":
        """Without its bar, and what stands after it."""
        return replace(self.select([not term.part for term in self.terms]), two_part=False)

    def with_codings(self, codings: Mapping[str, Coding]) -> "Formula":
        """With what the training table settled for its calls, by their labels."""
        if not codings:
            return self

        def coded(nodes: Iterable[Node]) -> tuple[Node, ...]:
            return tuple(node.with_codings(codings) for node in nodes)

        return replace(
            self,
            response=self.response.with_codings(codings),
            terms=tuple(replace(term, variables=coded(term.variables)) for term in self.terms),
            offsets=coded(self.offsets),
            structure=tuple(map(Piece.of, coded(piece.node for piece in self.structure))),
        )

    def select(self, inside: Flags | Sequence[bool]) -> "Formula":
        terms = tuple(term for term, kept in zip(self.terms, inside, strict=True) if kept)
        return replace(self, terms=terms, notes=())

    def with_terms(self, terms: Iterable[Term]) -> "Formula":
        """With these terms in place of its own, main effects first."""
        return replace(self, terms=in_order(terms))

    def describe(self, inside: Flags) -> list[str]:
        """The terms of each row's submodel, as tables list them."""
        labels, empty, join = self.labels, str(int(self.intercept)), " + ".join
        flags, count = inside.tobytes(), len(labels)  # bytes are quicker to cut than rows
        rows = (flags[row * count : (row + 1) * count] for row in range(len(inside)))
        return [join(compress(labels, row)) or empty for row in rows]

    def places(self, given: object, option: str) -> list[int]:
        """Of the one term, or the several, that an option names."""
        return [self.place(term, option) for term in several(given, option)]

    def place(self, written: object, option: str) -> int:
        """The place of a term that an option names, however it is spaced or ordered."""
        text = str(written)
        keys = [frozenset((quoted(text),))]
        try:
            node = parse(checked_text(f"y ~ {text}"))[1]
            part = int(node.calls(ZERO) and len(node.parts) == 1)
            found = Expansion(node.parts[0] if part else node, ()).products
            if len(found) == 1:
                keys.append(Term.of(found[0], part).key)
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
        right, zero = ([t.written for t in self.terms if t.part == part] for part in (0, 1))
        right += (fixed.label for fixed in self.offsets)
        right += (piece.label for piece in self.structure)
        if not self.intercept:
            right.insert(0, "0")
        sides = (right, zero) if self.two_part else (right,)
        return f"{self.response.label} ~ {' | '.join(' + '.join(side) or '1' for side in sides)}"
