"""The table of coefficients, with their tests and intervals."""

import numpy as np
import pandas as pd

from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.inference.profile import Profile
from shortlist.inference.uncertainty import Uncertainty, critical_value, two_sided_p
from shortlist.runtime.progress import progress


def coefficient_table(uncertainty: Uncertainty, level: float) -> pd.DataFrame:
    fit, errors, df = uncertainty.fit, uncertainty.std_errors, uncertainty.df
    estimates = fit.coefficients
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    margins = critical_value(level, df) * errors
    low, high = estimates - margins, estimates + margins
    if not fit.family.least_squares:
        profile, finite = Profile(fit), np.isfinite(estimates)
        # R's profile of a quasi family takes its dispersion as known. After a search, ĉ is not.
        cutoff = critical_value(level, uncertainty.model_df if uncertainty.c_hat > 1 else np.inf)
        rises = cutoff**2 * uncertainty.dispersion_of(fit.root)
        profiled = np.flatnonzero(~fit.redundant & ~(finite & uncertainty.is_robust(fit.root)))
        with progress("Profiling", len(profiled)) as advance:
            for column in profiled.tolist():
                low[column], high[column] = profile.interval(column, rises[column])
                if fit.firth or not finite[column]:
                    statistics[column] = profile.signed_root(column, uncertainty.dispersion)
                advance(1)
    return pd.DataFrame(
        {
            "term": list(fit.design.columns),
            "estimate": estimates,
            "std_error": errors,
            "statistic": statistics,
            "p_value": two_sided_p(statistics, np.where(np.isfinite(estimates), df, np.inf)),
            "conf_low": low,
            "conf_high": high,
        }
    )


def as_ratios(table: pd.DataFrame, family: Family) -> pd.DataFrame:
    """Estimates and bounds as odds ratios or rate ratios. Errors stay on the link's scale."""
    if family.ratio is None:
        raise ShortlistError(
            f"With the {family.link.name} link, the exponential of a coefficient is no odds ratio "
            "or rate ratio. Leave out exponentiate, or use the logit or log link."
        )
    columns = [c for c in ("estimate", "conf_low", "conf_high", "averaged") if c in table]
    with np.errstate(over="ignore"):
        return table.assign(**{column: np.exp(table[column]) for column in columns})
