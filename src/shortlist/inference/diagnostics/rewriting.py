"""The formulas that advice suggests."""

from collections.abc import Iterable
from dataclasses import replace

from shortlist.design.formula import Formula


def without(formula: Formula, places: Iterable[int]) -> str:
    """Without these terms, and those that need them."""
    gone = set(places)
    kept = [gone.isdisjoint((place, *needed)) for place, needed in enumerate(formula.parents)]
    return str(replace(formula.select(kept), intercept=formula.intercept or not any(kept)))


def with_terms(formula: Formula, labels: Iterable[str]) -> str:
    return " + ".join([str(formula), *(label for label in labels if label not in formula.labels)])


def with_response(formula: Formula, response: str) -> str:
    return response + str(formula).removeprefix(formula.response.label)
