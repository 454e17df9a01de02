"""The studentised range, for many degrees of freedom at once. SciPy's takes a second for each."""

from functools import cache

import numpy as np
from scipy import special

from shortlist.arrays import Floats

WIDTHS = np.linspace(0, 40, 2001)  # of the range of standard normal values
NODES = 400
BISECTIONS = 45


@cache
def _log_tails(groups: int) -> Floats:
    """The chance that the range of so many standard normal values passes each width."""
    top = np.linspace(-8, 8, 129) + WIDTHS[:, None] / 2
    below = special.log_ndtr(top)
    with np.errstate(divide="ignore"):
        inside = np.log1p(-np.exp(special.log_ndtr(top - WIDTHS[:, None]) - below))
    outside = -np.expm1((groups - 1) * inside) * np.exp((groups - 1) * below - top**2 / 2)
    return np.log(groups * outside.sum(axis=1) / 8 / np.sqrt(2 * np.pi))


def tukey_p(t: Floats, groups: int, df: Floats) -> Floats:
    """The chance that the largest t among all pairs of the groups passes this one."""
    df = np.minimum(df, 1e9)[:, None]
    # The log of the estimated deviation, from far enough down that a large t is still covered.
    low = np.log(2 * special.gammaincinv(df / 2, 1e-25) / df) / 2
    high = np.log(2 * special.gammainccinv(df / 2, 1e-12) / df) / 2
    logs = low + (high - low) * np.linspace(0, 1, NODES)
    density = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    tails = np.exp(
        np.interp(np.sqrt(2) * np.abs(t)[:, None] * np.exp(logs), WIDTHS, _log_tails(groups))
    )
    return np.minimum((density * tails).sum(axis=1) / density.sum(axis=1), 1.0)


def tukey_critical(level: float, groups: int, df: Floats) -> Floats:
    """It lies between the critical t of one pair, and Bonferroni's for them all."""
    distinct, place = np.unique(df, return_inverse=True)
    low, high = (-special.stdtrit(distinct, (1 - level) / k) for k in (2, groups * (groups - 1)))
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        short = tukey_p(middle, groups, distinct) > 1 - level
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return ((low + high) / 2)[place]
