"""Pearson's r and partial r, with Fisher's interval."""

import numpy as np
import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.errors import ShortlistError, listing

FEWEST_SPARE_ROWS = 2  # Fisher's z has variance 1/(spare rows − 1)


def correlations(fit: Fit, level: float) -> pd.DataFrame:
    """Of the response with each term of one column, given all the other terms."""
    design, df = fit.design, fit.df_residual
    if df < FEWEST_SPARE_ROWS:
        raise ShortlistError(
            f'Too few rows: "{design.formula.brief}" needs {len(design.owner) + FEWEST_SPARE_ROWS} '
            f"for a correlation with an interval, and {design.n} can be used."
        )
    single = (np.bincount(design.owner + 1)[design.owner + 1] == 1) & (design.owner >= 0)
    if not single[1]:
        raise ShortlistError(
            f"{design.terms[0]} has several columns, so it has no one correlation. Put a numeric "
            "term first, or use effect_sizes() of a fit for its partial η²."
        )
    if (stuck := single & fit.entangled).any():
        raise ShortlistError(
            f"No correlation exists for {listing(np.array(design.columns)[stuck])}: constant, or "
            "determined by the other terms. Leave out such a term."
        )
    roots = fit.solution[single] / np.sqrt(fit.unscaled_variances[single])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = roots / np.sqrt(fit.deviance)
    z, margin = np.arcsinh(ratios), critical_value(level) / np.sqrt(df - 1)
    return pd.DataFrame(
        {
            "term": np.array(design.columns)[single],
            "estimate": np.tanh(z),
            "conf_low": np.tanh(z - margin),
            "conf_high": np.tanh(z + margin),
            "p_value": two_sided_p(ratios * np.sqrt(df), df),
            "n": design.n,
        }
    )
