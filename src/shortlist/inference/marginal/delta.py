"""Weighted sums of predictions, and their errors by the delta method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.kind import kind_of
from shortlist.core.predictor import BLOCK_CELLS, Bands, LinearPredictor
from shortlist.core.uncertainty import Uncertainty
from shortlist.inference.marginal.estimable import ROUNDING, free_moves
from shortlist.inference.marginal.settings import Population
from shortlist.inference.retransforming import Retransformation
from shortlist.options import PredictOptions
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import checkpoint

STEP = 1e-3  # of a coefficient's standard error
GRADIENT_ROWS = 20_000  # of more, a sample gives the errors to about 1%
CHANCE_SCALES = ("logit", "probit", "cloglog")
PROBED_ROWS = 200
FLAT, MOST_FLAT = 100, 0.02  # times a prediction's room, that its interval spans; a share of rows

Sum = Sequence[Population]  # their weighted predictions, all added up


@dataclass(frozen=True, eq=False)
class Quantities:
    """Functions of a fit's parameters, to first order."""

    estimates: Floats
    gradients: Floats  # by the parameters; NaN where there is no error
    loads: Floats  # by whatever else was estimated, in its standard errors

    def combined(self, matrix: Floats) -> "Quantities":
        """A NaN spreads only to the rows that use it."""

        def times(values: Floats) -> Floats:
            return np.where(
                (matrix != 0) @ np.isnan(values), np.nan, matrix @ np.nan_to_num(values)
            )

        return Quantities(times(self.estimates), times(self.gradients), times(self.loads))

    def through(self, values: Floats, slopes: Floats) -> "Quantities":
        """A function of each, given by its values and slopes."""
        return Quantities(values, slopes[:, None] * self.gradients, slopes[:, None] * self.loads)

    def errors(self, uncertainty: Uncertainty) -> tuple[Floats, Floats]:
        """With their degrees of freedom."""
        errors, df = np.full((2, len(self.estimates)), np.nan)
        for row in np.flatnonzero(np.isfinite(self.gradients).all(axis=1)):
            gradient = self.gradients[row : row + 1]
            variance = max(float(uncertainty.covariance_of(gradient)[0, 0]), 0.0)
            errors[row] = np.sqrt(variance + self.loads[row] @ self.loads[row])
            df[row] = uncertainty.df_of(gradient)[0] if gradient.any() else np.inf
        return errors, df


@dataclass(frozen=True, eq=False)
class Delta:
    uncertainty: Uncertainty
    predictor: LinearPredictor
    bands: Bands
    scale: str | None  # on which the predictions are linear
    back: Retransformation | None = None  # to the units of a response that was transformed

    @classmethod
    def for_new_groups(
        cls, uncertainty: Uncertainty, options: PredictOptions, original: bool = False
    ) -> "Delta":
        fit = uncertainty.fit
        predictor = fit.predictor.for_new_groups().with_options(options)
        back = Retransformation.where_due(fit.design, predictor) if original else None
        bands = uncertainty.bands.for_new_groups().with_options(options)
        scale = kind_of(fit.design).scale(fit.design, options)
        return cls(uncertainty, predictor, bands, scale, back)

    def of(self, sums: Sequence[Sum]) -> Quantities:
        """A row for each sum, or where the predictor has several outcomes, for each of those."""
        parts = [self._one(each) for each in sums]
        return Quantities(*(np.concatenate(values) for values in zip(*parts, strict=True)))

    def _one(self, populations: Sum) -> tuple[Floats, Floats, Floats]:
        fit, solution, steps = self.uncertainty.fit, self.predictor.solution, self._steps
        estimates = sum(self._total(each, solution[None])[0] for each in populations)
        samples = [sampled(each) for each in populations]
        moved = solution + np.concatenate([np.diag(steps), -np.diag(steps)])
        totals = np.sum([self._total(each, moved) for each in samples], axis=0)
        gradients = (totals[: len(steps)] - totals[len(steps) :]).T / (2 * steps)
        loads = np.sum([self._loads(each) for each in samples], axis=0)
        if fit.separation or fit.redundant.any():
            lows = (self.bands.bounds(each.data, "confidence", 0.5)[0] for each in samples)
            lacking = any(np.isnan(low).any() for low in lows)  # an empty cell, or at its limit
            if lacking and (fit.separation or not self._is_known(samples)):
                gradients[:] = np.nan
                estimates = estimates if fit.separation else estimates * np.nan
        if self._strays(samples[0]):
            gradients[:] = np.nan
        return (
            np.asarray(estimates),
            gradients,
            np.broadcast_to(loads, (len(gradients), loads.shape[-1])),
        )

    def _is_known(self, populations: Sum) -> bool:
        """A mean can be, though no row's own prediction is, as in a design confounded by blocks."""
        unit = 0.0 if self.scale or self.back else np.abs(self.uncertainty.fit.design.y).max()
        moves = np.vstack([0 * self._steps, (unit or 1.0) * self._free_moves])
        solutions = self.predictor.solution + moves
        totals = np.array([self._total(each, solutions) for each in populations])
        changes = (totals[:, 1:] - totals[:, :1]).sum(axis=0)
        return bool((np.abs(changes) <= ROUNDING**1.5 * (unit + np.abs(totals[:, 0]).sum())).all())

    @lazy
    def _free_moves(self) -> Floats:
        return free_moves(self.uncertainty.fit)

    def _strays(self, population: Population) -> bool:
        """Whether an interaction takes many rows so far from the data that the link flattens.

        The delta method takes their predictions as certain, though they could be anything.
        """
        terms = self.uncertainty.fit.design.formula.terms
        if self.scale not in (*CHANCE_SCALES, "log") or all(len(t.key) < 2 for t in terms):
            return False
        data, weights = sampled(population, PROBED_ROWS)
        means, (low, high) = (
            self.predictor.predict(data),
            self.bands.bounds(data, "confidence", 0.95),
        )
        room, span = (means, means.max()) if self.scale == "log" else (means * (1 - means), 0.5)
        with np.errstate(invalid="ignore"):
            flat = (high - low > np.maximum(FLAT * room, span)).reshape(len(data), -1).any(axis=1)
        return bool(np.abs(weights) @ flat > MOST_FLAT * np.abs(weights).sum())

    @lazy
    def _steps(self) -> Floats:
        fit = self.uncertainty.fit
        errors = np.linalg.norm(fit.root, axis=1) * np.sqrt(np.nan_to_num(fit.dispersion, nan=1.0))
        return np.maximum(STEP * np.where(errors > 0, errors, STEP), 1e-7 * np.abs(fit.solution))

    def _total(self, population: Population, solutions: Floats) -> Floats:
        """Solutions by outcomes."""
        data, weights = population
        total = np.zeros((len(solutions), len(self.predictor.outcomes or "1")))
        step = max(BLOCK_CELLS // max(len(solutions), 1), 1)
        for start in range(0, len(data) * bool(len(solutions)), step):
            checkpoint()
            rows = np.arange(start, min(start + step, len(data)))
            means = self.predictor.means(data.take(rows), solutions)
            means = self.back.mean(means) if self.back else means
            total += np.tensordot(means, weights[rows], (1, 0)).reshape(total.shape)
        return total

    def _loads(self, population: Population) -> Floats:
        data, weights = population
        if self.back:
            return weights @ self.back.loads(self.predictor.predict(data))
        return np.tensordot(weights, self.bands.loads(data), 1)


def sampled(population: Population, most: int = GRADIENT_ROWS) -> Population:
    data, weights = population
    if len(data) <= most:
        return population
    rows = np.sort(np.random.default_rng(0).choice(len(data), most, replace=False))
    return Population(data.take(rows), weights[rows] * len(data) / most)
