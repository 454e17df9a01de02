"""The algebra of a formula's right side: `a * b` stands for `a + b + a:b`."""

from collections.abc import Iterable, Sequence
from itertools import chain

from shortlist import limits
from shortlist.design.nodes import Node
from shortlist.design.syntax import Misread

Product = frozenset[int]  # a term, as the places of its variables
Sum = dict[Product, None]  # an ordered set of terms

MOST_PRODUCTS = 50 * limits.TERMS  # formed in one formula, repeats included


class Expansion:
    """The terms of a right side. `dot` holds the columns that "." stands for."""

    def __init__(self, right: Node, dot: Sequence[Node]) -> None:
        self.intercept = True
        self.notes: list[str] = []
        self.variables: list[Node] = []  # in order of first appearance, which names follow
        self._place: dict[str, int] = {}
        self._dot = dot
        self._formed = 0
        self.terms = sorted(self._expand(right, adding=True), key=len)

    @property
    def products(self) -> list[list[Node]]:
        """Each term, as its variables."""
        return [[self.variables[place] for place in sorted(term)] for term in self.terms]

    def _expand(self, node: Node, adding: bool) -> Sum:
        match node.kind:
            case "name" | "call":
                return {self._variable(node): None}
            case "dot":
                return self._collect(map(self._variable, self._dot), node)
            case "group" if node.is_bar:
                return {self._variable(node): None}
            case "group":
                return self._expand(node.parts[0], adding)
            case "number" if float(node.value) in (0, 1):
                self.intercept = adding == (float(node.value) == 1)
                return {}
            case "prefix" if node.value == "+":
                return self._expand(node.parts[0], adding)
            case "prefix" if node.value == "-":
                self._expand(node.parts[0], not adding)
                return {}
            case "chain" if node.operators == ("^",):
                return self._power(node, adding)
            case "chain" if node.operators[0] in ("+", "-"):
                return self._sum(node, adding)
            case "chain" if node.operators[0] in ("*", "/", ":", "%in%"):
                return self._product(node, adding)
        raise Misread(_no_term(node), node.span)

    def _variable(self, node: Node) -> Product:
        place = self._place.setdefault(node.label, len(self.variables))
        if place == len(self.variables):
            self.variables.append(node)
        return frozenset((place,))

    def _sum(self, node: Node, adding: bool) -> Sum:
        terms: Sum = {}
        for sign, part in zip(("+", *node.operators), node.parts, strict=True):
            if sign == "+":
                terms.update(self._expand(part, adding))
                _check_count(terms, node)
            else:
                for term in self._expand(part, not adding):
                    terms.pop(term, None)
        return terms

    def _product(self, node: Node, adding: bool) -> Sum:
        for part in node.parts:
            if part.kind == "number":
                raise Misread(_no_term(part), part.span)
        left = self._expand(node.parts[0], adding)
        for sign, part in zip(node.operators, node.parts[1:], strict=True):
            right = self._expand(part, adding)
            crossed = (a | b for a in left for b in right)
            formed: Iterable[Product]
            if sign == "/":
                formed = chain(left, map(frozenset().union(*left).union, right))
            elif sign == "%in%":
                formed = map(frozenset().union(*right).union, left)
            else:
                formed = chain(left, right, crossed) if sign == "*" else crossed
            left = self._collect(formed, node)
        return left

    def _power(self, node: Node, adding: bool) -> Sum:
        exponent = node.parts[1].bare()
        order = float(exponent.value) if exponent.kind == "number" else 0.0
        if order < 1 or not order.is_integer():
            message = "The power of a term must be a whole number. For arithmetic, write I(…)."
            raise Misread(message, exponent.span)
        base = terms = self._expand(node.parts[0], adding)
        if node.parts[0].kind in ("name", "call") and order > 1:
            self.notes.append(
                f"In a formula, {node.label} means {node.parts[0].label} alone, as in R. "
                f"For its power, write I({node.label})."
            )
        for _ in range(min(int(order), len(base)) - 1):
            terms = self._collect((a | b for a in base for b in terms), node)
        return terms

    def _collect(self, products: Iterable[Product], node: Node) -> Sum:
        terms: Sum = {}
        for product in products:
            terms[product] = None
            self._formed += 1 + len(product) // 8
            if len(terms) > limits.TERMS or self._formed > MOST_PRODUCTS:
                raise _too_many(node)
        return terms


def _check_count(terms: Sum, node: Node) -> None:
    if len(terms) > limits.TERMS:
        raise _too_many(node)


def _too_many(node: Node) -> Misread:
    message = f"This expands past the limit of {limits.TERMS:,} terms. Ask for fewer interactions."
    return Misread(message, node.span)


def _no_term(node: Node) -> str:
    if node.kind == "text":
        return f"Text in quotes is not a term. Put a column's name in backticks: `{node.value}`."
    if {"|", "||"} & set(node.operators):
        return "A random effect has one bar, as in (1 | site). For nesting, write (1 | site/plot)."
    return f"{node.label} is not a term. For arithmetic or a comparison, write I(…)."
