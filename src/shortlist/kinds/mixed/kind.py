"""A kind of model that adds random effects to the main linear predictor of another."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats
from shortlist.core.description import Description, Observed, Picture
from shortlist.core.diagnosis import Check, Diagnosis, Finding
from shortlist.core.fit import Fit
from shortlist.core.kind import Kind, Request, Searcher
from shortlist.core.losses import LossScale
from shortlist.core.metrics import Metric, Tally
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import Bands
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.naming import Naming
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, confidence_level, whole_number
from shortlist.inference.errors import is_crowded
from shortlist.kernels.subsets import Space
from shortlist.kinds.mixed import diagnosis, nesting, variances, wording
from shortlist.kinds.mixed.bands import GroupErrors, MixedBands
from shortlist.kinds.mixed.errors import MixedErrors, Unequal
from shortlist.kinds.mixed.fit import MixedFit, random_part_of
from shortlist.kinds.mixed.groups import GroupedResponse, check_groupings, outermost
from shortlist.kinds.mixed.laplace_fit import LaplaceFit
from shortlist.kinds.mixed.numerics.laplace import RowModel
from shortlist.kinds.mixed.predictor import Curve, MixedPredictor
from shortlist.kinds.mixed.random_part import block_columns
from shortlist.kinds.responses.levels import LevelResponse
from shortlist.options import PredictOptions
from shortlist.tables.document import Kind as Shown
from shortlist.tables.document import Table

MOST_NODES = 100


@dataclass(frozen=True)
class Mixed(Kind[MixedFit]):
    """A subclass gives its base's likelihood by rows. All that concerns the groups is done here."""

    base: Kind[Any]
    nodes: int = 1

    @classmethod
    def around(cls, base: Kind[Any], request: Request, own_scale: bool = False) -> Self:
        """`own_scale`: a random effect for each row could not be told from the rows' own noise."""
        formula, options = request.formula, request.options
        for piece in formula.structure:
            if not piece.blocks:
                raise ShortlistError(f"A model with random effects takes no {piece.label}.")
        check_groupings(formula, request.data, own_scale)
        nodes = (
            1 if options.quadrature is None else whole_number("quadrature", options.quadrature, 1)
        )
        if nodes > MOST_NODES:
            raise ShortlistError(f"quadrature can be {MOST_NODES} at most. About 25 nodes suffice.")
        return cls(base, nodes)

    # What a subclass supplies

    @abstractmethod
    def rows(self, design: Design) -> RowModel:
        """`design` is the base kind's, and the coefficients are that kind's parameters."""

    def shaped(self, fit: Fit, shapes: Floats) -> Fit:
        """The base kind's fit, with these values of `RowModel.shapes`."""
        return fit

    @property
    def curve(self) -> Curve:
        return "other"

    def latent_variance(self, fit: MixedFit) -> float:
        """The rows' own variance on the scale of the main predictor, for R² and the ICC."""
        return np.nan

    def unequal_rows(self, fit: MixedFit) -> Unequal | None:
        return None

    def bands(self, errors: MixedErrors) -> Bands:
        return MixedBands(errors.fit.predictor, GroupErrors.of(errors))

    def row_checks(self, errors: MixedErrors) -> Diagnosis:
        return self.base.diagnose(errors.fit.drawn)

    def residuals_figure(self, fit: MixedFit, model: str) -> Any:
        """Of the residuals that `row_checks` judges."""
        pictures = self.base.pictures(fit.drawn, model, Naming())
        return next(each for each in pictures if each.kind == "residuals").draw()

    def own_measures(self, fit: MixedFit) -> dict[str, float]:
        """For `glance`, such as a shape."""
        return {}

    # Reading

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def tallies(self) -> bool:
        return self.base.tallies

    @property
    def weights_count(self) -> bool:
        return self.base.weights_count

    def arranged(self, formula: Formula) -> Formula:
        return self.base.arranged(formula)

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        groups, name = outermost(formula, data)
        response = self.base.read(formula, data, prior)
        levels = isinstance(response, LevelResponse)
        return GroupedResponse(**vars(response), outermost=groups, name=name, of_levels=levels)

    def check_varies(self, formula: Formula, response: Response) -> None:
        self.base.check_varies(formula, response)

    def plain(self, design: Design) -> Design:
        """The same rows and terms, for the base kind."""
        if design.sampling.is_survey:
            raise ShortlistError(
                "Random effects cannot be fitted with a survey's weights. Leave them out of the "
                "formula, and name the groups with the option cluster."
            )
        return replace(design, reader=self.base)

    # Fitting and searching

    def describe(self, design: Design) -> Description:
        own = self.base.describe(design)
        title = own.title.replace(" model", " mixed model", 1)
        return replace(
            own, title=title, fitting=self.fitting, sources=own.sources + wording.SOURCES
        )

    @property
    def fitting(self) -> str:
        how = "Laplace's method"
        if self.nodes > 1:
            how = f"adaptive Gauss–Hermite quadrature with {self.nodes} nodes"
        return f"Models were fitted by maximum likelihood, with {how} for the random effects."

    def predicted(self, design: Design, options: PredictOptions) -> str:
        return self.base.predicted(design, options)

    def scale(self, design: Design, options: PredictOptions) -> str | None:
        return self.base.scale(design, options)

    def parameters(self, design: Design) -> Parameters:
        return self.base.parameters(design)

    def fit(self, design: Design, firth: bool = False) -> MixedFit:
        return self.fit_from(design, self.base.fit(self.plain(design)))

    def fit_from(self, design: Design, plain: Fit) -> MixedFit:
        rows = self.rows(plain.design)
        return LaplaceFit.of(design, plain, rows, self.shaped, self.curve, self.nodes)

    def predictor(self, design: Design, solution: Floats) -> MixedPredictor:
        """With the variances and the groups' effects that best suit these coefficients."""
        plain, fixed = self.base.fit(self.plain(design)), np.ones(len(solution), bool)
        held = replace(plain, solution=solution, root=plain.root[:, :0], redundant=fixed)
        return self.fit_from(design, held).predictor

    def loss_scale(self, design: Design) -> LossScale:
        own = self.base.loss_scale(self.plain(design))
        widths = np.array([block_columns(design, b)[1].shape[1] for b in design.formula.random])
        return replace(own, extra=own.extra + int(widths @ (widths + 1)) // 2, squares=None)

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher | None:
        from shortlist.kinds.mixed.search.laplace import LaplaceFitter

        if self.nodes > 1:
            return None
        rows = self.rows(self.plain(design))
        fitter = LaplaceFitter(random_part_of(design, rows.unit)[1], rows, space.owner)
        return Searcher.over(fitter, space, c_hat)

    def measure(self, design: Design) -> object:
        return self.base.measure(design)

    def stand_ins(self, response: Response) -> Floats:
        return self.base.stand_ins(response)

    @property
    def no_objective(self) -> str:
        return (
            "shrink takes no random effects. Leave them out of the formula, and name the groups "
            "with the option cluster, so that its folds take them whole."
        )

    def information(self, design: Design) -> tuple[float, str]:
        return self.base.information(design)

    # Inference

    def uncertainty(self, fit: MixedFit, robust: bool | None, searched: bool) -> MixedErrors:
        clustered = fit.design.clusters is not None
        adapts = robust is not False
        errors = MixedErrors(fit, self.unequal_rows, self.bands, bool(robust) or clustered, adapts)
        if searched and adapts and not errors.robust and is_crowded(fit):
            errors.crowding = self.crowding(fit)
        return errors

    def crowding(self, fit: MixedFit) -> float:
        """The factor on variances where rows are few. A crowded fit hides some overdispersion."""
        rows = fit.design.observations
        return (rows / max(rows - fit.rank, 1)) ** 0.5 if self.overdispersion(fit) > 1 else 1.0

    def contains(self, large: Design, small: Design) -> bool:
        inner = small.reader.base if isinstance(small.reader, Mixed) else small.reader
        alike = self.base.contains(self.plain(large), replace(small, reader=inner))
        return alike and nesting.holds(large.formula, small.formula)

    def test(self, small: Fit, large: Uncertainty, largest: Uncertainty) -> Test | None:
        fit = large.fit
        if fit.extra_parameters == small.extra_parameters:
            return None
        rise = 2 * (fit.loglik - small.loglik) / cast(MixedErrors, largest).c_hat
        return nesting.boundary_test(fit.k - small.k, rise)

    def drop1(self, uncertainty: Uncertainty, terms: Sequence[int]) -> list[Test] | None:
        """A likelihood ratio rejects too often where groups are few."""
        errors = cast(MixedErrors, uncertainty)
        fit, identity = errors.fit, np.eye(len(errors.fit.solution))
        if fit.separation or fit.redundant.any() or not errors.counts_groups:
            return None
        return [errors.wald(identity[fit.parameters.owner == term]) for term in terms]

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return self.base.metrics(design, options)

    def tally(self, response: Response, options: PredictOptions) -> Tally | None:
        return self.base.tally(response, options)

    # What one fit has to say

    def glance(self, fit: MixedFit) -> dict[str, float]:
        individuals = {"individuals": self.base.loss_scale(fit.plain.design).n}
        return individuals | wording.shares(fit, self.latent_variance(fit)) | self.own_measures(fit)

    def achievement(self, fit: MixedFit) -> str:
        return wording.achievement(fit, self.glance(fit))

    def notes(self, fit: MixedFit, model: str) -> list[str]:
        return [*self.base.notes(fit.given, model), *wording.notes(fit, model)]

    def limit(self, fit: MixedFit, model: str, terms: str) -> Finding | None:
        return self.base.limit(fit.given, model, terms)

    def residuals(self, fit: MixedFit, kind: str) -> Floats:
        return self.base.residuals(fit.given, kind)

    def diagnose(self, fit: MixedFit) -> Diagnosis:
        errors = self.uncertainty(fit, None, searched=False)
        own: list[Check | None] = [diagnosis.missing_slopes(errors), diagnosis.outlying_groups(fit)]
        rows = self.row_checks(errors)
        return replace(rows, checks=[*filter(None, own), *rows.checks])

    def methods(
        self, fit: MixedFit, uncertainty: Uncertainty | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        errors, usual = cast(MixedErrors | None, uncertainty), level

        def variances_(level: float | None = None) -> pd.DataFrame:
            """The random effects' standard deviations, with profile intervals, and correlations.

            `correlation` is with the first effect of the same bar, `correlation_2` with the second.
            """
            own = usual if level is None else confidence_level(level)
            return variances.variance_table(
                fit, own if errors else None, bool(errors and errors.adapts)
            )

        def random_effects() -> pd.DataFrame:
            """Each group's own effects, shrunk towards zero, with their standard errors."""
            return variances.effects_table(fit)

        def random_tests() -> pd.DataFrame:
            """A likelihood-ratio test of each random effect that no other needs."""
            return nesting.random_tests(fit, errors.c_hat if errors else 1.0)

        tests = {"random_tests": random_tests} if errors else {}
        return {"variances": variances_, "random_effects": random_effects, **tests}

    def tables(self, fit: MixedFit, uncertainty: Uncertainty, level: float) -> list[Table]:
        methods = self.methods(fit, uncertainty, level)
        sds, tests = methods["variances"](), methods["random_tests"]()
        shown = [name for name in sds if sds[name].notna().any()]
        caption = wording.variances_caption(level, "correlation" in shown)
        kinds: dict[str, Shown] = {n: "score" for n in shown if n.startswith("correlation")}
        return [
            Table("variances", "Random effects", sds, caption, kinds, shown_columns=shown),
            Table("random_tests", "Dropping each random effect", tests, wording.TESTS),
        ]

    def pictures(self, fit: MixedFit, model: str, naming: Naming) -> list[Picture]:
        def groups() -> Any:
            from shortlist.kinds.mixed.figures import groups_figure

            return groups_figure(fit, cast(Observed, self.observed(fit.design)), model, naming)

        def effects() -> Any:
            from shortlist.kinds.mixed.figures import effects_figure

            return effects_figure(fit, model, naming)

        rows = self.base.pictures(fit.given, model, naming)
        has_mean = self.observed(fit.design) is not None and not fit.predictor.outcomes
        return [
            *[Picture("groups", f"The groups in {model}", wording.GROUPS, groups)] * has_mean,
            Picture(
                "random_effects",
                f"Each group's own effects in {model}",
                wording.EFFECTS,
                effects,
            ),
            *(
                own._replace(draw=partial(self.residuals_figure, fit, model))
                for own in rows
                if own.kind == "residuals"
            ),
        ]

    def observed(self, design: Design) -> Observed | None:
        return self.base.observed(design)

    def response_spread(self, design: Design) -> Floats | None:
        return self.base.response_spread(design)

    def equation(self, fit: MixedFit, linear: Callable[..., str]) -> list[str]:
        effects, meaning = wording.effects_in_equation(fit)

        def with_effects(chosen: Flags, offset: bool = True) -> str:
            """The main predictor is the one that takes the offset."""
            return linear(chosen, offset) + effects * offset

        return [*self.base.equation(fit.given, with_effects), meaning]
