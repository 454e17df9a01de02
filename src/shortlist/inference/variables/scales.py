"""The scale on which a model's effects are easiest to read, and a variable's values on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import described, parameters_of
from shortlist.core.parameters import NO_COLUMN, Parameters
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.columns import Column
from shortlist.design.design import Design
from shortlist.inference.marginal.delta import Delta, Quantities, sampled
from shortlist.inference.marginal.estimable import ROUNDING, free_moves
from shortlist.inference.marginal.settings import Population, slope_of, the_rows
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

    def log_means(self, settings: Sequence[Setting]) -> Quantities | None:
        """Where effects multiply the mean: the log of its average over the rows, at each setting.

        Their differences are the ratios that `contrasts` gives, which an average of logs is not.
        """
        about, encoding = described(self.design), self.design.encoding
        base = self.log_base or float(about.scale == "log" and not about.relative)
        if not (base and self.by_coefficients and self.uncertainty):
            return None
        values, gradients = [], []
        for data, weights in map(self._rows.with_values, settings):
            x = self._by_parameter(encoding.encode(data))
            logs = base * (x @ self.uncertainty.fit.solution + encoding.offset(data))
            total = logsumexp(logs, b=weights)
            values.append(total / base)
            gradients.append(weights * np.exp(logs - total) @ x)
        return Quantities(np.array(values), np.array(gradients), np.zeros((len(values), 0)))

    def mean_slope(self, name: str) -> Floats:
        """The gradient of a number's slope, averaged over the rows at their own values."""
        column, encode = np.asarray(self.design.data[name]), self.design.encoding.encode
        ends = slope_of(self._rows, name, np.nanmin(column), np.nanmax(column))
        above, below = (encode(each.data) for each in ends)
        return self._by_parameter(ends[0].weights @ (above - below))

    def sums(self, gradients: Floats) -> Quantities:
        solution = self.uncertainty.fit.solution if self.uncertainty else self.table.estimate
        return Quantities(gradients @ np.nan_to_num(solution), gradients, gradients[:, :0])

    def columns_at(self, settings: Sequence[Setting], everywhere: bool) -> Floats:
        """Settings by parameters: the mean of each one's column."""
        rows = self._rows
        if not everywhere:
            rows = Population(rows.data.take(np.arange(1)), np.ones(1))
        encode = self.design.encoding.encode
        means = np.array([rows.weights @ encode(rows.with_values(each).data) for each in settings])
        return self._by_parameter(means)

    def tells(self, gradients: Floats) -> Flags:
        """Whether each of these sums of the coefficients has a meaning of its own."""
        moves = self._free_moves.T
        allowed = ROUNDING * np.abs(gradients) @ np.abs(moves) + ROUNDING**2
        return np.asarray((np.abs(gradients @ moves) <= allowed).all(axis=-1))

    def gives(self, gradients: Floats) -> Flags:
        """Whether each has a meaning, and is finite too."""
        return self.tells(gradients) & ~(gradients[..., self._infinite] != 0).any(axis=-1)

    @lazy
    def _infinite(self) -> Flags:
        return np.isinf(self.table.estimate.to_numpy(float))

    @lazy
    def _free_moves(self) -> Floats:
        unknown, alone = self.table.estimate.isna().to_numpy(), np.eye(len(self.table))
        if self.uncertainty is None:
            return alone[unknown]
        fit = self.uncertainty.fit
        return np.vstack([free_moves(fit), alone[unknown & ~fit.redundant]])

    def _by_parameter(self, by_column: Floats) -> Floats:
        column = self.parameters.column
        return np.where(column == NO_COLUMN, 0.0, by_column[..., column])

    @lazy
    def _rows(self) -> Population:
        data, weights = sampled(the_rows(self.design))
        return Population(data, weights / weights.sum())
