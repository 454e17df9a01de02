"""The scale on which a model's effects are easiest to read, and a variable's values on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.kind import described, parameters_of
from shortlist.core.parameters import NO_COLUMN, Parameters
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.columns import Column
from shortlist.design.design import Design
from shortlist.inference.marginal.delta import Delta, Quantities, sampled
from shortlist.inference.marginal.settings import Population, the_rows
from shortlist.inference.retransforming import transform_of
from shortlist.options import PredictOptions
from shortlist.runtime.lazy import lazy

# "ratio" is the kind's own, such as an odds ratio; "times" is a ratio of mean predictions.
Measure = Literal["difference", "ratio", "percent", "times"]
Setting = Mapping[str, Column]


@dataclass(frozen=True, eq=False)
class Estimates:
    """Those of a model that no search chose."""

    design: Design
    table: pd.DataFrame  # by parameter, with intervals at `level` and p-values
    uncertainty: Uncertainty | None  # unless the table is all that is known
    level: float

    @classmethod
    def of(cls, uncertainty: Uncertainty, level: float) -> "Estimates":
        return cls(uncertainty.fit.design, uncertainty.table(level), uncertainty, level)

    @lazy
    def parameters(self) -> Parameters:
        return parameters_of(self.design)

    @lazy
    def by_coefficients(self) -> bool:
        """Whether a sum of coefficients can be read as it is, or as a ratio."""
        about = described(self.design)
        return self.parameters.parts is None and bool(about.ratio or not about.scale)

    @lazy
    def log_base(self) -> float:
        """Of a logged response, and otherwise 0."""
        transform = transform_of(self.design.formula.response)
        return transform.log_base if transform and not described(self.design).scale else 0.0

    @lazy
    def measure(self) -> Measure:
        about = described(self.design)
        if not self.by_coefficients:
            return "times" if about.scale == "log" else "difference"
        return "ratio" if about.ratio else "percent" if self.log_base else "difference"

    @property
    def outcomes(self) -> tuple[str, ...] | None:
        """Where each setting has a value for each of several."""
        if self.by_coefficients or self.uncertainty is None:
            return None
        return self.uncertainty.fit.predictor.outcomes

    def readable(self, values: Floats) -> Floats:
        """From differences between the quantities of `at`."""
        with np.errstate(over="ignore"):
            if self.measure == "percent":
                return 100 * np.expm1(self.log_base * values)
            return values if self.measure == "difference" else np.exp(values)

    def at(self, settings: Sequence[Setting], everywhere: bool) -> Quantities:
        """With every row put to each setting. Unless `everywhere`, any one row would serve."""
        assert self.uncertainty is not None
        if self.by_coefficients:
            return self.sums(self.columns_at(settings, everywhere))
        sums = [[self._rows.with_values(setting)] for setting in settings]
        found = Delta.for_new_groups(self.uncertainty, PredictOptions()).of(sums)
        if self.measure != "times":
            return found
        with np.errstate(divide="ignore"):
            return found.through(np.log(found.estimates), 1 / found.estimates)

    def sums(self, gradients: Floats) -> Quantities:
        solution = self.uncertainty.fit.solution if self.uncertainty else self.table.estimate
        return Quantities(gradients @ np.nan_to_num(solution), gradients, gradients[:, :0])

    def columns_at(self, settings: Sequence[Setting], everywhere: bool) -> Floats:
        """Settings by parameters: the mean of each one's column."""
        rows, column = self._rows, self.parameters.column
        if not everywhere:
            rows = Population(rows.data.take(np.arange(1)), np.ones(1))
        encode = self.design.encoding.encode
        means = np.array([rows.weights @ encode(rows.with_values(each).data) for each in settings])
        return np.where(column == NO_COLUMN, 0.0, means[:, column])

    def tells(self, gradient: Floats) -> bool:
        """Whether this sum of the coefficients has a meaning of its own."""
        unknown = self.table.estimate.isna().to_numpy()
        if self.uncertainty:
            unknown = unknown | self.uncertainty.fit.entangled
        return not gradient[unknown].any()

    @lazy
    def _rows(self) -> Population:
        data, weights = sampled(the_rows(self.design))
        return Population(data, weights / weights.sum())
