"""Confidence limits for the noncentrality of a t or F statistic, of any size."""

from collections.abc import Callable

import numpy as np
from scipy import special

SCORES = np.linspace(-8, 8, 401)  # the trapezoid rule on these integrates over a normal
MASSES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
STEEPEST = 8.0  # the steepest integrand that those nodes resolve
SERIES_UP_TO = 1e6  # past this χ², the noncentral F's series is slow, and its root is normal


def t_limits(t: float, df: float, level: float) -> tuple[float, float]:
    """The noncentralities that put `t` at either tail. They are quantiles of t·S + Z."""
    if not np.isfinite(t):
        return t, t
    if t < 0:
        low, high = t_limits(-t, df, level)
        return -high, -low
    tail = (1 - level) / 2
    if np.isinf(df):
        return t + special.ndtri(tail), t - special.ndtri(tail)
    half, beyond = df / 2, special.ndtr(-np.abs(SCORES))
    squares = np.where(
        SCORES < 0, special.gammaincinv(half, beyond), special.gammainccinv(half, beyond)
    )
    shifts = t * np.sqrt(squares / half)

    def below(delta: float) -> float:
        """Integrates over whichever of S and Z varies less."""
        if t < STEEPEST * np.sqrt(2 * df):
            return float(MASSES @ special.ndtr(shifts - delta))
        return float(
            MASSES @ special.gammaincc(half, half * (np.maximum(SCORES + delta, 0) / t) ** 2)
        )

    span = shifts[0] + SCORES[0], shifts[-1] + SCORES[-1]
    return _crossing(below, 1 - tail, *span), _crossing(below, tail, *span)


def f_limits(f: float, df: float, df_error: float, level: float) -> tuple[float, float]:
    """A limit is 0 where even no effect would make `f` that unusually small."""
    square = f * df
    if not square < SERIES_UP_TO:
        low, high = t_limits(np.sqrt(square), df_error, level)
        return max(max(low, 0) ** 2 - df + 1, 0), max(high**2 - df + 1, 0)

    def below(root: float) -> float:
        if np.isinf(df_error):
            chance = special.chndtr(square, df, root**2)
        else:
            chance = special.ncfdtr(df, df_error, root**2, f)
        return float(np.nan_to_num(chance))  # the far lower tail underflows to NaN

    tail = (1 - level) / 2
    most = np.sqrt(square) * (1 + 10 / np.sqrt(df_error)) + 10
    return _crossing(below, 1 - tail, 0, most) ** 2, _crossing(below, tail, 0, most) ** 2


def _crossing(falling: Callable[[float], float], target: float, low: float, high: float) -> float:
    from scipy.optimize import brentq

    if falling(low) <= target:
        return low
    if falling(high) >= target:
        return high
    return float(brentq(lambda value: falling(value) - target, low, high, xtol=1e-11))
