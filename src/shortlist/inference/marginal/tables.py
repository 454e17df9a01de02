"""The tables of means, contrasts and slopes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations as pairs_of
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from shortlist.arrays import Floats
from shortlist.core.kind import kind_of
from shortlist.core.uncertainty import Uncertainty, critical_value, two_sided_p
from shortlist.data.columns import Column, Labels
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, choice, listing, several
from shortlist.inference.marginal import settings
from shortlist.inference.marginal.delta import CHANCE_SCALES, Delta, Quantities
from shortlist.inference.marginal.settings import Population, find_variable
from shortlist.inference.marginal.tukey import tukey_critical, tukey_p
from shortlist.inference.retransforming import transform_of
from shortlist.options import PredictOptions

ADJUSTMENTS = {"tukey": "Tukey's", "bonferroni": "Bonferroni's", "none": ""}
MOST_ROWS = 5000
NUMBERS = ("estimate", "std_error", "conf_low", "conf_high", "p_value")

Shown = list[str] | list[float]


@dataclass(frozen=True, eq=False)
class Marginals:
    """One variable's effect in one model, at each combination of the values in `settings`."""

    uncertainty: Uncertainty
    options: PredictOptions
    level: float
    variable: str
    settings: Mapping[str, Column]  # of the others, then of the variable itself
    over: str
    given: frozenset[str]  # the variables whose values the caller chose
    original: bool = False  # whether to undo a transformation of the response

    @classmethod
    def of(
        cls,
        uncertainty: Uncertainty,
        options: PredictOptions,
        level: float,
        variable: object,
        by: object = None,
        at: object = None,
        over: object = "rows",
    ) -> "Marginals":
        design = uncertainty.fit.design
        name = find_variable(design, variable)
        given = dict(at) if isinstance(at, Mapping) else {} if at is None else {name: at}
        given = {
            find_variable(design, other, offsets=True): values for other, values in given.items()
        }
        others = [find_variable(design, other) for other in several(by, "by")]
        if name in others:
            raise ShortlistError(f"by names {name}, which is the variable itself. Name another.")
        values = {
            each: settings.given_values(design, each, given[each])
            if each in given
            else settings.usual_values(design, each)
            for each in (*others, *(other for other in given if other != name), name)
        }
        return cls(
            uncertainty,
            options,
            level,
            name,
            values,
            choice("over", over, ("rows", "grid")),
            frozenset(given),
        )

    @property
    def design(self) -> Design:
        return self.uncertainty.fit.design

    def means(self) -> pd.DataFrame:
        found = self._means()
        errors, df = found.errors(self.uncertainty)
        low, high = self._within_range(found.estimates, critical_value(self.level, df) * errors)
        table = self._labels(self._shown(self.settings))
        table = table.assign(
            estimate=found.estimates, std_error=errors, conf_low=low, conf_high=high
        )
        return self._noted(table, f"Each is {self._predicted}, {self._averaged}.")

    def contrasts(self, scale: object, adjust: object) -> pd.DataFrame:
        ratios = choice("scale", scale, ("difference", "ratio")) == "ratio"
        adjust = choice("adjust", adjust, ADJUSTMENTS)
        if ratios and not self.original and transform_of(self.design.formula.response):
            return replace(self, original=True).contrasts(scale, adjust)
        *others, (_, levels) = self._shown(self.settings, "contrast").items()
        if (count := len(levels)) < 2:
            raise ShortlistError(
                f"A contrast needs two values of {self.variable}. Give them in at."
            )
        pairs, spelled = list(pairs_of(range(count), 2)), [_spelled(each) for each in levels]
        names = [f"{spelled[b]} {'/' if ratios else '-'} {spelled[a]}" for a, b in pairs]
        table, found = self._labels({**dict(others), "contrast": names}), self._means()
        if ratios:
            self._require_positive(found.estimates)
            found = found.through(np.log(found.estimates), 1 / found.estimates)
        within = np.array([np.eye(count)[b] - np.eye(count)[a] for a, b in pairs])
        within = np.kron(within, np.eye(len(self._outcomes or "1")))
        found = found.combined(np.kron(np.eye(len(table) // len(within)), within))
        table = self._tested(table, found, count, adjust)
        if ratios:
            ends = {name: np.exp(table[name]) for name in ("estimate", "conf_low", "conf_high")}
            table = table.assign(**ends, std_error=ends["estimate"] * table.std_error)
        what = f"Each is a {'ratio of' if ratios else 'difference in'} {self._predicted}"
        method = (
            f"Intervals and p-values allow for {len(pairs)} pairs by {ADJUSTMENTS[adjust]} rule."
        )
        adjusted = len(pairs) > 1 and adjust != "none"
        return self._noted(table, f"{what}, {self._averaged}.", *[method] * adjusted)

    def slopes(self) -> pd.DataFrame:
        name, column = self.variable, self.design.data[self.variable]
        factors = (self.design.formula.variables.get(k) for k in self.design.encoding.layout.levels)
        if isinstance(column, Labels) or any(node and name in node.names() for node in factors):
            raise ShortlistError(f"{name} is a factor here, and has no slope. Use contrasts.")
        fixed = {
            other: self.settings[other]
            for other in self.settings
            if other in self.given or other != name
        }
        population, ends = self._population(fixed), (np.nanmin(column), np.nanmax(column))
        sums = [
            settings.slope_of(population.with_values(each), name, *ends)
            for each in settings.combinations(fixed)
        ]
        table = self._labels({"term": [name], **self._shown(fixed, "term")})
        table = self._tested(table, self._delta.of(sums), 2, "none")
        what = f"Each is the change in {self._predicted} for one unit more of {name}"
        return self._noted(table, f"{what}, {self._averaged}.")

    @property
    def _delta(self) -> Delta:
        return Delta.for_new_groups(self.uncertainty, self.options, self.original)

    @property
    def _outcomes(self) -> tuple[str, ...] | None:
        return self.uncertainty.fit.predictor.outcomes

    def _population(self, fixed: Mapping[str, Column]) -> Population:
        return (
            settings.the_grid(self.design, fixed)
            if self.over == "grid"
            else settings.the_rows(self.design)
        )

    def _means(self) -> Quantities:
        population, each = self._population(self.settings), settings.combinations(self.settings)
        return self._delta.of([[population.with_values(values)] for values in each])

    def _shown(self, values: Mapping[str, Column], *taken: str) -> dict[str, Shown]:
        """A variable that is named like another of the table's columns gets an underscore."""
        taken = (*taken, *NUMBERS, *["outcome"] * bool(self._outcomes))
        return {
            name + "_" * (name in taken): settings.shown(self.design, name, own)
            for name, own in values.items()
        }

    def _labels(self, values: Mapping[str, Shown]) -> pd.DataFrame:
        columns = {**values, **({"outcome": list(self._outcomes)} if self._outcomes else {})}
        if (count := np.prod([len(each) for each in columns.values()], dtype=float)) > MOST_ROWS:
            raise ShortlistError(
                f"The table would have {count:,.0f} rows, and the limit is {MOST_ROWS:,}. Choose "
                "some of the levels with at."
            )
        return pd.DataFrame(product(*columns.values()), columns=list(columns))

    def _tested(
        self, table: pd.DataFrame, found: Quantities, groups: int, adjust: str
    ) -> pd.DataFrame:
        (errors, df), pairs = found.errors(self.uncertainty), groups * (groups - 1) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(found.estimates == 0, 0.0, found.estimates / errors)
        if adjust == "tukey" and groups > 2:
            critical, p_values = tukey_critical(self.level, groups, df), tukey_p(t, groups, df)
        else:
            tries = pairs if adjust == "bonferroni" else 1
            critical = critical_value(1 - (1 - self.level) / tries, df)
            p_values = np.minimum(tries * two_sided_p(t, df), 1.0)
        return table.assign(
            estimate=found.estimates,
            std_error=errors,
            conf_low=found.estimates - critical * errors,
            conf_high=found.estimates + critical * errors,
            p_value=p_values,
        )

    def _within_range(self, means: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """The interval of a chance is made on the logit scale, and a rate's on the log scale."""
        design, both = self.design, np.array([[-1.0], [1.0]])
        kind = kind_of(design)
        scale = kind.scale(design, self.options)
        risks = self.options.horizon is not None or kind.tally(design.response, self.options)
        with np.errstate(all="ignore"):
            if risks or self._outcomes or (scale in CHANCE_SCALES and (means <= 1).all()):
                ends = special.expit(special.logit(means) + both * margins / (means * (1 - means)))
            elif scale or self.original:
                ends = means * np.exp(both * margins / np.abs(means))
            else:
                ends = means + both * margins
        return ends.min(axis=0), ends.max(axis=0)

    def _require_positive(self, means: Floats) -> None:
        if (means <= 0).any():
            raise ShortlistError(
                f"A ratio needs positive means, and one is {np.nanmin(means):.4g}. Use "
                'scale="difference".'
            )

    @property
    def _predicted(self) -> str:
        if self.original and (transform := transform_of(self.design.formula.response)):
            return f"mean {transform.operand.label}"
        return kind_of(self.design).predicted(self.design, self.options)

    @property
    def _averaged(self) -> str:
        if self.over == "grid":
            return "with the other factors' levels weighed equally and numbers at their means"
        return "averaged over the rows" + " for a new group" * bool(self.design.formula.random)

    def _noted(self, table: pd.DataFrame, *notes: str) -> pd.DataFrame:
        ends = self.design.ranges.ends
        bounded = self.given & ends.keys() & set(settings.variables_of(self.design))
        numbers = ((name, np.asarray(self.settings[name])) for name in bounded)
        beyond = [n for n, at in numbers if at.min() < ends[n][0] or at.max() > ends[n][1]]
        lacking = (
            "Some have no estimate or no interval: the data lack a combination of values that they "
            "need, or the fit separates there."
        )
        table.attrs["notes"] = [*notes, *[lacking] * bool(table.std_error.isna().any())]
        predictor, data = self._delta.predictor, self.design.data
        table.attrs["notes"] += predictor.cautions(data)
        if predictor.unsupported(data).any():
            table.attrs["notes"].append("Those rows count with their last known value.")
        if beyond:
            table.attrs["notes"].append(f"at lies outside the data for {listing(beyond)}.")
        return table


def _spelled(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.10g}"
