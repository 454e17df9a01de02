"""The maximum of a partial likelihood, or its limit."""

from typing import NamedTuple

from shortlist.arrays import Floats
from shortlist.kernels.separation import Separation
from shortlist.kinds.cox.likelihood import Likelihood, Position
from shortlist.kinds.cox.partial import Partial
from shortlist.kinds.cox.separation import find_limit


class Estimate(NamedTuple):
    whole: Likelihood
    finite: Likelihood  # under separation, the limit's
    best: Position  # of `finite`
    solution: Floats
    separation: Separation | None = None

    @property
    def root(self) -> Floats:
        return self.finite.coefficients(self.best.root)


def estimate(sets: Partial, x: Floats, offset: Floats, firth: bool = False) -> Estimate:
    whole = Likelihood.of(sets, x, offset, firth)
    best, used = whole.maximum(), whole.basis.independent
    solution = whole.coefficients(best.place)
    if not (
        whole.may_be_unbounded(best) and (limit := find_limit(sets, x[:, used], solution[used]))
    ):
        return Estimate(whole, whole, best, solution)
    separation = limit.separation.spread(used)
    finite = Likelihood.of(limit.sets, x * used, offset)
    best = finite.maximum()
    solution = finite.coefficients(best.place)
    solution = limit._replace(separation=separation).run_off(solution, x @ solution + offset)
    return Estimate(whole, finite, best, solution, separation)
