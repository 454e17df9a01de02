"""Which submodels of a formula are admissible."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.kind import parameters_of, require_few_levels
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.errors import ShortlistError, listing, several, whole_number
from shortlist.kernels.subsets import Space
from shortlist.runtime.lazy import lazy
from shortlist.selection.counting import Count, count_models


@dataclass(frozen=True, eq=False)
class Constraints:
    """They do not depend on the rows, so all resamples share one, and its count."""

    space: Space

    @lazy
    def count(self) -> Count:
        return count_models(self.space)

    @property
    def kept(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.space.keep).tolist())


def constraints_of(
    design: Design, keep: object = (), max_terms: object = None, exclusive: object = ()
) -> Constraints:
    require_few_levels(design)
    formula, count = design.formula, len(design.terms)
    needs = np.eye(count, dtype=bool)
    for term, parents in enumerate(formula.parents):
        if parents:
            needs[term, parents] = True
    named = formula.places(keep, "keep")
    kept = needs[named].sum(axis=0) > 0
    clashes = _clashes(formula, exclusive)
    if clashing := np.flatnonzero(kept & clashes[kept].any(axis=0)).tolist():
        names = listing(design.terms[term] for term in clashing)
        raise ShortlistError(f"{names} are both kept and exclusive. Leave one out of keep.")
    most = count if max_terms is None else whole_number("max_terms", max_terms)
    if most < kept.sum():
        raise ShortlistError(
            f"max_terms is {most}, but keep already holds {kept.sum()} terms, with those that they "
            f"need: {listing(np.array(design.terms)[kept])}. Raise max_terms."
        )
    return Constraints(Space(parameters_of(design).owner, needs, clashes, kept, min(most, count)))


def _clashes(formula: Formula, exclusive: object) -> Flags:
    clashes = np.zeros((len(formula.terms),) * 2, bool)
    groups = several(exclusive, "exclusive")
    if groups and all(isinstance(group, str) for group in groups):
        groups = [groups]  # one group, given without its brackets
    for group in groups:
        places = sorted(set(formula.places(group, "exclusive")))
        if len(places) < 2:
            raise ShortlistError(
                'exclusive takes pairs of different terms, such as [("height", "length")].'
            )
        clashes[np.ix_(places, places)] = True
        clashes[places, places] = False
    return clashes
