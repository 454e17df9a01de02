"""A variable's effect as a sentence, and as rows of a table."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.design.naming import Naming
from shortlist.errors import listing
from shortlist.inference.retransforming import transform_of
from shortlist.inference.variables.effect import Effect, Size, Value
from shortlist.inference.variables.scales import Estimates
from shortlist.tables.cells import capitalised, format_value, percent
from shortlist.tables.rounding import with_interval

NUMBERS = ("estimate", "conf_low", "conf_high")
_COUNTED = ("year", "month", "week", "day", "hour", "minute", "second", "point", "degree", "unit")
SINGULAR = {f"{unit}s": unit for unit in _COUNTED}


def p_words(p_value: float) -> str:
    text = format_value(p_value, "p")
    return f"p < {text[1:]}" if text[0] == "<" else f"p = {text}"


def spelled(value: Value) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.10g}" if abs(value) >= 1e4 else f"{value:.10g}"  # a year has no comma


def measure_name(estimates: Estimates, naming: Naming) -> str:
    """What the sizes are, as in "odds ratio"."""
    about, design = described(estimates.design), estimates.design
    if estimates.measure == "ratio":
        return about.ratio or ""
    if estimates.measure == "percent":
        return f"percentage change in {_logged(estimates, naming)}"
    mean = naming.phrase(about.mean, design.formula)
    return f"{'ratio of' if estimates.measure == 'times' else 'difference in'} {mean}"


def _logged(estimates: Estimates, naming: Naming) -> str:
    """What the percentages are of, which for log(y + 1) is not y."""
    transform = transform_of(estimates.design.formula.response)
    assert transform is not None
    added = f" + {transform.constant:g}" * bool(transform.constant)
    return naming.variable(transform.operand) + added


class EffectWords:
    def __init__(self, effect: Effect, naming: Naming) -> None:
        self.effect, self.naming, self.estimates = effect, naming, effect.estimates
        approximate = "approximate " * (self.estimates.uncertainty is None)
        self.interval = f"{approximate}{percent(self.estimates.level)} interval"

    @property
    def name(self) -> str:
        node, design = self.effect.variable.alone, self.estimates.design
        if node is None or self.effect.subject in design.data.whole:
            return self.naming.name(self.effect.name)
        return self.naming.variable(node)

    def opening(self, verdict: str) -> str:
        """The name, a verdict such as "has a clear effect", and the sizes."""
        return " ".join([f"{self.name} {verdict} ({self.p}).", *self.sentences()])

    @property
    def p(self) -> str:
        return p_words(self.effect.test.p_value)

    def sentences(self, sizes: Sequence[Size] | None = None) -> list[str]:
        """How it varies, and then how large it is; or else these sizes alone."""
        effect, sentences, last = self.effect, [], []
        if sizes is None:
            sizes, ways = effect.sizes, []
            if effect.bends and effect.shape.bending:
                ways.append(f"is curved ({p_words(effect.shape.bending.p_value)})")
            if effect.partner:
                partner = self.naming.name(effect.partner.name)
                ways.append(f"depends on {partner} ({p_words(effect.partner.p_value)})")
            sentences += [f"It {listing(ways)}."] * bool(ways)
            last = self._untold()
        for _, alike in groupby(sizes, lambda size: size.change):
            by_outcome = [list(own) for _, own in groupby(alike, lambda size: size.outcome)]
            first = by_outcome[0][0]
            result = "; ".join(
                self._one(own[0]) if first.where is None else self._several(own)
                for own in by_outcome
            )
            among = f", the clearest {self._finite}contrast among its {first.change.among:,} levels"
            change = capitalised(self.change(first)) + among * (first.change.among > 2)
            sentences.append(f"{change}, {result}.")
        return [*sentences, *last]

    def _untold(self) -> list[str]:
        effect, uncertainty = self.effect, self.estimates.uncertainty
        if uncertainty is None or (effect.sizes and not effect.untold):
            return []
        where = listing(map(self._at, effect.untold), "or")
        opening = "Its size cannot be told" + f" where {self._partner} is {where}" * bool(where)
        if uncertainty.fit.separation:
            return [f"{opening}, as the model has infinite estimates."]
        return [f"{opening}, as the data lack some combination of values."]

    def rows(self, sizes: Sequence[Size] | None = None) -> pd.DataFrame:
        """With at least one row, so that its test can be shown."""
        rows = [
            (self._comparison(size), size.estimate, size.conf_low, size.conf_high)
            for size in (self.effect.sizes if sizes is None else sizes)
        ]
        return pd.DataFrame(
            rows or [("", np.nan, np.nan, np.nan)], columns=["comparison", *NUMBERS]
        )

    def change(self, size: Size) -> str:
        change, effect = size.change, self.effect
        start, end = change.ends or ("", "")
        if change.doubling:
            return "for each doubling"
        if change.of_levels:
            return f"for {spelled(end)} against {self._amount(start, effect.subject)}"
        span = f"from {spelled(start)} to {self._amount(end, effect.subject)}"
        if change.step is None:
            return span
        unit = self.naming.unit(effect.subject) or "units"
        step = (change.step == 1 and SINGULAR.get(unit)) or f"{spelled(change.step)} {unit}"
        over = f", on average {span}" if change.ends else ", on average" * change.by_row
        return f"for each {step} more{over}"

    def _amount(self, value: Value, column: str) -> str:
        """With its unit, if it is a number."""
        text = spelled(value)
        unit = self.naming.unit(column) if re.fullmatch(r"-?[\d.,]+", text) else ""
        return f"{text} {SINGULAR.get(unit, unit) if text == '1' else unit}".rstrip()

    def _at(self, value: Value) -> str:
        assert self.effect.partner is not None
        return self._amount(value, self.effect.partner.name)

    def _comparison(self, size: Size) -> str:
        parts = [self.change(size).removeprefix("for ")]
        if size.where is not None:
            parts.append(f"where {self._partner} is {self._at(size.where)}")
        return f"{size.outcome}: " * bool(size.outcome) + ", ".join(parts)

    @property
    def _finite(self) -> str:
        """A level that separates differs most of all, but no number says by how much."""
        own = np.isin(self.estimates.parameters.owner, self.effect.variable.terms)
        return "finite " * bool(np.isinf(self.estimates.table.estimate[own]).any())

    @property
    def _partner(self) -> str:
        return self.naming.name(self.effect.partner.name) if self.effect.partner else ""

    def _subject(self, size: Size) -> str:
        design, about = self.estimates.design, described(self.estimates.design)
        response = design.formula.response
        if self.estimates.measure == "ratio":
            return self.naming.phrase(f"the {about.ratio}{about.ratio_of}", design.formula)
        if self.estimates.measure == "percent":
            return _logged(self.estimates, self.naming)
        if size.outcome:
            return f"the chance of {self.naming.variable(response)} = {size.outcome}"
        return self.naming.phrase(about.mean, design.formula)

    def _one(self, size: Size) -> str:
        measure = self.estimates.measure
        subject = self._subject(size)
        estimate, low, high = size[3:]
        if not np.isfinite(estimate) or (measure == "ratio" and estimate == 0):
            return f"{subject} has no finite estimate, as the outcomes are separated"
        if measure in ("ratio", "times") or not (low > 0 or high < 0):
            return f"{subject} {self._verb} {self._number(estimate, low, high, self.interval)}"
        values = (estimate, low, high) if low > 0 else (-estimate, -high, -low)
        amount, way = self._number(*values, self.interval), "higher" if low > 0 else "lower"
        return f"{subject} is {amount.replace(f' ({self.interval}', f' {way} ({self.interval}', 1)}"

    def _several(self, sizes: Sequence[Size]) -> str:
        parts = (
            f"{self._number(*size[3:], self.interval * (not place))} where "
            f"{'it' if place else self._partner} is {self._at(size.where or 0.0)}"
            for place, size in enumerate(sizes)
        )
        return f"{self._subject(sizes[0])} {self._verb} {'; '.join(parts)}"

    @property
    def _verb(self) -> str:
        return {"ratio": "is", "times": "is multiplied by"}.get(
            self.estimates.measure, "differs by"
        )

    def _number(self, estimate: float, low: float, high: float, name: str) -> str:
        """The first in a sentence has the interval's `name`, and the response's unit."""
        estimates, response = self.estimates, self.estimates.design.formula.response
        text = with_interval(estimate, low, high, name, "%" * (estimates.measure == "percent"))
        plain = estimates.measure == "difference" and not described(estimates.design).scale
        unit = (
            self.naming.unit(response.value) if name and plain and response.kind == "name" else ""
        )
        return text.replace(" (", f" {unit} (", 1) if unit else text
