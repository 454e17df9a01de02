"""Ratings, categories, shares and counts with many zeros: several linear predictors a row."""

from importlib import import_module
from typing import Any, cast

import numpy as np

from shortlist.core.kind import Kind, Request
from shortlist.data.columns import Labels
from shortlist.design.response import response_values
from shortlist.errors import ShortlistError, counted, listing

_KINDS = {
    "ordinal": "ordinal.Ordinal",
    "multinomial": "multinomial.Multinomial",
    "beta": "beta.Beta",
    "zi_poisson": "zero_inflated.ZeroInflated",
    "zi_negbin": "zero_inflated.ZeroInflated",
    "hurdle_poisson": "hurdle.Hurdle",
    "hurdle_negbin": "hurdle.Hurdle",
}
FAMILIES = tuple(_KINDS)

STRAY_ROWS, STRAY_SHARE = 2, 0.02  # beyond the two commonest labels, either is too little


def claim(request: Request) -> Kind[Any] | None:
    family = request.options.family or _family_for_labels(request)
    if family not in _KINDS:
        return None
    node = request.formula.response
    if node.calls("cbind"):
        raise ShortlistError(f'{node.label} needs the family "binomial" or "quasibinomial".')
    module, name = _KINDS[family].split(".")
    return cast(Kind[Any], getattr(import_module(f"{__name__}.{module}"), name).of(request))


def _family_for_labels(request: Request) -> str | None:
    node, data = request.formula.response, request.data
    if node.calls("cbind") or request.options.event is not None:
        return None
    labels = response_values(node, data)
    if not isinstance(labels, Labels) or len((labels := labels.without_unused()).levels) < 3:
        return None
    if labels.ordered:
        return "ordinal"
    rows = np.bincount(labels.codes)
    *rare, second, first = np.argsort(rows, kind="stable").tolist()
    stray = np.isin(labels.codes, rare)
    counted_rows = request.options.counts or request.options.weights
    few = stray.sum() <= max(STRAY_ROWS, STRAY_SHARE * len(stray)) and rows[rare[-1]] < rows[second]
    if few and not (counted_rows and stray.sum() > STRAY_SHARE * len(stray)):
        named = listing(f'"{labels.levels[code]}"' for code in rare)
        raise ShortlistError(
            f'The response {node.label} has {len(rows)} labels. It is "{labels.levels[first]}" or '
            f'"{labels.levels[second]}" in all but {counted(int(stray.sum()), "row")}, and {named} '
            f"there, first in {data.first(stray)}. Correct that, or set one label against the "
            f'rest: I({node.label} == "{labels.levels[second]}"). If each is a category of its '
            'own, write family="multinomial".'
        )
    return "multinomial"
