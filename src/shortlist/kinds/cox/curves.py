"""Survival curves: as observed in groups of rows, and as a model predicts them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.predictor import Predictor
from shortlist.core.uncertainty import critical_value
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.kinds.cox.baseline import Cumulative
from shortlist.kinds.cox.predicting import times_of
from shortlist.kinds.cox.predictor import risk
from shortlist.kinds.cox.response import Times
from shortlist.tables.cells import format_value

MOST_GROUPS = 5
MOST_CORNERS = 400  # of a drawn curve
AVERAGED_ROWS = 500
LEVEL = 0.95


class Curve(NamedTuple):
    """It holds each value from its time until the next."""

    name: str
    times: Floats
    survival: Floats
    low: Floats | None = None
    high: Floats | None = None


def _curve(name: str, times: Floats, *values: Floats) -> Curve:
    kept = np.unique(np.linspace(0, len(times) - 1, MOST_CORNERS).round().astype(np.int64))
    if len(times) > MOST_CORNERS:  # late steps are few and large
        kept = np.union1d(kept, np.flatnonzero(np.diff(values[0], prepend=1) < -1 / MOST_CORNERS))
    return Curve(name, np.r_[0, times[kept]], *(np.r_[1, part[kept]] for part in values))


def kaplan_meier(design: Design, name: str, rows: Flags, banded: bool = False) -> Curve:
    """Greenwood's interval holds only for independent rows, so others get none."""
    table = times_of(design).take(rows).life_table()
    banded &= not design.sampling.is_complex
    bounds = table.interval(float(critical_value(LEVEL))) if banded else ()
    return _curve(name, table.times, table.survival, *bounds)


def expected(design: Design, eta: Floats, name: str, rows: Flags) -> Curve:
    """What Kaplan and Meier's curve would be, had these rows just their expected events."""
    times, own = times_of(design), times_of(design).take(rows).life_table()
    sets = times.sets()
    events = sets.step_weights * sets.at(eta).means(rows[:, None].astype(float))[:, 0]
    when, place = np.unique(times.stop[sets.step_rows], return_inverse=True)
    risked = at_risk(times.take(rows), when)
    hazard = np.bincount(place, events) / np.where(risked > 0, risked, np.inf)
    grid = np.r_[when[when < own.times[-1]], own.times[-1]]
    survival = np.r_[1, np.cumprod(np.maximum(1 - hazard, 0))][np.searchsorted(when, grid, "right")]
    return _curve(name, grid, survival)


def at_risk(times: Times, when: Floats) -> Floats:
    def reaching(ends: Floats) -> Floats:
        order = np.argsort(ends)
        later = np.r_[times.weights[order][::-1].cumsum()[::-1], 0]
        return later[np.searchsorted(ends[order], when)]

    if times.start is None:
        return reaching(times.stop)
    waiting = reaching(np.where(times.start > 0, times.start, -1))  # a start of 0 counts at time 0
    return np.maximum(reaching(times.stop) - waiting, 0)


def risk_groups(eta: Floats) -> dict[str, Flags]:
    """Thirds of the rows by their predicted hazard, or fewer where many tie."""
    place = _thirds(eta.round(10))[0]
    names = {1: ["All rows"], 2: ["Lower risk", "Higher risk"]}
    shown = names.get(place.max() + 1, ["Low risk", "Middle risk", "High risk"])
    return {name: place == code for code, name in enumerate(shown)}


def _thirds(values: Floats) -> tuple[Ints, Floats]:
    """Each value's group, and the highest value in each but the last."""
    distinct = np.unique(values)
    cuts = distinct if len(distinct) <= 3 else np.quantile(values, [1 / 3, 2 / 3], method="lower")
    cuts = np.unique(cuts[cuts < distinct[-1]])
    return np.searchsorted(cuts, values), cuts


def groups_by(column: Column) -> dict[str, Flags]:
    """The commonest levels, a few values, or thirds."""
    known = ~is_missing(column)
    if isinstance(column, Labels):
        return {column.levels[code]: column.codes == code for code in _commonest(column)}
    if len(distinct := np.unique(column[known])) <= MOST_GROUPS:
        return {_spelled(value): column == value for value in distinct}
    cuts = _thirds(column[known])[1]
    place, ends = np.searchsorted(cuts, column), [_spelled(cut) for cut in cuts]
    if not ends:
        return {"all": known}
    names = [f"≤ {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"> {ends[-1]}"]
    return {name: known & (place == code) for code, name in enumerate(names)}


def _commonest(column: Labels) -> Ints:
    counts = np.bincount(column.codes[~is_missing(column)])
    codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_GROUPS])
    return codes[counts[codes] > 0]


def _spelled(value: float) -> str:
    text = format_value(value, "count")
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def log_hazards(predictor: Predictor, data: Columns) -> Floats:
    return np.log(predictor.predict(data))


class Adjusted:
    """Mean predicted curves, with all rows set to one value. Any predictor of hazards will do."""

    def __init__(self, design: Design, predictor: Predictor) -> None:
        self.design, self.predictor = design, predictor
        eta, times = log_hazards(predictor, design.data), times_of(design)
        order = np.argsort(eta, kind="stable")  # evenly spaced ranks stand in well for all the rows
        shares = design.weights[order].cumsum() / design.weights.sum()
        self.rows = order[np.searchsorted(shares, (np.arange(AVERAGED_ROWS) + 0.5) / AVERAGED_ROWS)]
        cumulative = Cumulative(times.sets().at(eta))
        knots = cumulative.knots(int(times.codes.max()) + 1, MOST_CORNERS)
        steps = knots.of(cumulative.log_hazard[:, None])
        spots = np.linspace(0, 1, MOST_CORNERS // 2)
        self.grid = np.unique(
            np.quantile(np.r_[steps.times, times.stop.max()], spots, method="nearest")
        )
        self.baseline = np.hstack([steps.at(times.codes[self.rows], t, -np.inf) for t in self.grid])

    def along(self, name: str) -> list[Curve]:
        data, curves = self.design.data.take(self.rows), []
        others = {other: data[other] for other in data.whole}
        for label, value in _settings(self.design.data[name]).items():
            rows = Columns(others | {name: value[np.zeros(len(data), np.int64)]}, data.rows)
            logs = log_hazards(self.predictor, rows)[:, None] + self.baseline
            curves.append(_curve(label, self.grid, 1 - risk(logs).mean(axis=0)))
        return curves


def _settings(column: Column) -> dict[str, Column]:
    """The commonest levels, a few values, or a low, a middle and a high one."""
    if isinstance(column, Labels):
        return {column.levels[k]: Labels(np.array([k]), column.levels) for k in _commonest(column)}
    values = np.unique(column[np.isfinite(column)])
    if len(values) > MOST_GROUPS:
        values = np.unique(np.nanquantile(column, [0.1, 0.5, 0.9], method="nearest"))
    return {_spelled(value): np.array([value]) for value in values}
