"""Fitting a design: by least squares, or by maximum likelihood and its limit."""

from dataclasses import replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.design.design import Design
from shortlist.families.family import Family
from shortlist.kernels.reduce import triangular_factor
from shortlist.kernels.separation import Separation
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.reading import family_of
from shortlist.models.least_squares import Solution, solve
from shortlist.models.likelihood import Likelihood, Point

SATURATED = 40.0  # a linear predictor this far out gives a mean at its edge, to rounding
SHAPE_ROUNDS = 100


def fit_glm(design: Design, firth: bool = False) -> GlmFit:
    return ColumnFitter(design, firth).fit()


class ColumnFitter:
    """Fits a design on all of its columns or on some, reducing its rows only once."""

    def __init__(self, design: Design, firth: bool = False, held: Family | None = None) -> None:
        """`held` is the family with a θ that is not to be estimated again."""
        self.design, self.firth, self.held = design, firth, held
        self.factor = triangular_factor(design.x, design.y - design.offset, design.unequal_weights)

    def fit(self, columns: Flags | None = None) -> GlmFit:
        """Columns that are left out count as redundant."""
        design = self.design
        linear = solve(self.factor, design.formula.intercept, columns)
        if not family_of(design).least_squares:
            return _fit_by_likelihood(design, linear, self.firth, self.held)
        return GlmFit(
            design=design,
            family=family_of(design),
            solution=linear.coefficients,
            root=linear.root,
            redundant=~linear.active,
            entangled=linear.entangled,
            deviance=linear.rss,
        )


def likelihood_of(design: Design, family: Family, firth: bool = False) -> Likelihood:
    return Likelihood(design.x, design.y, design.weights, design.offset, family, firth)


def _fit_by_likelihood(
    design: Design, linear: Solution, firth: bool, held: Family | None
) -> GlmFit:
    rows, active = np.ones(design.n, bool), linear.active
    whole = likelihood_of(design, held or family_of(design), firth)
    likelihood, point = _maximise(whole.part(rows, active), held is None)
    separation = None if firth else likelihood.separation(point)
    finite = active
    if separation:
        separation = separation.spread(active)
        rows = ~separation.rows
        finite = _basis_of_rest(design, rows, active)
        likelihood, point = _maximise(whole.part(rows, finite), held is None)
    solution = _spread(point.coefficients, finite)
    if separation:
        solution = _run_off(design, solution, separation)
    root = _spread(likelihood.root(point.eta), finite)
    return GlmFit(
        design=design,
        family=likelihood.family,
        solution=solution,
        root=root,
        redundant=~active,
        entangled=linear.entangled,
        deviance=point.deviance,
        converged=point.converged,
        separation=separation,
        firth=firth,
    )


def _maximise(likelihood: Likelihood, tuning: bool) -> tuple[Likelihood, Point]:
    """With `tuning`, over any shape parameter too."""
    if not tuning:
        return likelihood, likelihood.maximum()
    first = _alternate(likelihood)
    others = [_alternate(replace(likelihood, family=shape)) for shape in first[0].family.restarts()]

    def height(peak: tuple[Likelihood, Point]) -> float:
        own, point = peak
        return own.family.loglik(own.y, point.deviance, own.weights, own.weights)

    return max([first, *others], key=height) if others else first


def _alternate(likelihood: Likelihood) -> tuple[Likelihood, Point]:
    point = likelihood.maximum()
    for _ in range(SHAPE_ROUNDS):
        family = likelihood.family.tuned(likelihood.y, point.eta, likelihood.weights)
        if family is likelihood.family:
            return likelihood, point
        before, likelihood = point, replace(likelihood, family=family)
        point = likelihood.maximum(point.coefficients)
        if abs(point.deviance - before.deviance) < 1e-10 * likelihood.scale(point):
            return likelihood, point
    return likelihood, point._replace(converged=False)


def _basis_of_rest(design: Design, rows: Flags, active: Flags) -> Flags:
    """The columns that are still independent once the separated rows are gone."""
    if not rows.any():
        return np.zeros_like(active)
    factor = triangular_factor(design.x[rows], design.y[rows])
    return solve(factor, design.formula.intercept, active).active


def _run_off(design: Design, solution: Floats, separation: Separation) -> Floats:
    """Far enough along the separating direction that the separated rows are fitted exactly."""
    x, edge = design.x[separation.rows], family_of(design).edge(design.y[separation.rows])
    short = SATURATED - edge * (x @ solution + design.offset[separation.rows])
    distance = (short / (edge * (x @ separation.direction))).max()
    return solution + max(distance, 0.0) * separation.direction


def _spread(values: Floats, columns: Flags) -> Floats:
    """Values for some columns, with zeros for the others."""
    spread = np.zeros((len(columns), *values.shape[1:]))
    spread[columns] = values
    return spread
