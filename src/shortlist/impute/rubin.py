"""Rubin's rules, with the small-sample degrees of freedom that mice uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value


def barnard_rubin(increase: Floats | float, count: int, complete_df: Floats | float) -> Floats:
    """The df of one estimate, whose variance the gaps have raised by this share."""
    lost = np.asarray(increase / (1 + increase))
    observed = _shrunk(complete_df) * (1 - lost)
    with np.errstate(divide="ignore"):
        return 1 / (lost**2 / (count - 1) + 1 / observed)


def pooled_estimates(
    estimates: Floats, errors: Floats, df: Floats
) -> tuple[Floats, Floats, Floats]:
    """The estimates, errors and df, from those of each imputation."""
    count, within = len(estimates), (errors**2).mean(axis=0)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        own = barnard_rubin(between / within, count, df.mean(axis=0))
    return estimates.mean(axis=0), np.sqrt(within + between), own


def missing_information(increase: Floats, df: Floats) -> Floats:
    return (increase + 2 / (df + 3)) / (increase + 1)


def joint_df(increase: float, count: int, width: int, complete_df: float) -> float:
    """Of Li, Raghunathan and Rubin's F for several estimates, by Reiter's rule for few rows."""
    t, observed = width * (count - 1), float(_shrunk(complete_df))
    increase = max(increase, 1e-12)
    if t <= 4:
        large = t * (1 + 1 / width) * (1 + 1 / increase) ** 2 / 2
    else:
        large = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        a = increase * t / (t - 2)
        c1, c2 = observed - 2 * (1 + a), observed - 4 * (1 + a)
        if 0 < c2 < np.inf:
            z = c1 / ((1 + a) ** 2 * c2) + 8 * c1 / ((1 + a) * c2**2) + 4 / ((1 + a) * c2)
            z += 4 / (c2 * c1) + 16 * c1 / c2**3 + 8 / c2**2
            return 4 + 1 / (1 / c2 + a**2 * z / (t - 4))
    return 1 / (1 / large + (1 + increase) / observed)


def _shrunk(df: Floats | float) -> Floats:
    return np.asarray(df * (1 - 2 / (df + 3)))


def pooled_frame(frames: Sequence[pd.DataFrame], level: float) -> pd.DataFrame:
    """A kind's own table: means, with errors and intervals widened, and the median p-value."""
    first, count = frames[0], len(frames)
    if count == 1 or any(frame.shape != first.shape for frame in frames):
        return first
    values = {
        name: np.array([frame[name].to_numpy() for frame in frames])
        for name in first.select_dtypes("float")
    }
    with np.errstate(invalid="ignore"):
        pooled = {name: each.mean(axis=0) for name, each in values.items()}
        if "p_value" in values:
            pooled["p_value"] = np.median(values["p_value"], axis=0)
        if {"estimate", "std_error"} <= values.keys():
            between = (1 + 1 / count) * values["estimate"].var(axis=0, ddof=1)
            pooled["std_error"] = np.sqrt((values["std_error"] ** 2).mean(axis=0) + between)
        for name, low in values.items():
            other = name.removesuffix("low") + "high"
            if name.endswith("low") and other in values:
                high = values[other]
                half = (high - low).mean(axis=0) / 2
                between = ((low + high) / 2).var(axis=0, ddof=1)
                added = critical_value(level, count - 1) ** 2 * (1 + 1 / count) * between
                more = np.nan_to_num(np.sqrt(half**2 + added) - half)
                pooled[name] = np.maximum(pooled[name] - more, low.min(axis=0))
                pooled[other] = np.minimum(pooled[other] + more, high.max(axis=0))
    return first.assign(**pooled)
