"""What Cox's model and conditional logistic regression answer alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.description import Picture
from shortlist.core.diagnosis import Diagnosis
from shortlist.core.kind import Kind, Searcher
from shortlist.core.losses import LossScale
from shortlist.core.metrics import Metric
from shortlist.core.objective import Objective
from shortlist.core.parameters import Parameters
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.naming import Naming
from shortlist.design.response import Classes
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Space
from shortlist.kinds.cox import diagnosis
from shortlist.kinds.cox.errors import PartialErrors
from shortlist.kinds.cox.fit import (
    PartialFit,
    columns_of,
    event_count,
    response_of,
    sets_of,
    strata_codes,
)
from shortlist.kinds.cox.metrics import METRICS
from shortlist.kinds.cox.profile import Profile
from shortlist.options import PredictOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class PartialKind(Kind[PartialFit]):
    classes: Classes  # the label of a row without the event, and with it

    relative: ClassVar[str]  # what a row's prediction is a ratio of

    @property
    def tallies(self) -> bool:
        return True

    @property
    def offers_firth(self) -> bool:
        return True

    def arranged(self, formula: Formula) -> Formula:
        """The baseline stands for the intercept, so factors are always coded as beside one."""
        if formula.random or formula.two_part:
            raise ShortlistError(
                f"A {self.name} model takes no random effect and no second part. For sites or "
                "subjects, use strata(…) or the option cluster."
            )
        return replace(formula, intercept=True)

    def scale(self, design: Design, options: PredictOptions) -> str:
        return "log" if options.horizon is None else "cloglog"

    def parameters(self, design: Design) -> Parameters:
        return Parameters.of_columns(design, intercept=False)

    def fit(self, design: Design, firth: bool = False) -> PartialFit:
        return PartialFit.of(design, firth)

    def loss_scale(self, design: Design) -> LossScale:
        return LossScale(n=event_count(design), base=0)

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher:
        from shortlist.kinds.cox.fitter import fitter_for

        fitter = fitter_for(sets_of(design), columns_of(design), design.offset, space.owner)
        return Searcher.over(fitter, space, c_hat)

    def objective(self, design: Design) -> Objective:
        from shortlist.kinds.cox.objective import PartialObjective

        return PartialObjective(response_of(design), strata_codes(design))

    def unlike(self, design: Design, other: Design) -> str:
        formulas = design.formula, other.formula
        if len({frozenset(node.label for node in formula.strata) for formula in formulas}) > 1:
            return (
                "their strata differ, so each sets an event against other rows. Give all the same."
            )
        return ""

    def information(self, design: Design) -> tuple[float, str]:
        return event_count(design), "events"

    def glance(self, fit: PartialFit) -> dict[str, float]:
        return {
            "events": round(event_count(fit.design)),
            "null_deviance": fit.null_deviance,
            "concordance": fit.concordance,
        }

    def test(self, small: PartialFit, large: Uncertainty, largest: Uncertainty) -> Test | None:
        """Firth's penalty stays that of the larger model."""
        fit = large.fit
        if not fit.firth or large.robust or (df := fit.rank - small.rank) == 0:
            return None
        assert isinstance(fit, PartialFit) and isinstance(large, PartialErrors)
        basis = fit.estimate.whole.basis
        within = basis.z @ small.estimate.whole.basis.z.T
        outside = np.linalg.qr(within, mode="complete")[0][:, small.rank :]
        rise = Profile(fit.estimate).rise(outside.T @ np.linalg.pinv(basis.transform.T))
        return Test.likelihood_ratio(df, rise / large.crowding)

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return METRICS

    def residuals(self, fit: PartialFit, kind: str) -> Floats:
        return diagnosis.residuals(fit, kind)

    def diagnose(self, fit: PartialFit) -> Diagnosis:
        return diagnosis.diagnose(fit, over_time=False)

    def equation(self, fit: PartialFit, linear: Callable[..., str]) -> list[str]:
        return [f"η = {linear(np.ones(len(fit.solution), bool))}"]

    def pictures(self, fit: PartialFit, model: str, naming: Naming) -> list[Picture]:
        caption = (
            "If the model suits the data, the solid line is flat, and no row stands far above the "
            "rest in the second panel."
        )
        return [picture("residuals", f"Residuals of {model}", caption, fit, model, self.relative)]


def picture(kind: str, title: str, caption: str, *arguments: object) -> Picture:
    """matplotlib is loaded only when something is drawn."""

    def draw() -> "Figure":
        from shortlist.kinds.cox.figures import FIGURES

        return FIGURES[kind](*arguments)

    return Picture(kind, title, caption, draw)
