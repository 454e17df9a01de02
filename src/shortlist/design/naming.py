"""Readable names for columns, and for the terms and coefficients that are made of them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shortlist.data.levels import name_key
from shortlist.design.formula import Formula
from shortlist.design.functions import operands
from shortlist.design.layout import Layout
from shortlist.design.nodes import Node
from shortlist.design.terms import Term
from shortlist.errors import ShortlistError

_WITH_UNIT = re.compile(r"(.*\S)\s+(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])", re.DOTALL)
_LONGEST_UNIT = 20  # characters: more in brackets is a remark
_RECODINGS: tuple[str, ...] = (
    "factor",
    "as.factor",
    "ordered",
    "relevel",
    "cut",
    "as.numeric",
    "fct_lump",
)
_RECODINGS += ("fct_lump_min", "fct_lump_n", "fct_lump_prop")
_BASES = ("ns", "poly")
_POWERS = {"2": "²", "3": "³", "4": "⁴"}


@dataclass(frozen=True)
class Naming:
    """All that it returns is plain text. What has no label keeps its own name."""

    labels: Mapping[str, str] = field(default_factory=dict)  # by column
    columns: tuple[str, ...] = ()  # those in use, as the formula spells them

    def with_labels(self, labels: "Labelling") -> "Naming":
        """These take the place of its own. Those of columns that are not in use do no harm."""
        if labels is None:
            return self
        if isinstance(labels, Naming):
            labels = labels.labels
        if not isinstance(labels, Mapping) or not all(
            isinstance(text, str) for pair in labels.items() for text in pair
        ):
            raise ShortlistError(
                'labels must map column names to text, as in {"bwt": "Birth weight (g)"}.'
            )
        given = {name: " ".join(text.split()) for name, text in labels.items() if text.strip()}
        # As in a formula, a name may differ in case, unless it is another column's.
        loose = {name_key(name): text for name, text in given.items() if name not in self.columns}
        alike = {name: loose[key] for name in self.columns if (key := name_key(name)) in loose}
        return Naming({**self.labels, **alike, **given}, self.columns)

    def column(self, name: str) -> str:
        """With any unit, as for an axis: "Birth weight (g)"."""
        return self.labels.get(name, name)

    def name(self, column: str) -> str:
        """Without the unit, as for a sentence: "Birth weight"."""
        return self._split(column)[0]

    def unit(self, column: str) -> str:
        """Such as "g". It is empty where the label ends in none."""
        return self._split(column)[1]

    def _split(self, column: str) -> tuple[str, str]:
        label = self.column(column)
        found = _WITH_UNIT.fullmatch(label)
        unit = found and (found[2] or found[3])
        # "Smoking (1 = yes)" explains codes, and "Smoking (yes/no)" lists them.
        if not (found and unit) or len(unit) > _LONGEST_UNIT or re.search("=|yes|^0/1$", unit):
            return label, ""
        return found[1], unit

    def variable(self, node: Node, unit: bool = False) -> str:
        """`log(bwt)` is "log(Birth weight)". `unit` keeps that of a column that stands alone."""
        inner = underlying(node)
        if inner.kind == "name":
            return self.column(inner.value) if unit else self.name(inner.value)
        if inner.operators == ("^",) and (power := _POWERS.get(inner.parts[1].label)):
            return self._expression(inner.parts[0]) + power
        return self._expression(inner)

    def _expression(self, node: Node) -> str:
        return self._worded(node).label

    def _worded(self, node: Node) -> Node:
        if node.kind == "name":  # a constant is spelled without backticks
            return Node("constant", self.name(node.value))
        return Node(node.kind, node.value, tuple(map(self._worded, node.parts)), node.operators)

    def phrase(self, text: str, formula: Formula) -> str:
        """A model's words for its response, such as "chance of low = 1", with labels in them."""
        if text == formula.response.label:
            return self.variable(formula.response, unit=True)
        parts = [part for node in (formula.response, *formula.offsets) for part in node.walk()]
        parts += [Node("name", grouping) for grouping in formula.optional]
        wording = {p.label: self.variable(p) for p in parts if p.kind not in ("number", "text")}
        spellings = "|".join(map(re.escape, sorted(wording, key=len, reverse=True)))
        # Only where a kind puts a name, since a column may be called "chance" or "share".
        before = "|".join(f"(?<={word} )" for word in ("of", "in", "with", "mean", "higher"))
        place = rf"(?:^(?!mean )|{before})({spellings})(?!\.?\w| of | with )"
        return re.sub(place, lambda found: wording[found[1]], text)

    def term(self, term: Term) -> str:
        """`age:smoke` is "Age × Smoking". The second part's terms end in "(zero part)"."""
        return " × ".join(map(self.variable, term.variables)) + " (zero part)" * term.part

    def terms(self, terms: Sequence[Term]) -> list[str]:
        """Those that would read alike, such as `x` and `ns(x, 3)`, keep their calls."""
        words = [self.term(term) for term in terms]
        for spell in (self._with_calls, lambda term: term.label):
            uses = Counter(words)
            words = [
                own if uses[own] == 1 else spell(t) for own, t in zip(words, terms, strict=True)
            ]
        return words

    def _with_calls(self, term: Term) -> str:
        return " × ".join(map(self._expression, term.variables)) + " (zero part)" * term.part

    def coefficients(self, layout: Layout) -> list[str]:
        """For each of a design's columns: `smoke[yes]` is "Smoking: yes"."""

        def piece(node: Node, suffix: str) -> str:
            if node.label in layout.levels:
                return f"{self.variable(node)}: {suffix[1:-1]}"
            return self.variable(node) + f", column {suffix}" * bool(suffix)

        names = ["Intercept"] * layout.formula.intercept
        for place, term in enumerate(layout.formula.terms):
            for suffixes in layout.cells(place):
                pieces = map(piece, term.variables, suffixes)
                names.append(" × ".join(pieces) + " (zero part)" * term.part)
        return names


Labelling = Mapping[str, str] | Naming | None


def underlying(node: Node) -> Node:
    """Without the calls around it that only recode, bend or protect it: x of `ns(x, 3)`."""
    node = node.bare()
    return underlying(operands(node)[0]) if node.calls("I", *_RECODINGS, *_BASES) else node
