"""Approximate intervals from the debiased lasso, where rows are few for the coefficients.

A term's estimate is the lasso's, plus the slope of the lasso's residuals on what the other terms
leave of it. The errors are a sandwich of those residuals, so what the lasso missed counts as noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.kind import kind_of, parameters_of
from shortlist.core.uncertainty import wald_table
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, counted
from shortlist.impute.rubin import pooled_estimates
from shortlist.runtime.blas import single_threaded_blas
from shortlist.shrinkage.checks import check_design
from shortlist.shrinkage.directions import directions
from shortlist.shrinkage.pilot import Pilot, pilot_of
from shortlist.shrinkage.problem import Standardised
from shortlist.shrinkage.terms import Terms
from shortlist.shrinkage.theta import with_theta

MOST_POOLED = 20  # imputations
FEWEST_ROWS = 15  # besides those that the unpenalised coefficients use up


@dataclass(frozen=True, eq=False)
class Debiased:
    """Its arrays go by column of the design, and hold NaN where the data cannot tell."""

    design: Design
    estimates: Floats
    std_errors: Floats
    df: Floats

    @property
    def method(self) -> str:
        count = len(self.design.completions[:MOST_POOLED])
        pooled = f", pooled over {count} imputations" * (count > 1)
        if self.design.clusters is None:
            return f"robust errors{pooled}"
        groups = counted(len(self.design.clusters.levels), "cluster")
        return f"errors for {groups} of {self.design.origin.cluster}{pooled}"

    def table(self, level: float) -> pd.DataFrame:
        parameters = parameters_of(self.design)
        return wald_table(parameters, self.estimates, self.std_errors, self.df, level)


def debias(design: Design, keep: Sequence[int] = ()) -> Debiased | None:
    """`keep` holds the places of terms that are not penalised. None if the lasso cannot serve."""
    each = [_debias(own, keep) for own in design.completions[:MOST_POOLED]]
    found = [own for own in each if own]
    if len(found) < len(each) or len(each) == 1:
        return each[0] if len(each) == 1 else None
    parts = np.array([[own.estimates, own.std_errors, own.df] for own in found])
    return Debiased(design, *pooled_estimates(*parts.swapaxes(0, 1)))


def _debias(design: Design, keep: Sequence[int]) -> Debiased | None:
    family, terms = kind_of(design).family_of(design), Terms.of(design, keep)
    clusters = np.arange(design.n) if design.clusters is None else design.clusters.codes
    spare = design.n - design.columns_of(terms.kept).sum()
    if family is None or spare < FEWEST_ROWS or np.ptp(clusters) == 0:
        return None
    with single_threaded_blas():
        try:
            check_design(design, terms, "cv", None)
            rows = Standardised.of(with_theta(design, terms), terms)
            pilot = pilot_of(rows, clusters)
        except ShortlistError:
            return None
        columns = rows.z * pilot.roots[:, None]
        loads = _loads(pilot, columns)
        estimates = rows.original((pilot.coefficients + pilot.residuals @ loads)[None])[0]
        # A close fit to few rows understates their scatter, but some families say what it must be.
        least = 0.0 if family.estimates_dispersion else 1 / design.weights.sum()
        variances, df = _variances(pilot, rows.basis.original(loads), least)
        if terms.intercept:
            variances[0] += _extrapolation(pilot, columns, loads)
    # A lost column makes unknown each coefficient that it is a part of. Unequal marks never cancel.
    lost = ~loads.any(axis=0)
    marks = rows.basis.original(np.sqrt(lost.cumsum() * lost)[None])[0]
    unknown = rows.basis.redundant | (marks != 0)
    return Debiased(design, *np.where(unknown, np.nan, [estimates, np.sqrt(variances), df]))


def _loads(pilot: Pilot, columns: Floats) -> Floats:
    """How much each row's residual corrects each standardised coefficient."""
    rows, places = pilot.rows, np.cumsum(pilot.active) - 1
    loads = directions(columns, rows.edges, rows.penalised)
    # A term's effect reaches the residuals only so far as the other active terms do not absorb it.
    unabsorbed = columns - pilot.sensitivity @ (pilot.columns.T @ columns)
    for start, end in pairwise(rows.edges):
        own = slice(start, end)
        if not loads[:, own].any():
            continue
        if pilot.active[start]:
            block = pilot.inverse_curvature[np.ix_(places[own], places[own])]
            unabsorbed[:, own] = pilot.sensitivity[:, places[own]] @ np.linalg.pinv(block)
        loads[:, own] = loads[:, own] @ np.linalg.pinv(unabsorbed[:, own].T @ loads[:, own])
    return loads


def _variances(pilot: Pilot, loads: Floats, least: float) -> tuple[Floats, Floats]:
    """The sandwich's, or the pooled one if larger; and Satterthwaite's degrees of freedom."""
    residuals = pilot.stretched(0.5)
    scores = np.vstack([(loads * residuals[:, None])[unit].sum(axis=1) for unit in pilot.units])
    shares = np.vstack([(loads**2)[unit].sum(axis=1) for unit in pilot.units])
    spare = len(residuals) - pilot.freedom
    pooled = shares.sum(axis=0) * max(pilot.residuals @ pilot.residuals / spare, least)
    with np.errstate(invalid="ignore"):
        df = shares.sum(axis=0) ** 2 / (shares**2).sum(axis=0)
    return np.maximum((scores**2).sum(axis=0), pooled), np.clip(df, 1, min(spare, len(shares) - 1))


def _extrapolation(pilot: Pilot, columns: Floats, loads: Floats) -> float:
    """The intercept lies where all columns are zero, and there the lasso's small errors add up.

    Their variance is taken at its most, as if they made up the whole of the residuals.
    """
    rows = pilot.rows
    recipe = rows.basis.intercept_recipe()
    uncorrected = (recipe - (loads @ recipe) @ columns)[rows.penalised]
    errors = pilot.stretched(1)
    return float(uncorrected @ uncorrected * (errors @ errors) / (columns**2).sum())
