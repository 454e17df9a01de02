"""Which terms a term needs: an interaction its margins, and a power its lower powers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from shortlist.design.nodes import Node

Powers = dict[str, float]  # a term as a monomial: the power of each of its bases


def parents_of(terms: Sequence[Sequence[Node]]) -> list[tuple[int, ...]]:
    """For each term, given as its variables, the places of all the terms that it needs."""
    if all(len(term) == 1 and term[0].kind == "name" for term in terms):
        return [()] * len(terms)
    monomials = [_monomial(term) for term in terms]
    by_bases: dict[frozenset[str], list[int]] = defaultdict(list)
    for place, monomial in enumerate(monomials):
        by_bases[frozenset(monomial)].append(place)

    def parents(monomial: Powers) -> Iterator[int]:
        for bases in _subsets(frozenset(monomial), by_bases):
            for place in by_bases.get(bases, ()):
                other = monomials[place]
                if other != monomial and all(other[base] <= monomial[base] for base in bases):
                    yield place

    return [tuple(sorted(parents(monomial))) for monomial in monomials]


def parents_first(parents: Sequence[Sequence[int]]) -> list[int]:
    """The terms' order, changed only where a term stands before one that it needs."""
    ready = [max((place, *needed)) for place, needed in enumerate(parents)]
    return sorted(range(len(parents)), key=lambda place: (ready[place], len(parents[place])))


def _subsets(
    bases: frozenset[str], known: dict[frozenset[str], list[int]]
) -> Iterator[frozenset[str]]:
    if 2 ** len(bases) > len(known):
        return (other for other in known if other <= bases)
    sizes = range(1, len(bases) + 1)
    return (frozenset(subset) for size in sizes for subset in combinations(bases, size))


def _monomial(term: Sequence[Node]) -> Powers:
    powers: Powers = defaultdict(float)
    for variable in term:
        base, power = _as_power(variable)
        powers[base] += power
    return powers


def _as_power(node: Node) -> tuple[str, float]:
    """`I((x - 3)^2)` is x to the power 2: a shift or a change of units leaves the base alone."""
    inner = [part for part in node.parts if part.kind not in ("number", "constant", "keyword")]
    if (node.kind == "group" or node.calls("I", "scale")) and len(inner) == 1:
        return _as_power(inner[0])
    if node.operators == ("^",) and node.parts[1].bare().kind == "number":
        exponent = float(node.parts[1].bare().value)
        if exponent >= 1 and exponent.is_integer():
            base, power = _as_power(node.parts[0])
            return base, power * exponent
    elif node.operators and set(node.operators) <= set("+-*/") and len(inner) == 1:
        sign = ("+", *node.operators)[node.parts.index(inner[0])]
        if sign != "/":
            return _as_power(inner[0])
    return node.label, 1.0
