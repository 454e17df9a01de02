"""One model's fits to all the imputations, as one fit with one uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of, loss_scale_of
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import Bands
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.impute import rubin, wording
from shortlist.impute.design import ImputedDesign
from shortlist.impute.imputations import FEW
from shortlist.impute.predictor import CompletingPredictor, PooledBands
from shortlist.kernels.separation import Separation
from shortlist.runtime.lazy import lazy

BANDED = 10  # imputations behind the interval of a prediction


def completing(
    design: ImputedDesign, solution: Floats, shaped_as: Fit | None = None
) -> CompletingPredictor:
    kind = kind_of(design.first)
    kind = kind.at_shape_of(shaped_as) if shaped_as else kind
    designs = design.completions[:FEW] if design.formula.random else [design.first]
    parts = [kind.predictor(each, solution) for each in designs]
    return CompletingPredictor.of(parts, design.imputations.completer)


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledFit(Fit):
    """Its numbers are means over the imputations. Its `root` is of their own covariances."""

    design: ImputedDesign
    fits: Sequence[Fit]

    @classmethod
    def of(cls, design: ImputedDesign, fits: Sequence[Fit]) -> "PooledFit":
        redundant = np.logical_or.reduce([fit.redundant for fit in fits])
        roots = np.hstack([fit.root for fit in fits])[~redundant] / np.sqrt(len(fits))
        factor = np.transpose(np.linalg.qr(roots.T, mode="r"))
        root = np.zeros((len(redundant), factor.shape[1]))
        root[~redundant] = factor
        return cls(
            design=design,
            fits=fits,
            solution=np.mean([fit.solution for fit in fits], axis=0),
            root=root,
            redundant=redundant,
            entangled=np.logical_or.reduce([fit.entangled for fit in fits]),
            deviance=float(np.mean([fit.deviance for fit in fits])),
            converged=all(fit.converged for fit in fits),
            separation=_separation([fit.separation for fit in fits if fit.separation]),
            firth=fits[0].firth,
        )

    @property
    def first(self) -> Fit:
        return self.fits[0]

    @property
    def parameters(self) -> Parameters:
        return self.first.parameters

    @property
    def predictor(self) -> CompletingPredictor:
        return self._predictor

    @lazy
    def _predictor(self) -> CompletingPredictor:
        if len(self.fits) > 1:
            return completing(self.design, self.solution, self.first)
        return CompletingPredictor.of([self.first.predictor], self.design.imputations.completer)

    @property
    def at_maximum(self) -> Fit:
        fits = [fit.at_maximum for fit in self.fits]
        return self if fits[0] is self.first else PooledFit.of(self.design, fits)

    def _mean(self, name: str) -> float:
        return float(np.mean([getattr(fit, name) for fit in self.fits]))

    @property
    def loglik(self) -> float:
        return self._mean("loglik")

    @property
    def loss(self) -> float:
        return self._mean("loss")

    @property
    def dispersion(self) -> float:
        return self._mean("dispersion")

    @property
    def pearson_dispersion(self) -> float:
        return self._mean("pearson_dispersion")

    @property
    def extra_parameters(self) -> int:
        return self.first.extra_parameters

    @property
    def has_spare_rows(self) -> bool:
        return all(fit.has_spare_rows for fit in self.fits)

    @property
    def is_perfect(self) -> bool:
        return any(fit.is_perfect for fit in self.fits)


def _separation(found: Sequence[Separation]) -> Separation | None:
    """An estimate that is infinite in one imputation has an infinite mean."""
    if not found:
        return None
    with np.errstate(invalid="ignore"):
        limits = np.sum([np.where(each.unbounded, each.limits, 0) for each in found], axis=0)
    unbounded = np.logical_or.reduce([each.unbounded for each in found])
    return replace(found[0], unbounded=unbounded, limits=limits)


class PooledErrors(Uncertainty):
    """With one imputation only, as where the model's variables have no gaps, they are its own."""

    fit: PooledFit

    def __init__(self, fit: PooledFit, robust: bool | None, searched: bool) -> None:
        kind = kind_of(fit.first.design)
        parts = [kind.uncertainty(each, robust, searched) for each in fit.fits]
        if 2 * sum(part.robust for part in parts) >= len(parts):  # what most chose, all follow
            parts = [p if p.robust else kind.uncertainty(p.fit, True, searched) for p in parts]
        self.fit, self.parts, self.count = fit, parts, len(parts)
        manners = [(part.robust, part.departs) for part in parts]
        self.first = parts[manners.index(max(manners, key=manners.count))]
        self.robust, self.crowding = self.first.robust, self.first.crowding

    @lazy
    def within(self) -> Floats:
        return self._estimated(np.mean([part.covariance for part in self.parts], axis=0))

    @lazy
    def between(self) -> Floats:
        """What the gaps add to the covariance."""
        spread = np.array([fit.solution for fit in self.fit.fits]) - self.fit.solution
        return self._estimated(spread.T @ spread * (1 + 1 / self.count) / max(self.count - 1, 1))

    def _estimated(self, covariance: Floats) -> Floats:
        finite = np.isfinite(self.fit.coefficients)
        return np.where(np.outer(finite, finite), covariance, 0.0)

    @property
    def covariance(self) -> Floats:
        return self.within + self.between

    @lazy
    def _rows_df(self) -> float:
        """As mice takes them where the model's own tests are by the normal distribution."""
        events = loss_scale_of(self.first.fit.design).n
        return max(min(self.fit.df_residual, events - self.fit.rank), 1)

    def _increase(self, gradients: Floats) -> Floats:
        within, between = (np.vecdot(gradients @ v, gradients) for v in (self.within, self.between))
        return np.divide(between, within, out=np.zeros(len(within)), where=within > 0)

    def _joint_increase(self, gradients: Floats) -> float:
        scaled = (
            gradients / np.sqrt(np.vecdot(gradients @ self.within, gradients) + 1e-300)[:, None]
        )
        inverse = np.linalg.pinv(scaled @ self.within @ scaled.T, hermitian=True)
        return float(np.trace(inverse @ scaled @ self.between @ scaled.T) / len(gradients))

    def df_of(self, gradients: Floats) -> Floats:
        own = self.first.df_of(gradients)
        if self.count == 1:
            return own
        complete = np.where(np.isinf(own), self._rows_df, own)
        return rubin.barnard_rubin(self._increase(gradients), self.count, complete)

    def joint_df(self, gradients: Floats) -> float:
        if len(gradients) == 1:
            return float(self.df_of(gradients)[0])
        own = self.first.joint_df(gradients)
        if self.count == 1:
            return own
        complete = self._rows_df if np.isinf(own) else own
        return rubin.joint_df(self._joint_increase(gradients), self.count, len(gradients), complete)

    def wald(self, gradients: Floats, estimates: Floats | None = None) -> Test:
        """Li, Raghunathan and Rubin's test, which mice calls D1."""
        if self.count == 1 or not len(gradients):
            return self.first.wald(gradients, estimates)
        estimates = gradients @ self.fit.solution if estimates is None else estimates
        covariance = (1 + self._joint_increase(gradients)) * gradients @ self.within @ gradients.T
        count, df = len(gradients), self.joint_df(gradients)
        ratio = Test.wald(estimates, covariance, np.inf, False).statistic / count
        if self.robust and np.isfinite(own := self.first.joint_df(gradients)):  # Hotelling's T²
            share = max(own - count + 1, 0) / own
            ratio, df = ratio * share, df * share
        return Test.f(count, df, ratio, "pooled F")

    def table(self, level: float) -> pd.DataFrame:
        finite = np.isfinite(self.fit.coefficients)
        if self.count == 1:
            return self.first.table(level).assign(df=self.df, fmi=np.where(finite, 0.0, np.nan))
        table = super().table(level)
        if (unbounded := ~finite & ~self.fit.redundant).any():
            own = pd.concat(part.table(level)[unbounded] for part in self.parts).groupby(level=0)
            rules = {
                "statistic": "median",
                "p_value": "median",
                "conf_low": "min",
                "conf_high": "max",
            }
            table.loc[unbounded, list(rules)] = own.agg(rules)
        fmi = rubin.missing_information(self._increase(np.eye(len(finite))), self.df)
        return table.assign(df=np.where(finite, self.df, np.nan), fmi=np.where(finite, fmi, np.nan))

    @property
    def departs(self) -> bool:
        return self.count > 1 or self.first.departs

    @property
    def method(self) -> str:
        if self.count == 1:
            return self.first.method
        own = f", applied to {self.first.method}" * self.robust
        df = "with Barnard–Rubin degrees of freedom"
        return f"Rubin's rules over {self.count} imputations {df}{own}"

    @property
    def lead(self) -> str:
        return self.first.lead

    @property
    def notes(self) -> list[str]:
        fmi = self._increase(np.eye(len(self.fit.solution)))
        return [*self.first.notes, *wording.too_few(fmi / (1 + fmi), self.count, self.fit)]

    @property
    def bands(self) -> Bands:
        parts, pooled = self.parts[:BANDED], self.fit.predictor
        predictors = tuple(part.fit.predictor.beside(pooled.parts[0]) for part in parts)
        return PooledBands(
            pooled, predictors, tuple(p.bands.beside(pooled.parts[0]) for p in parts)
        )
