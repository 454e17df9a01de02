"""The plain path: fit every model on its own design.

It serves named hypotheses, families without a compiled search, and formulas whose submodels are
coded differently from the global model. The tests check the compiled engines against it.
"""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, loss_scale_of
from shortlist.criteria import akaike_weights
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.translation import Translated, translate
from shortlist.kernels.admissible import FREE, list_models, whole_space
from shortlist.kernels.subsets import (
    CONVERGED,
    NOT_CONVERGED,
    SEPARATED,
    Control,
    Found,
    Models,
    Moments,
    Ranking,
    Space,
)
from shortlist.runtime.progress import progress
from shortlist.selection.listing import best_of_each_size, best_rows, joined, rows_of
from shortlist.selection.scoring import ranked

MOST_MODELS = 4096


def as_models(fits: Sequence[Fit], inside: Flags, base: int) -> Models:
    status = [
        NOT_CONVERGED if not fit.converged else SEPARATED if fit.separation else CONVERGED
        for fit in fits
    ]
    return Models(
        inside,
        np.array([fit.rank - base for fit in fits], np.int64),
        np.array([fit.loss for fit in fits]),
        np.array([fit.deviance for fit in fits]),
        np.array(status, np.int64),
    )


def moments_of(
    parts: Sequence[Translated], dispersions: Floats, inside: Flags, weights: Floats
) -> Moments:
    estimates = np.array([np.where(part.redundant, 0.0, part.estimates) for part in parts])
    variances = np.array([part.unscaled_variances for part in parts]) * dispersions[:, None]
    finite = np.isfinite(estimates)
    values = np.where(finite, estimates, 0.0)
    mean = weights @ values
    variance = weights @ np.where(finite, variances + (values - mean) ** 2, 0.0)
    either = np.isnan(estimates) / 2
    infinite = np.array([weights @ ((estimates == end) + either) for end in (-np.inf, np.inf)])
    return Moments(float(weights.max()), weights @ inside, mean, variance, infinite)


class PlainEngine:
    """Implements `subsets.Engine`, for up to MOST_MODELS models."""

    def __init__(self, design: Design, space: Space, dispersion: float = 1.0) -> None:
        self.design, self.space, self.dispersion = design, space, dispersion
        self.losses = loss_scale_of(design)

    def seconds(self, size: int) -> float:
        return 1e-3

    def evaluate(self, inside: Flags) -> Models:
        parts = []
        with progress("Fitting models", len(inside)) as advance:
            for terms in inside:
                parts.append(as_models([self._fit(terms)], terms[None], self.losses.base))
                advance(1)
        return joined(parts)

    def neighbours(self, inside: Flags, terms: Ints, ranking: Ranking | None = None) -> Models:
        return self.evaluate(inside ^ (np.arange(len(inside)) == terms[:, None]))

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        return self._found(self.evaluate(self._admissible()), ranking, top)

    def best_by_size(self, largest: int, control: Control) -> Found:
        return Found(best_of_each_size(self.evaluate(self._admissible()), largest), proven=True)

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        found = self.best(ranking, MOST_MODELS, control)
        scores = ranked(ranking, found.models)
        if not len(scores):
            return found, None
        squares = self.losses.squares
        weights = akaike_weights(self.design.n * np.log(scores) if squares else scores)
        parts, dispersions = [], []
        for terms in found.models.inside:
            fit = self._fit(terms)
            parts.append(translate(fit, self.design))
            dispersions.append(fit.dispersion * self.dispersion)
        moments = moments_of(parts, np.array(dispersions), found.models.inside, weights)
        moments = moments._replace(
            weights=weights, coefficients=np.array([p.solution for p in parts])
        )
        return found._replace(models=rows_of(found.models, slice(top))), moments

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        raise ShortlistError("No model of this set has a defined criterion, so none has a weight.")

    def _fit(self, inside: Flags) -> Fit:
        return fit_design(self.design.select(inside))

    def _found(self, models: Models, ranking: Ranking, top: int) -> Found:
        failures = int((models.status == NOT_CONVERGED).sum())
        return Found(best_rows(models, ranked(ranking, models), top), True, failures=failures)

    def _admissible(self) -> Flags:
        models = list_models(
            self.space, np.flatnonzero(whole_space(self.space) == FREE), MOST_MODELS
        )
        assert models is not None  # this engine is chosen only for so few
        return models
