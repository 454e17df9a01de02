"""The model with every term. No search chose it, so its estimates and intervals hold after one."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, kind_of, loss_scale_of, parameters_of
from shortlist.core.uncertainty import Uncertainty, critical_value
from shortlist.criteria import CP, Criterion
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.wald import WaldDistances
from shortlist.options import ErrorOptions
from shortlist.runtime.lazy import lazy
from shortlist.selection.scoring import Scoring

if TYPE_CHECKING:
    from shortlist.shrinkage.debiased import Debiased

CROWDED = 2  # rows for each coefficient; with more, nothing honest is much narrower than this model
# Where its intervals are only a little narrower than debiased ones, its few residuals are mostly
# small by chance. To choose it then would pick out the samples in which it fails.
LEEWAY = 1.25  # for debiased widths: the narrower of two is often so by chance
HOPELESS = 4  # coefficients for each row, past which redundancy cannot leave rows to spare


class GlobalModel:
    """Nothing is computed until it is asked for."""

    def __init__(self, design: Design, options: ErrorOptions, kept: tuple[int, ...] = ()) -> None:
        self.kept = kept  # the places of the terms that were named beforehand
        self.design, self.options, self.kind = design, options, kind_of(design)
        self.parameters, self.losses = parameters_of(design), loss_scale_of(design)
        self._tables: dict[float, pd.DataFrame] = {}

    @lazy
    def fit(self) -> Fit | None:
        """By maximum likelihood. None if there are too few rows for it."""
        if len(self.parameters) > HOPELESS * self.design.n:
            return None
        fit = fit_design(self.design)
        return fit if fit.has_spare_rows else None

    @lazy
    def c_hat(self) -> float:
        """The overdispersion where it is clear, and otherwise 1."""
        fit = self.fit if self.losses.may_be_overdispersed else None
        return self.kind.overdispersion(fit) if fit else 1.0

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        """Its fit is the one to report: Firth's, where events are few."""
        fit, firth = self.fit, self.options.firth
        if fit is None:
            return None
        if firth or (firth is None and self.kind.needs_firth(fit)):
            fit = fit_design(self.design, firth=True)
        return self.kind.uncertainty(fit, self.options.robust, searched=True)

    @property
    def crowded(self) -> bool:
        """Whether the rows, or the events that count for them, are few for the coefficients."""
        rows = max(self.losses.n, self.kind.information(self.design)[0])
        return self.fit is None or rows < CROWDED * self.fit.rank

    @lazy
    def debiased(self) -> "Debiased | None":
        """Approximate intervals, where rows are few, unless this model's own are much narrower."""
        insisted = self.options.robust is False or self.options.firth
        if not self.crowded or (insisted and self.fit is not None):
            return None
        from shortlist.shrinkage.debiased import debias

        found, own = debias(self.design, self.kept), self.uncertainty
        if found is None or own is None:
            return found
        return found if self._margin(found) < LEEWAY * self._margin(own) else None

    @property
    def intervals(self) -> "Debiased | Uncertainty | None":
        """What gives the effects' intervals."""
        return self.debiased or self.uncertainty

    def table(self, level: float) -> pd.DataFrame:
        """Of those intervals. Profiles are slow, so each level's are made once."""
        assert self.intervals is not None
        if level not in self._tables:
            self._tables[level] = self.intervals.table(level)
        return self._tables[level].copy()

    def _margin(self, errors: "Debiased | Uncertainty") -> float:
        """Of a typical effect's interval, for one standard deviation of its column."""
        assert self.fit is not None
        margins = critical_value(0.95, errors.df) * errors.std_errors * self.design.x.std(axis=0)
        known = self.parameters.effects & ~self.fit.redundant
        return float(np.median(np.nan_to_num(margins[known], nan=np.inf, posinf=np.inf)))

    @lazy
    def distances(self) -> WaldDistances | None:
        """Where the likelihood would misjudge the submodels, and Wald's statistics can stand in."""
        if not self.kind.ranks_by_wald(self.design):
            return None
        uncertainty = self.uncertainty
        if uncertainty is None or uncertainty.fit.separation or uncertainty.fit.is_perfect:
            return None
        estimated = self.parameters.effects & ~uncertainty.fit.redundant
        return WaldDistances.of(uncertainty) if estimated.any() else None

    def scoring(self, criterion: Criterion, variance: float | None = None) -> Scoring:
        """By the likelihood. `variance` spares a caller who knows it the fit of this model."""
        if not (criterion.quasi or criterion is CP):
            return Scoring(criterion, self.losses)
        if variance is None:
            variance = self.fit.pearson_dispersion if self.fit else np.nan
        if not variance > 0:
            raise ShortlistError(
                f"{criterion.title} needs the global model's residual variance, and that model has "
                f"{len(self.parameters):,} coefficients for {self.design.n:,} rows. Use fewer "
                'terms, or the criterion "aicc".'
            )
        floored = criterion.quasi and not self.losses.quasi
        return Scoring(criterion, self.losses, max(variance, 1.0) if floored else variance)

    def wald_scoring(self, criterion: Criterion) -> Scoring:
        """For losses that are `distances`. They allow for any overdispersion already."""
        assert self.fit is not None
        baseline = -2 * self.fit.loglik / (self.fit.dispersion if self.losses.quasi else 1.0)
        return Scoring(criterion, replace(self.losses, squares=None), baseline=baseline)
