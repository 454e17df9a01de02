"""Whether predicted chances match how often the event happens."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value
from shortlist.errors import ShortlistError
from shortlist.families.links import EPSILON
from shortlist.families.registry import family_named
from shortlist.inference.roc import Scored, grouped_error
from shortlist.models.likelihood import Likelihood

BINS = 10


def are_chances(scored: Scored) -> bool:
    return bool(((scored.score >= 0) & (scored.score <= 1)).all())


def calibration_line(scored: Scored, level: float) -> pd.DataFrame:
    """The intercept with the slope held at 1 (ideally 0), and the slope (ideally 1), on logits."""
    _require_chances(scored)
    logits = family_named("binomial").link.of_mean(np.clip(scored.score, EPSILON, 1 - EPSILON))
    ones = np.ones(len(logits))
    rows = [_last_coefficient(scored, ones[:, None], logits), (np.nan, np.nan)]
    if np.ptp(logits) > 1e-9:
        rows[1] = _last_coefficient(scored, np.column_stack([ones, logits]), 0 * logits)
    estimates, errors = np.array(rows).T
    margin = critical_value(level) * errors
    return pd.DataFrame(
        {
            "term": ["intercept", "slope"],
            "estimate": estimates,
            "std_error": errors,
            "conf_low": estimates - margin,
            "conf_high": estimates + margin,
        }
    )


def calibration_curve(scored: Scored, level: float, bins: int = BINS) -> pd.DataFrame:
    """Observed against predicted shares in bins of equal size, with Wilson's intervals."""
    _require_chances(scored)
    trials, (_, rank) = scored.events + scored.others, np.unique(scored.score, return_inverse=True)
    tied = np.bincount(rank, trials)
    place = ((tied.cumsum() - tied / 2) / tied.sum() * bins).astype(int)
    which = np.unique(place, return_inverse=True)[1][rank]
    n, z = np.bincount(which, trials), critical_value(level)
    observed = np.bincount(which, scored.events) / n
    centre = (n * observed + z**2 / 2) / (n + z**2)
    margin = z * np.sqrt(np.maximum(n * observed * (1 - observed), 0) + z**2 / 4) / (n + z**2)
    return pd.DataFrame(
        {
            "predicted": np.bincount(which, trials * scored.score) / n,
            "observed": observed,
            "conf_low": np.clip(centre - margin, 0, observed),
            "conf_high": np.clip(centre + margin, observed, 1),
            "n": n,
        }
    )


def _require_chances(scored: Scored) -> None:
    if not are_chances(scored):
        raise ShortlistError("Calibration needs scores that are chances, between 0 and 1.")


def _last_coefficient(scored: Scored, x: Floats, offset: Floats) -> tuple[float, float]:
    trials = scored.events + scored.others
    likelihood = Likelihood(x, scored.events / trials, trials, offset, family_named("binomial"))
    point = likelihood.maximum()
    if separation := likelihood.separation(point):
        return separation.limits[-1], np.nan
    root = likelihood.root(point.eta)
    if scored.groups is None:
        return point.coefficients[-1], float(np.linalg.norm(root[-1]))
    influence = x @ (root @ root[-1]) * point.scores
    return point.coefficients[-1], grouped_error(influence, scored.groups)
