"""One fit of a model with several linear predictors."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design
from shortlist.kernels.separation import Separation
from shortlist.kinds.responses.law import Distribution, Law
from shortlist.kinds.responses.numerics.descent import curvatures, descend
from shortlist.kinds.responses.numerics.estimate import Estimate, estimate
from shortlist.kinds.responses.numerics.model import Model
from shortlist.kinds.responses.predictor import PartsPredictor
from shortlist.runtime.lazy import lazy


def law_of(design: Design) -> Law:
    return cast(Law, design.reader).for_rows(design)


@dataclass(frozen=True, eq=False, kw_only=True)
class PartsFit(Fit):
    """All else follows `solution`, `shapes` and the offset, which random effects replace."""

    shapes: Floats
    estimate: Estimate

    @classmethod
    def of(cls, design: Design) -> "PartsFit":
        law = law_of(design)
        model = law.model(design)
        found, own = estimate(model, law.margins), slice(model.shapes, None)
        limit = found.separation
        if limit:
            limit = Separation(
                limit.rows, limit.unbounded[own], limit.limits[own], limit.direction[own]
            )
        return cls(
            design=design,
            solution=found.point[own],
            root=found.root[own, : found.rank],
            redundant=found.standardised.redundant[own],
            entangled=found.standardised.entangled[own],
            deviance=2 * found.peak.at.loss,
            converged=found.peak.converged,
            separation=limit if limit and limit.unbounded.any() else None,
            shapes=found.point[: model.shapes],
            estimate=found,
        )

    @lazy
    def law(self) -> Law:
        return law_of(self.design)

    @lazy
    def model(self) -> Model:
        return self.law.model(self.design)

    @lazy
    def parameters(self) -> Parameters:
        return self.law.parameters_for(self.design.encoding.layout)

    @property
    def point(self) -> Floats:
        return np.r_[self.shapes, self.solution]

    @property
    def extra_parameters(self) -> int:
        return len(self.shapes)

    @lazy
    def predictor(self) -> PartsPredictor:
        root, count = self.estimate.root[:, : self.estimate.rank], len(self.shapes)
        lengths = np.linalg.norm(root[count:], axis=1) + np.finfo(float).tiny
        drift = np.zeros((0, len(lengths)))
        if count:
            drift = np.linalg.lstsq(root[count:].T / lengths, root[:count].T)[0].T
            drift = np.where(self.redundant, 0.0, drift) / lengths
        known = self.law, self.shapes, self.solution, drift
        return PartsPredictor(self.design.encoding, self.solution, *known)

    @property
    def leeway(self) -> Floats:
        """A root of the shapes' covariance, given the coefficients."""
        return self.estimate.root[: len(self.shapes), self.estimate.rank :]

    @lazy
    def distribution(self) -> Distribution:
        return self.predictor.distribution(self.design.x, self.design.offset, self.solution[None])

    @lazy
    def pearson_dispersion(self) -> float:
        return self.law.pearson_dispersion(self.distribution, self.design, self.rank)

    @property
    def exact_rows(self) -> Flags:
        return self.separation.rows if self.separation else np.zeros(self.design.n, bool)

    @lazy
    def limit_tries(self) -> Floats:
        """By coefficient: among how many like limits the fit could choose its own."""
        if not self.separation:
            return np.ones(len(self.solution))
        return self.law.limit_tries(self.design, self.separation.unbounded, self.distribution)

    def scores(self) -> Floats:
        """Of the coefficients, with the shapes at their best for each."""
        scores, count = self.model.scores(self.point), len(self.shapes)
        return scores[:, count:] + scores[:, :count] @ self.predictor.drift


def predictor_at(design: Design, solution: Floats) -> PartsPredictor:
    """With the shapes that best suit these coefficients. They follow only the main part's.

    Among submodels, those of a zero part are too often on their way to infinity.
    """
    law = law_of(design)
    model = law.model(design)
    shapes = model.starts[0, : model.shapes]
    drift = np.zeros((0, len(solution)))
    count = model.shapes
    if count:
        peak = descend(model, np.r_[shapes, solution], np.eye(model.size)[:, :count])
        values, vectors = curvatures(peak.at.hessian[:count, :count])
        shapes = peak.point[:count]
        drift = -vectors / values @ vectors.T @ peak.at.hessian[:count, count:]
        drift *= np.isin(np.arange(count, model.size), model.parts[0].places)
    return PartsPredictor(design.encoding, solution, law, shapes, solution, drift)
