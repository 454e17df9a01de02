"""Tests between nested models: F or likelihood ratio, or Wald where errors are robust."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.profile import Profile
from shortlist.inference.uncertainty import Uncertainty
from shortlist.kernels.reduce import triangular_factor
from shortlist.models.fit import Fit
from shortlist.models.fitting import Fitter

IN_SPAN = 1e-7  # the share of a column that may lie outside the larger model


class Test(NamedTuple):
    df: int
    statistic: float
    p_value: float
    test: str


def drop1(uncertainty: Uncertainty) -> pd.DataFrame:
    """A test for each term that no other term needs.

    As in R, θ keeps its value, and an F test divides by the deviance per degree of freedom.
    """
    fit, design = uncertainty.fit, uncertainty.fit.design
    needed = {parent for parents in design.formula.parents for parent in parents}
    free = [place for place in range(len(design.terms)) if place not in needed]
    fitter = Fitter(design, held=fit.family)
    smaller = (fitter.fit(design.owner != place) for place in free)
    tests = [
        _test(small, uncertainty, fit.deviance / max(fit.df_residual, 1), fit.df_residual)
        for small in smaller
    ]
    table = pd.DataFrame(tests, columns=list(Test._fields))
    table.insert(0, "term", [design.terms[place] for place in free])
    return table


def anova(models: Sequence[Uncertainty]) -> pd.DataFrame:
    """Each model against the one before it, smallest first."""
    ordered = sorted(models, key=lambda model: model.fit.rank)
    tests: list[tuple[object, ...]] = [(np.nan, np.nan, np.nan, "")]
    for small, large in pairwise(ordered):
        check_nested(small.fit, large.fit)
        if (small.sandwich is None) != (
            large.sandwich is None
        ) or small.fit.firth != large.fit.firth:
            raise ShortlistError(
                "The models differ in their options robust, cluster or firth. Fit them alike."
            )
        tests.append(_test(small.fit, large, ordered[-1].dispersion, ordered[-1].fit.df_residual))
    fits = [model.fit for model in ordered]
    sizes = {
        "model": [str(fit.design.formula) for fit in fits],
        "k": [fit.k for fit in fits],
        "df_residual": [fit.df_residual for fit in fits],
        "deviance": [fit.deviance for fit in fits],
    }
    return pd.DataFrame(sizes).join(pd.DataFrame(tests, columns=list(Test._fields)))


def check_comparable(a: Design, b: Design) -> None:
    """Refuses models whose likelihoods are not of the same observations."""
    if a.n == b.n and np.array_equal(a.y, b.y):
        if not np.array_equal(a.weights, b.weights):
            raise ShortlistError("The models weight their rows differently. Fit them alike.")
        return
    responses = a.formula.response.label, b.formula.response.label
    if responses[0].casefold() != responses[1].casefold() or a.response.event != b.response.event:
        raise ShortlistError(
            f"The responses differ: {a.response.event or responses[0]} and "
            f"{b.response.event or responses[1]}. Only models of one response can be compared."
        )
    raise ShortlistError(
        f"The models were not fitted to the same rows ({a.n:,} and {b.n:,} rows). Leave out the "
        "incomplete rows first, or use compare, which does so."
    )


def check_nested(small: Fit, large: Fit) -> None:
    check_comparable(small.design, large.design)
    names = f'"{small.design.formula}" and "{large.design.formula}"'
    if small.family.link.name != large.family.link.name or small.family.name != large.family.name:
        raise ShortlistError(
            f"{names} differ in family or link, so they are not nested. Use compare."
        )
    inner = np.column_stack([small.design.x, small.design.offset - large.design.offset])
    outer = large.design.x[:, ~large.redundant]
    both = triangular_factor(np.column_stack([outer, inner]), large.design.y)[:, large.rank : -1]
    spread = np.linalg.norm(both[int(large.design.formula.intercept) :], axis=0)
    allowed = IN_SPAN * spread + 1e-13 * np.linalg.norm(both, axis=0)
    if (np.linalg.norm(both[large.rank :], axis=0) > allowed).any():
        raise ShortlistError(
            f"{names} are not nested: neither is a special case of the other. Use compare, which "
            "ranks any models of one response."
        )


def _test(small: Fit, errors: Uncertainty, dispersion: float, df_residual: int) -> Test:
    large = errors.fit
    df = large.rank - small.rank
    if df == 0:
        return Test(0, np.nan, np.nan, "")
    if errors.sandwich and not large.separation and (test := _wald(small, large, errors, df)):
        return test
    if large.firth:
        rise = Profile(large).penalised_rise(small)
    elif large.family.estimates_dispersion:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.float64(max(small.deviance - large.deviance, 0)) / df / dispersion
        return Test(df, ratio, special.fdtrc(df, df_residual, ratio), "F")
    else:
        rise = max(2 * (large.loglik - small.loglik), 0.0)
    return Test(df, rise, special.chdtrc(df, rise), "likelihood ratio")


def _wald(small: Fit, large: Fit, errors: Uncertainty, df: int) -> Test | None:
    """The approximate Hotelling test, unless a robust covariance is not to be had."""
    assert errors.sandwich is not None
    basis, weights = errors.sandwich.basis, large.root_weights
    contrasts = _complement((basis.T * weights) @ small.design.x, ~small.redundant)
    if not errors.is_robust(contrasts).all():
        return None
    spare = errors.sandwich.degrees_of_freedom(contrasts) - df + 1
    if spare <= 0:
        return Test(df, np.nan, np.nan, "robust F: too few clusters")
    estimates = contrasts @ (basis.T @ (weights * (large.linear_predictor - small.design.offset)))
    wald = estimates @ np.linalg.pinv(errors.sandwich.covariance(contrasts)) @ estimates
    ratio = wald / df * spare / (spare + df - 1)
    return Test(df, float(ratio), special.fdtrc(df, spare, ratio), "robust F")


def _complement(columns: Floats, used: Flags) -> Floats:
    """Orthonormal rows at right angles to the used columns."""
    return np.linalg.qr(columns[:, used], mode="complete")[0][:, used.sum() :].T
