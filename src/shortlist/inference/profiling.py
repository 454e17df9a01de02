"""Where a profile likelihood crosses its cut-off, and which profiles can be afforded."""

from collections.abc import Callable
from functools import cache

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.fit import Fit

DOUBLINGS = 40
ACCURACY = 1e-6  # of a bound, as a share of the step towards it
# Each profile refits the whole model dozens of times: a factor of 300 levels would take 20 minutes.
MOST_WORK = 2500  # a term's coefficients, times those of them that need a profile

Rise = Callable[[float], float]  # twice the loss of log-likelihood, with a coefficient at a value


def crossing(rise_at: Rise, rise: float, inside: float, step: float) -> float:
    """The end of an interval that holds `inside`, in the direction of `step`."""
    from scipy.optimize import brentq

    @cache
    def excess(value: float) -> float:
        return float(np.sqrt(rise_at(value)) - np.sqrt(rise))

    for _ in range(DOUBLINGS):
        if excess(inside + step) > 0:
            if excess(inside) > 0:  # it lies on the bound, to the accuracy of a refit
                return inside
            return float(brentq(excess, inside, inside + step, xtol=ACCURACY * abs(step)))
        inside, step = inside + step, 2 * step
    return np.copysign(np.inf, step)


def one_sided_interval(rise_at: Rise, rise: float, outwards: float) -> tuple[float, float]:
    """Of an infinite estimate. `outwards` is a step towards it, of a size that matters."""
    inside = 0.0
    for doubling in range(DOUBLINGS):
        if rise_at(inside) < rise:
            break
        inside += outwards * 2**doubling
    bound = crossing(rise_at, rise, inside, -outwards)
    return (bound, np.inf) if outwards > 0 else (-np.inf, bound)


def within_reach(fit: Fit, wanted: Flags) -> tuple[Flags, list[str]]:
    """Those of the wanted coefficients that can be profiled in time, and notes on the others."""
    owner, reached, notes = fit.parameters.owner, wanted.copy(), []
    for place in np.unique(owner[wanted & fit.parameters.effects]).tolist():
        own = owner == place
        if own.sum() * wanted[own].sum() > MOST_WORK:
            reached[own] = False
            notes.append(
                f"{fit.design.terms[place]} has {own.sum():,} coefficients, too many to "
                "profile. Its finite ones have Wald's intervals, which are rough where events are "
                "few, and infinite ones have none. Lump its rare levels, as with fct_lump_min."
            )
    return reached, notes
