"""A mixed model whose likelihood is Laplace's approximation, or a quadrature's."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.kinds.mixed.fit import MixedFit, Surface, random_part_of, with_effects
from shortlist.kinds.mixed.numerics.descent import Function, Minimum, minimise, positive_inverse
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.numerics.integrated import Integrated
from shortlist.kinds.mixed.numerics.laplace import MAIN, UNFED, RowModel
from shortlist.kinds.mixed.numerics.linear import INFORMATION, Reduced
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.kinds.mixed.predictor import Curve
from shortlist.kinds.mixed.working import Working
from shortlist.runtime.lazy import lazy

RUN_OFF = 100  # a standard deviation of groups, in units of the rows' own
FLAT = 1e-9  # the least curvature that is believed
RUNAWAY = 1e3  # of θ


@dataclass(frozen=True, eq=False, kw_only=True)
class LaplaceFit(MixedFit):
    rows: RowModel
    basis: Floats  # the directions in which the coefficients are finite and identified
    nodes: int
    scores: Floats  # by row, in the main predictor
    curvatures: Floats

    @classmethod
    def of(
        cls,
        design: Design,
        plain: Fit,
        rows: RowModel,
        shaped: Callable[[Fit, Floats], Fit],
        curve: Curve,
        nodes: int,
    ) -> "LaplaceFit":
        """Random effects change neither which coefficients are redundant nor which are infinite."""
        random, structure = random_part_of(design, rows.unit)
        basis = plain.root[:, plain.root.any(axis=0)]
        moves = (rows.predictors(np.r_[np.zeros(len(rows.shapes)), way]) for way in basis.T)
        basis = basis * [rows.unit * np.sqrt(design.n / (move**2).sum()) for move in moves]
        if nodes > 1 and len(structure.z) > 1:
            raise ShortlistError(
                "quadrature serves one scalar random effect, such as (1 | site). Leave it out, "
                "for Laplace's method."
            )
        model = Integrated(structure, rows, plain.solution, basis, nodes)
        found = model.best()
        if not found.value < np.inf and np.abs(found.point[: model.variances]).max() > RUN_OFF:
            raise ShortlistError(
                f'"{design.formula.brief}" has no finite fit: its terms and its groups together '
                "predict the response perfectly. Use fewer terms."
            )
        if not found.value < np.inf:
            raise ShortlistError(
                f'"{design.formula.brief}" has no valid fit: some groups\' means leave the range '
                'that the link allows. Use link="log".'
            )
        solution = model.coefficients(found.point)
        shapes = found.point[model.variances : model.others]
        covariance = positive_inverse(found.hessian, found.point, FLAT)[
            model.others :, model.others :
        ]
        effects = structure.effects(structure.triangle(found.point[: model.variances]), model.modes)
        return cls(
            design=design,
            solution=solution,
            root=basis @ np.linalg.cholesky(covariance),
            redundant=plain.redundant,
            entangled=plain.entangled,
            deviance=2 * found.value,
            converged=found.converged,
            separation=plain.separation,
            plain=plain,
            given=shaped(with_effects(replace(plain, solution=solution), effects), shapes),
            random=random,
            structure=structure,
            found=found,
            sd=1.0,
            modes=model.modes,
            curve=curve,
            rows=rows,
            basis=basis,
            nodes=nodes,
            scores=model.scores,
            curvatures=model.curvatures,
        )

    @property
    def shapes(self) -> Floats:
        return self.found.point[len(self.theta) :][: len(self.rows.shapes)]

    @lazy
    def pearson_dispersion(self) -> float:
        squares = self.given.pearson_dispersion * self.given.df_residual
        return squares / self.df_left if self.df_left >= 1 else np.nan

    @lazy
    def working(self) -> Working:
        rows, weights = self.rows, np.maximum(self.curvatures, 0.0)
        lines = rows.feeds[len(rows.shapes) :, MAIN]
        x, lift = rows.x[lines[lines != UNFED]], np.eye(len(lines))[:, lines != UNFED]
        columns = self.parameters.column[lines != UNFED]
        if rows.level is not None:
            columns = np.r_[
                0, columns
            ]  # the design keeps its intercept, though no parameter has it
            x, lift = np.vstack([np.ones(len(weights)), x]), np.column_stack([rows.level, lift])
        if self.separation and len(self.separation.rows) == len(weights):
            weights = np.where(self.separation.rows, 0.0, weights)
        reduced = Reduced.of(self.structure, x.T, np.zeros(len(weights)), weights)
        model = reduced, np.ones(len(x), bool), bool(len(x) and (x[0] == 1).all())
        return Working(self.structure, self.theta, x.T, weights, self.scores, columns, lift, *model)

    def _integrated(self, structure: Structure) -> Integrated:
        return Integrated(structure, self.rows, self.plain.solution, self.basis, self.nodes)

    def _function(self, turn: Floats, restricted: bool) -> Function:
        """Restricted, it has the coefficients integrated out too, by Laplace's method again."""
        whole = self._integrated(self.structure.turned(turn)).value
        if not restricted:
            return whole
        working, count = self.working, len(self.theta)
        reduced = replace(working.reduced, structure=working.reduced.structure.turned(turn))
        model, slopes = Profiled(reduced, working.held, working.intercept), np.zeros(count)

        def function(point: Floats, gradient: Floats) -> float:
            value = whole(point, gradient) + model.value(point[:count], slopes, INFORMATION)
            gradient[:count] += slopes
            return value

        return function

    @lazy
    def restricted(self) -> Minimum:
        function = self._function(np.eye(len(self.structure.z)), restricted=True)
        found = minimise(function, [self.found.point], self.found.hessian)
        # Where the groups hardly vary within, the restricted likelihood can rise without end.
        bounded = np.abs(found.point[: len(self.theta)]).max() < RUNAWAY
        return found if found.converged and bounded else self.found

    def surface(self, turn: Floats, restricted: bool) -> Surface:
        restricted = restricted and self.restricted is not self.found
        point, count = (self.restricted if restricted else self.found).point, len(self.theta)
        point = np.r_[self.structure.turned_theta(turn, point[:count]), point[count:]]
        return Surface(self._function(turn, restricted), point, 1.0)

    def loglik_with(self, kept: Flags) -> float:
        if not kept.any():
            return self.plain.loglik
        return -self._integrated(self.structure.only(kept)).best().value
