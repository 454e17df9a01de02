"""The most that a test's result can count against its null hypothesis."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri_exp

from shortlist.arrays import Floats


def z_of(p: Floats) -> Floats:
    """For a two-sided p-value."""
    return np.abs(ndtri_exp(np.log(p) - np.log(2)))


def minimum_bayes_factors(z: Floats) -> pd.DataFrame:
    """Goodman's exp(−z²/2), and Sellke, Bayarri and Berger's −e·p·ln p."""
    log_p = np.log(2) + log_ndtr(-np.abs(z))
    capped = np.minimum(log_p, -1.0)  # from p = 1/e up, the bound is 1
    return pd.DataFrame(
        {
            "z": z,
            "p_value": np.exp(log_p),
            "bf01": np.exp(-(z**2) / 2),
            "log_bf01": -(z**2) / 2,
            "bf01_sellke": np.exp(1 + capped + np.log(-capped)),
        }
    )
