"""Estimates and intervals that hold after a search, from models that were fixed before it."""

from collections import defaultdict

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.selection.candidates import Candidates
from shortlist.selection.global_model import GlobalModel
from shortlist.selection.search import Search


def global_effects(candidates: Candidates, level: float) -> pd.DataFrame | None:
    """The global model's, each less the terms that `exclusive` keeps apart from it."""
    whole = candidates.whole
    if whole.uncertainty is None:
        return None
    table, numbers = whole.uncertainty.table(level), len(whole.parameters.labels().columns)
    for inside, terms in _permitted_models(candidates):
        smaller = GlobalModel(whole.design.select(inside), whole.options)
        assert smaller.uncertainty is not None  # it has more rows to spare than the whole
        own = smaller.uncertainty.table(level)
        rows = np.isin(smaller.parameters.owner, np.cumsum(inside)[terms] - 1)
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
