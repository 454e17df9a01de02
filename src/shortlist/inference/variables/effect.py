"""One variable's joint test, and the sizes that describe it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.uncertainty import Test, critical_value
from shortlist.data.columns import Column
from shortlist.design.naming import underlying
from shortlist.inference.anova import test_without
from shortlist.inference.discoveries import FALSE_DISCOVERY_RATE, clear_effects
from shortlist.inference.marginal import settings
from shortlist.inference.marginal.delta import Quantities
from shortlist.inference.marginal.tukey import tukey_critical
from shortlist.inference.retransforming import BASES
from shortlist.inference.variables.curves import Shape, shape_of
from shortlist.inference.variables.hypotheses import equalities
from shortlist.inference.variables.listing import (
    Variable,
    columns_of,
    round_step,
    round_values,
)
from shortlist.inference.variables.scales import Estimates
from shortlist.runtime.lazy import lazy

QUARTILES, THIRDS = (0.25, 0.75), (0.1, 0.5, 0.9)
MOST_PARTNER_LEVELS = 6
FEWEST_ROWS = 10  # at a level that is to stand for its factor, where two levels have so many

Value = str | float


class Change(NamedTuple):
    """From one value to another, or by a step; with both, by that step on average between them."""

    ends: tuple[Value, Value] | None = None
    step: float | None = None
    doubling: bool = False
    among: int = 2  # levels, of which these two differ most clearly
    of_levels: bool = False
    by_row: bool = False  # the step is taken from each row's own value


class Size(NamedTuple):
    change: Change
    where: Value | None  # the partner's value
    outcome: str | None
    estimate: float
    conf_low: float
    conf_high: float


class Partner(NamedTuple):
    name: str
    p_value: float


class Span(NamedTuple):
    """Some values of a variable, and how to name the change between any two."""

    change: Change
    shown: Sequence[Value]
    values: Column | None = None  # to set the rows to; or else:
    gradients: Floats | None = None
    successive: bool = False  # whether to give each stretch, and not the clearest pair


@dataclass(frozen=True, eq=False)
class Effect:
    variable: Variable
    estimates: Estimates
    planned: bool = False  # named beforehand, and so judged alone

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def subject(self) -> str:
        """What its changes are of: the column, or a term such as sqrt(x) in its own units."""
        node, span = self.variable.alone, self._direct
        if node is None or span is None or span.change.doubling or underlying(node).kind == "name":
            return self.name
        return node.label

    @lazy
    def test(self) -> Test:
        return self._test(self.variable.terms, self.name)

    @lazy
    def shape(self) -> Shape:
        """A factor, and a term that is spoken of in its own units, count as straight."""
        direct = self._direct and not self._direct.change.doubling
        if direct or self._levels is not None or self.name not in self.estimates.design.data.whole:
            return Shape(True)
        return shape_of(self.variable, self.estimates, bool(self._partners))

    @property
    def bends(self) -> bool:
        return bool(self.shape.bending and self.shape.bending.p_value < FALSE_DISCOVERY_RATE)

    @lazy
    def partner(self) -> Partner | None:
        """The variable on which this effect most clearly depends, if on any."""
        partners = self._partners.items()
        tests = [Partner(name, self._test(own, self.name, name).p_value) for name, own in partners]
        passing = [each for each in tests if each.p_value * len(tests) < FALSE_DISCOVERY_RATE]
        return min(passing, key=lambda each: each.p_value, default=None)

    @lazy
    def overall(self) -> list[Size]:
        """Averaged over the rows. Empty where the data do not tell it."""
        return self._sizes({None: {}})

    @lazy
    def sizes(self) -> list[Size]:
        """At each level of the partner, or else overall."""
        return (self._places and self._sizes(self._places)) or self.overall

    @property
    def untold(self) -> list[Value]:
        """The partner's values at which the data do not tell it, where they do at others."""
        told = {size.where for size in self.sizes}
        return [at for at in self._places if at is not None and at not in told] * any(
            at is not None for at in told
        )

    @lazy
    def _places(self) -> dict[Value | None, dict[str, Column]]:
        if not self.partner:
            return {}
        design, name = self.estimates.design, self.partner.name
        values = settings.levels_of(design, name)
        if values is None:
            values = round_values(np.asarray(design.data[name]), QUARTILES)
        if len(values) > MOST_PARTNER_LEVELS:
            return {}
        shown, each = settings.shown(design, name, values), settings.combinations({name: values})
        return dict(zip(shown, each, strict=True))

    def against_first(self) -> list[Size]:
        """Of a factor: each level against the first, each with its own interval."""
        span = self._span
        if span is None or not span.change.of_levels:
            return self.overall
        found, outcomes = self._quantities(span, {}), range(len(self.estimates.outcomes or "1"))
        picks = ((0, level, outcome) for level in range(1, len(span.shown)) for outcome in outcomes)
        return [self._size(span, found, pick, None, 2, 1) for pick in picks]

    def _test(self, terms: Sequence[int], *names: str) -> Test:
        """That these terms do not vary with the named column, or with the two together."""
        estimates = self.estimates
        equal = equalities(estimates.design, estimates.parameters, terms, names)
        if estimates.uncertainty and equal is not None and estimates.gives(equal).all():
            return estimates.uncertainty.wald(equal)
        rows = estimates.table[np.isin(estimates.parameters.owner, terms)]
        p_values = np.sort(rows.p_value.dropna())
        if estimates.uncertainty and (len(rows) > 1 or not len(p_values)):
            return test_without(estimates.uncertainty, terms)
        simes = p_values * len(p_values) / np.arange(1, len(p_values) + 1)
        return Test(len(p_values), np.nan, float(min(simes, default=np.nan)), "")

    @lazy
    def _partners(self) -> dict[str, list[int]]:
        """The other variables in its terms, with those terms."""
        terms, found = self.estimates.design.formula.terms, dict[str, list[int]]()
        for place in () if self.variable.alone else self.variable.terms:
            for name in columns_of(terms[place]):
                if name != self.name:
                    found.setdefault(name, []).append(place)
        return found

    @lazy
    def _levels(self) -> Column | None:
        design = self.estimates.design
        return settings.levels_of(design, self.name) if self.name in design.data.whole else None

    @lazy
    def _direct(self) -> Span | None:
        """Where its coefficients are themselves the answer."""
        node, estimates, (place, *_) = self.variable.alone, self.estimates, self.variable.terms
        design, layout = estimates.design, estimates.design.encoding.layout
        if node is None or not estimates.by_coefficients or node.label in layout.widths:
            return None
        own, levels = np.flatnonzero(estimates.parameters.owner == place), layout.levels
        gradients = np.zeros((len(levels.get(node.label, "01")), len(estimates.parameters)))
        gradients[len(gradients) - len(own) + np.arange(len(own)), own] = 1.0
        if node.label in levels:
            return Span(Change(of_levels=True), levels[node.label], None, gradients)
        values = design.x[:, estimates.parameters.column[own[0]]]
        if np.isin(values, (0, 1)).all():
            return Span(Change(of_levels=True), (0.0, 1.0), None, gradients)
        if node.calls("log", "log2", "log10") and [part.kind for part in node.parts] == ["name"]:
            gradients *= math.log(2) / BASES[node.value]
            return Span(Change(doubling=True), (), None, gradients)
        step = round_step(values)
        return Span(Change(step=step), (), None, step * gradients)

    @lazy
    def _span(self) -> Span | None:
        estimates, design, name = self.estimates, self.estimates.design, self.name
        if self._direct or estimates.uncertainty is None or name not in design.data.whole:
            return self._direct
        if (levels := self._levels) is not None:
            return Span(Change(of_levels=True), settings.shown(design, name, levels), levels)
        column, shape = np.asarray(design.data[name]), self.shape
        values = round_values(column, THIRDS if self.bends else QUARTILES)
        by_step = estimates.by_coefficients and (shape.straight or shape.bending) and not self.bends
        if by_step and self._partners and not (shape.straight or self.partner):
            # The quartiles of all rows may lie far outside the range of some level's own.
            step = round_step(column)
            gradients = np.outer([0, step], estimates.mean_slope(name))
            return Span(Change(step=step, by_row=True), (), None, gradients)
        change = Change(step=round_step(column) if by_step else None)
        return Span(change, values.tolist(), values, successive=True)

    def _quantities(self, span: Span, others: dict[str, Column]) -> Quantities:
        if span.values is None:
            assert span.gradients is not None
            return self.estimates.sums(span.gradients)
        each = [others | own for own in settings.combinations({self.name: span.values})]
        averaged = span.change.of_levels and self._partners.keys() - others.keys()
        means = self.estimates.log_means(each) if averaged else None
        return means or self.estimates.at(each, bool(self._partners))

    def _sizes(self, places: dict[Value | None, dict[str, Column]]) -> list[Size]:
        span, outcomes = self._span, len(self.estimates.outcomes or "1")
        if span is None:
            return []
        found = {where: self._quantities(span, others) for where, others in places.items()}
        count = len(next(iter(found.values())).estimates) // outcomes
        among = 2 if span.successive else count
        if count < 2 or (among > 2 and self.estimates.uncertainty is None):
            return []
        picks = list(self._picks(span, list(found.values()), count, outcomes))
        sizes = (
            self._size(span, own, pick, where, among, outcomes)
            for pick in picks
            for where, own in found.items()
        )
        return [size for size in sizes if not np.isnan(size.estimate)]

    def _picks(
        self, span: Span, found: Iterable[Quantities], count: int, outcomes: int
    ) -> Iterator[tuple[int, int, int]]:
        """Two values and an outcome: those that differ most clearly."""
        clarity = np.ones((count, count, outcomes))
        if count > 2 or outcomes > 1:
            clarity = np.sum([self._clarity(each, count, outcomes) for each in found], axis=0)
        if span.successive:
            outcome = int(clarity.max(axis=(0, 1)).argmax())
            yield from ((start, start + 1, outcome) for start in range(count - 1))
            return
        if count > 2 and (common := self._rows_by_level(span) >= FEWEST_ROWS).sum() > 1:
            clarity *= np.outer(common, common)[:, :, None]
        clarity[np.tril_indices(count)] = -1
        start, end, outcome = map(int, np.unravel_index(clarity.argmax(), clarity.shape))
        yield start, end, outcome

    def _rows_by_level(self, span: Span) -> Floats:
        design, known = self.estimates.design, self.estimates.design.encoding.shares
        nodes = design.formula.terms[self.variable.terms[0]].variables
        own = (known.get(node.label) for node in nodes if self.name in node.names())
        shares = next((each for each in own if each is not None), np.ones(0))
        return design.observations * shares if len(shares) == len(span.shown) else np.zeros(1)

    def _clarity(self, found: Quantities, count: int, outcomes: int) -> Floats:
        """Each pair's squared t, by outcome."""
        uncertainty = self.estimates.uncertainty
        assert uncertainty is not None
        gradients = np.nan_to_num(found.gradients)
        covariance = uncertainty.covariance_of(gradients)
        variances = np.add.outer(*[np.diagonal(covariance)] * 2) - 2 * covariance
        values = np.where(np.isnan(found.gradients).any(axis=1), np.nan, found.estimates)
        with np.errstate(all="ignore"):
            squares = np.nan_to_num(np.subtract.outer(values, values) ** 2 / variances, posinf=0)
        if self.estimates.by_coefficients and not np.isfinite(uncertainty.fit.coefficients).all():
            squares *= np.array([self.estimates.gives(gradients - each) for each in gradients])
        return np.einsum("aobo->abo", squares.reshape(count, outcomes, count, outcomes))

    def _size(
        self,
        span: Span,
        found: Quantities,
        pick: tuple[int, int, int],
        where: Value | None,
        among: int,
        tries: int,
    ) -> Size:
        """Its interval allows for having been picked from `among` levels and `tries` outcomes."""
        (start, end, outcome), outcomes, change = pick, self.estimates.outcomes, span.change
        contrast = np.zeros((1, len(found.estimates)))
        contrast[0, np.array([start, end]) * len(outcomes or "1") + outcome] = -1, 1
        if span.shown:
            change = change._replace(ends=(span.shown[start], span.shown[end]), among=among)
        if change.step and change.ends:
            contrast *= change.step / (float(change.ends[1]) - float(change.ends[0]))
            change = change._replace(ends=None) if self.shape.straight else change
        values = self.estimates.readable(self._interval(found.combined(contrast), among, tries))
        return Size(change, where, outcomes[outcome] if outcomes else None, *values.tolist())

    def _interval(self, found: Quantities, among: int, tries: int) -> Floats:
        estimates, (gradient,) = self.estimates, found.gradients
        if estimates.by_coefficients:
            if not estimates.tells(gradient):
                return np.full(3, np.nan)
            alone = np.count_nonzero(gradient) == 1 and np.isclose(
                found.estimates[0], estimates.sums(found.gradients).estimates[0]
            )
            if among == 2 and alone:  # the table's may be a profile's
                row = estimates.table[gradient != 0][["estimate", "conf_low", "conf_high"]]
                values = gradient.sum() * row.to_numpy(float)[0]
                return values if gradient.sum() > 0 else values[[0, 2, 1]]
            if not estimates.gives(gradient):
                return np.full(3, np.nan)
        if estimates.uncertainty is None:
            return np.full(3, np.nan)
        errors, df = found.errors(estimates.uncertainty)
        level = 1 - (1 - estimates.level) / tries
        critical = tukey_critical(level, among, df) if among > 2 else critical_value(level, df)
        return found.estimates + np.array([0, -1, 1]) * critical * errors


def clear_among(effects: Sequence[Effect]) -> list[bool]:
    """By the rule for coefficients, applied to the joint tests."""
    p_values = np.array([effect.test.p_value for effect in effects], float)
    planned = [place for place, effect in enumerate(effects) if effect.planned]
    return clear_effects(p_values, np.arange(len(effects)), planned).tolist()
