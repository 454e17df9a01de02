"""Tests between nested generalised linear models: F, likelihood ratio, or a robust F."""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.uncertainty import Test
from shortlist.kinds.glm.errors import GlmErrors
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import ColumnFitter
from shortlist.kinds.glm.profile import Profile


def drop_each(errors: GlmErrors, terms: Sequence[int]) -> list[Test]:
    """As in R, θ keeps its value, and an F test divides by the deviance per degree of freedom."""
    fit, design = errors.fit, errors.fit.design
    fitter = ColumnFitter(design, held=fit.family)
    dispersion = errors.c_hat if errors.c_hat > 1 else fit.deviance / max(fit.df_residual, 1)
    smaller = (fitter.fit(design.owner != place) for place in terms)
    return [test_within(small, errors, dispersion, fit.df_residual) for small in smaller]


def test_within(small: GlmFit, errors: GlmErrors, dispersion: float, df_residual: float) -> Test:
    large = errors.fit
    df = large.rank - small.rank
    if df == 0:
        return Test(0, np.nan, np.nan, "")
    if errors.robust and not large.separation and (test := _wald(small, errors)):
        return test
    if large.firth:
        rise = Profile(large).penalised_rise(small)
    elif large.family.estimates_dispersion or errors.c_hat > 1:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.float64(max(small.deviance - large.deviance, 0)) / df / dispersion
        return Test.f(df, df_residual, ratio)
    else:
        rise = max(2 * (large.loglik - small.loglik), 0.0)
    return Test.likelihood_ratio(df, rise)


def _wald(small: GlmFit, errors: GlmErrors) -> Test | None:
    """Unless a robust covariance is not to be had."""
    large, sandwich = errors.fit, errors.sandwich
    assert sandwich is not None
    weighted = sandwich.basis.T * large.root_weights
    inner = weighted @ small.design.x[:, ~small.redundant]
    contrasts: Floats = np.linalg.qr(inner, mode="complete")[0][:, small.rank :].T
    if sandwich.is_blind_to(contrasts).any():
        return None
    estimates = contrasts @ (weighted @ (large.linear_predictor - small.design.offset))
    df = sandwich.degrees_of_freedom(contrasts)
    return Test.wald(estimates, sandwich.covariance(contrasts), df, robust=True)
