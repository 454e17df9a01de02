"""Estimates and intervals that hold after a search, from models that were fixed before it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.core.uncertainty import Uncertainty
from shortlist.inference.anova import anova_table
from shortlist.inference.discoveries import clear_effects
from shortlist.inference.variables.effect import Effect
from shortlist.inference.variables.listing import columns_of, variables_in
from shortlist.inference.variables.scales import Estimates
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


def variable_effects(candidates: Candidates, planned: Sequence[str] = ()) -> list[Effect]:
    """Each from the global model, less any other variable's terms that are exclusive with it."""
    whole, level = candidates.whole, candidates.plan.errors.level
    if whole.intervals is None:
        return []
    effects, models = [], {}
    for name, variable in variables_in(whole.design.formula).items():
        inside = ~_excluded(candidates, list(variable.terms))
        if (key := inside.tobytes()) not in models:
            own = whole if inside.all() else _without_excluded(whole, inside)
            own = own if own.intervals else whole
            uncertainty = None if own.debiased else own.uncertainty
            estimates = Estimates(own.design, own.table(level), uncertainty, level)
            models[key] = estimates, variables_in(own.design.formula)
        estimates, variables = models[key]
        kept = name in planned or not set(whole.kept).isdisjoint(variable.terms)
        effects += [Effect(variables[name], estimates, kept)] if name in variables else []
    return effects


def permitted_errors(candidates: Candidates, column: str) -> Uncertainty | None:
    """Of the global model less the terms that are exclusive with this column's, if any are."""
    terms = candidates.design.formula.terms
    excluded = _excluded(candidates, [k for k, t in enumerate(terms) if column in columns_of(t)])
    return _without_excluded(candidates.whole, ~excluded).uncertainty if excluded.any() else None


def permitted_tests(candidates: Candidates, table: pd.DataFrame, kind: int) -> pd.DataFrame:
    """The global model's ANOVA table, with each term tested without those exclusive with it."""
    for inside, terms in _permitted_models(candidates):
        if uncertainty := _without_excluded(candidates.whole, inside).uncertainty:
            own = anova_table(uncertainty, kind).iloc[(np.cumsum(inside) - 1)[terms]]
            table.update(own.set_axis(terms))
    return table


def _excluded(candidates: Candidates, terms: list[int]) -> Flags:
    """The terms that cannot stand beside one of these, besides any that these need."""
    if not isinstance(candidates, Search):
        return np.zeros(len(candidates.design.terms), bool)
    space = candidates.constraints.space
    needed = space.needs[terms].any(axis=0)
    return np.any(space.needs[:, space.clashes[needed].any(axis=0)], axis=1) & ~np.array(needed)


def _without_excluded(whole: GlobalModel, inside: Flags) -> GlobalModel:
    renumbered = np.cumsum(inside) - 1
    kept = tuple(int(renumbered[term]) for term in whole.kept if inside[term])
    return GlobalModel(whole.design.select(inside), whole.options, kept)


def _global_effects(candidates: Candidates, level: float) -> pd.DataFrame | None:
    """The global model's or their debiased stand-ins, each less the terms exclusive with it."""
    whole = candidates.whole
    if whole.intervals is None:
        return None
    table, numbers = whole.table(level), len(whole.parameters.labels().columns)
    for inside, terms in _permitted_models(candidates):
        renumbered, smaller = np.cumsum(inside) - 1, _without_excluded(whole, inside)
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
    served = defaultdict(list)
    for term in range(len(candidates.design.terms)):
        if (excluded := _excluded(candidates, [term])).any():
            served[tuple(~excluded)].append(term)
    return [(np.array(inside), terms) for inside, terms in served.items()]
