"""Estimates and intervals that hold after a search, from models that were fixed before it."""

from collections import defaultdict

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.inference.discoveries import clear_effects
from shortlist.selection.candidates import Candidates
from shortlist.selection.global_model import GlobalModel
from shortlist.selection.search import Search

NUMBERS = ("estimate", "std_error", "conf_low", "conf_high", "p_value")


def judged_effects(candidates: Candidates, level: float) -> pd.DataFrame:
    """A row for each parameter, empty if no interval holds, and whether its effect is clear."""
    parameters, found = candidates.whole.parameters, _global_effects(candidates, level)
    labels = parameters.labels()
    table = (labels if found is None else found).reindex(columns=[*labels, *NUMBERS])
    clear = clear_effects(table.p_value.to_numpy(), parameters.owner, candidates.plan.kept)
    return table.assign(clear=clear)


def _global_effects(candidates: Candidates, level: float) -> pd.DataFrame | None:
    """The global model's or their debiased stand-ins, each less the terms exclusive with it."""
    whole = candidates.whole
    if whole.intervals is None:
        return None
    table, numbers = whole.intervals.table(level), len(whole.parameters.labels().columns)
    for inside, terms in _permitted_models(candidates):
        renumbered = np.cumsum(inside) - 1
        kept = tuple(int(renumbered[term]) for term in whole.kept if inside[term])
        smaller = GlobalModel(whole.design.select(inside), whole.options, kept)
        if (intervals := smaller.intervals if whole.debiased else smaller.uncertainty) is None:
            continue
        own, rows = intervals.table(level), np.isin(smaller.parameters.owner, renumbered[terms])
        places = np.flatnonzero(np.isin(whole.parameters.owner, terms))
        if len(places) == rows.sum():  # unless a term is coded anew without the others
            table.iloc[places, numbers:] = own.iloc[rows, numbers:].to_numpy()
    return table


def _permitted_models(candidates: Candidates) -> list[tuple[Flags, list[int]]]:
    """Each set of terms that stands in for the global model, with the terms that it serves."""
    if not isinstance(candidates, Search) or not candidates.constraints.space.clashes.any():
        return []
    space, served = candidates.constraints.space, defaultdict(list)
    for term, needed in enumerate(space.needs):
        excluded = space.needs[:, space.clashes[needed].any(axis=0)].any(axis=1) & ~needed
        if excluded.any():
            served[tuple(~excluded)].append(term)
    return [(np.array(inside), terms) for inside, terms in served.items()]
