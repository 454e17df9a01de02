"""Fits any list of models, in batches short enough for a deadline or Ctrl-C to be noticed."""

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.fitter import CALL_WORK, Accuracy, Fits, Fitter
from shortlist.kernels.listing import joined
from shortlist.kernels.subsets import Models
from shortlist.runtime.progress import Advance, checkpoint
from shortlist.subsets.sets import TermSets

LEADING = 1e9  # above any Wald statistic that matters


def models_per_call(fitter: Fitter, parameters: int) -> int:
    return max(1, int(CALL_WORK / fitter.work(parameters)))


def as_models(inside: Flags, fits: Fits) -> Models:
    return Models(inside, fits.size, fits.loss, fits.deviance, fits.status)


def strengths(fit: Fits) -> Floats:
    """The Wald statistics of one fit. An infinite coefficient has none, and leads."""
    coefficients, variances = fit.coefficients[0], fit.variances[0]
    leading = LEADING * abs(coefficients)
    return np.divide(coefficients**2, variances, out=leading, where=variances > 0)


class Fitting:
    """Each fit helps the next, so each search or task has one of its own, and repeats exactly."""

    def __init__(self, fitter: Fitter, terms: TermSets, advance: Advance = checkpoint) -> None:
        self.fitter, self.terms, self.advance = fitter.fork(), terms, advance
        self.fitted = 0
        self._least_step = models_per_call(fitter, len(fitter.owner))

    def fit(
        self, inside: Flags, starts: Floats | None = None, accuracy: Accuracy = Accuracy.RANKING
    ) -> Fits:
        """The first models may have `starts`. Others start from an earlier one that holds them."""
        step, parts = self._least_step, []
        if len(inside) > step:
            widest = self.terms.base + int((inside @ self.terms.widths).max())
            step = models_per_call(self.fitter, widest)
        for first in range(0, len(inside), step):
            checkpoint()
            some = slice(first, first + step)
            given = starts[some] if starts is not None and first < len(starts) else None
            parts.append(self.fitter.fit(inside[some], given, accuracy))
            self.fitted += len(parts[-1].size)
            self.advance(len(parts[-1].size))
        if len(parts) == 1:
            return parts[0]
        return joined(parts) if parts else Fits.blank(0, len(self.fitter.owner))

    def fit_global(self) -> Fits | None:
        """The fit of all the terms, unless that model is far larger than the admissible ones."""
        terms = self.terms
        wide = terms.base + terms.columns(terms.possible) >= self.fitter.rows
        if wide or terms.possible.bit_count() > 2 * terms.max_terms:
            return None
        return self.fit(terms.inside([terms.possible]))
