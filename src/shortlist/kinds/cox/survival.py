"""Cox's proportional hazards model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.description import Description, Picture
from shortlist.core.diagnosis import Diagnosis
from shortlist.core.kind import Request
from shortlist.core.metrics import Metric, Tally
from shortlist.core.predictor import Predictor
from shortlist.core.uncertainty import Uncertainty
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.naming import Naming
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Moments
from shortlist.kinds.cox import diagnosis, metrics, proportional, wording
from shortlist.kinds.cox.errors import CoxErrors, PartialErrors
from shortlist.kinds.cox.fit import PartialFit, ratio_predictor
from shortlist.kinds.cox.kind import PartialKind, picture
from shortlist.kinds.cox.life_table import Exposure
from shortlist.kinds.cox.predicting import Baselines, times_of
from shortlist.kinds.cox.predictor import RatioPredictor, checked_horizon
from shortlist.kinds.cox.response import Times, read_times, status_classes, strata_of
from shortlist.options import PredictOptions
from shortlist.tables.document import Table

MATCHED_SIZE, MATCHED_SETS = 10, 20  # strata this small on average, and this many, are matched sets


@dataclass(frozen=True)
class Cox(PartialKind):
    matched: bool = False

    relative = "hazard"

    @classmethod
    def of(cls, request: Request) -> Self:
        formula, data, options, _ = request
        if not formula.response.calls("Surv"):
            raise ShortlistError(
                f"Cox's model needs a time and a status: write Surv({formula.response.label}, "
                "status) as the response."
            )
        if options.family not in (None, "cox") or options.link is not None:
            raise ShortlistError(
                f"{formula.response.label} gives Cox's model, which takes no other family and no "
                "link. Leave the option out."
            )
        strata = strata_of(formula, data)
        count = 0 if strata is None else len(strata.without_unused().levels)
        matched = count >= MATCHED_SETS and len(data) <= MATCHED_SIZE * count
        return cls(status_classes(formula, data, options.event), matched)

    @property
    def name(self) -> str:
        return "cox"

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Times:
        return replace(read_times(formula, data, prior, self.classes), matched=self.matched)

    def check_varies(self, formula: Formula, response: Response) -> None:
        if not response.y.any():
            raise ShortlistError(
                f"There are no events: no row in use has {response.event}, so all are censored. "
                "Check how the status is coded, and which rows are complete."
            )

    def describe(self, design: Design) -> Description:
        hazard = f"hazard of {design.response.event}"
        title, predicted = "Cox proportional hazards model", f"relative {hazard}"
        return Description(
            title,
            predicted,
            "log hazard",
            "hazard ratio",
            f"the {hazard}",
            True,
            wording.EFRON,
            sources=wording.COX_SOURCES,
        )

    def predicted(self, design: Design, options: PredictOptions) -> str:
        if options.horizon is None:
            return f"the {self.describe(design).predicted}"
        return f"the risk of {design.response.event} by {options.horizon:g}"

    def unlike(self, design: Design, other: Design) -> str:
        own, theirs = times_of(design), times_of(other)
        if not (np.array_equal(own.stop, theirs.stop) and np.array_equal(own.entry, theirs.entry)):
            return "their times differ. Give all the same response."
        return super().unlike(design, other)

    def stand_ins(self, response: Response) -> Floats:
        """The event, and Nelson and Aalen's cumulative hazard over each row's time at risk."""
        times = cast(Times, response)
        table = times.life_table()
        hazard = table.cumulative_hazard(times.stop) - table.cumulative_hazard(times.entry)
        return np.column_stack([times.y, hazard])

    def exposure(self, response: Response) -> Exposure:
        times = cast(Times, response)
        return Exposure.of(times.entry, times.stop, times.codes, times.y, times.weights)

    def predictor(self, design: Design, solution: Floats) -> RatioPredictor:
        """A small set's baseline says next to nothing, and would be a copy of its rows."""
        if self.matched:
            return ratio_predictor(design, solution)
        return Baselines(design).predictor(solution)

    def averaged(self, design: Design, moments: Moments) -> Predictor:
        if self.matched or moments.weights is None or moments.coefficients is None:
            return super().averaged(design, moments)
        mean = np.average(moments.coefficients, axis=0, weights=moments.weights)
        return Baselines(design).averaged(mean, moments.weights, moments.coefficients)

    def uncertainty(self, fit: PartialFit, robust: bool | None, searched: bool) -> PartialErrors:
        return (PartialErrors if self.matched else CoxErrors).of(fit, robust, searched)

    def achievement(self, fit: PartialFit) -> str:
        return wording.achievement(
            fit, "event", "it gives the higher hazard to the row that has the event first"
        )

    def notes(self, fit: PartialFit, model: str) -> list[str]:
        return [*wording.matched_on(fit), *wording.changing_ratios(fit, model)]

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        times = times_of(design)
        if (horizon := checked_horizon(options.horizon, float(times.stop.max()))) is not None:
            metrics.check_risks_can_be_validated(times, horizon)
        return super().metrics(design, options)

    def tally(self, response: Response, options: PredictOptions) -> Tally | None:
        times = cast(Times, response)
        horizon = checked_horizon(options.horizon, float(times.stop.max()))
        return None if horizon is None else metrics.tally(times, horizon)

    def diagnose(self, fit: PartialFit) -> Diagnosis:
        return diagnosis.diagnose(fit, over_time=True)

    def methods(
        self, fit: PartialFit, uncertainty: Uncertainty | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        def proportional_hazards() -> pd.DataFrame:
            """By term, a test that its hazard ratio stays the same over time, as R's cox.zph."""
            return proportional.proportional_hazards(fit)

        def kaplan_meier() -> pd.DataFrame:
            """At each event's time: the rows at risk, the events, and the share without one."""
            return wording.life_table(fit.design, level)

        return {"proportional_hazards": proportional_hazards, "kaplan_meier": kaplan_meier}

    def tables(self, fit: PartialFit, uncertainty: Uncertainty, level: float) -> list[Table]:
        return wording.tables(fit, level)

    def pictures(self, fit: PartialFit, model: str, naming: Naming) -> list[Picture]:
        over_time = picture(
            "proportional_hazards", "Hazard ratios over time", wording.OVER_TIME, fit, naming
        )
        return [over_time] * bool(np.isfinite(fit.coefficients).any()) + super().pictures(
            fit, model, naming
        )

    def data_pictures(self, design: Design, first: Sequence[str], naming: Naming) -> list[Picture]:
        caption = wording.caption(wording.KAPLAN_MEIER, design)
        return [picture("kaplan_meier", "Kaplan–Meier curves", caption, design, first, naming)]

    def prediction_pictures(
        self, design: Design, predictor: Predictor, model: str, naming: Naming
    ) -> list[Picture]:
        title, caption = (
            "Observed and predicted survival",
            wording.caption(wording.SURVIVAL, design),
        )
        groups = picture("survival", title, caption, design, predictor, model, naming)
        curves = picture("curves", "Predicted survival", wording.CURVES, design, predictor, naming)
        return [groups, curves] if design.terms else [groups]
