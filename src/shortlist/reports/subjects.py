"""The table that describes each variable: in all rows, or side by side for groups of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import Labels, as_labels, is_missing
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.inference.marginal.settings import FEW_VALUES, levels_of
from shortlist.tables.cells import format_value
from shortlist.tables.document import Table
from shortlist.tables.rounding import decimals_for, with_decimals

SHOWN_ROWS = 80
MOST_LEVELS = 10
QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
COLUMNS = ["variable", "level", "missing", "n", "percent", "mean", "sd", *QUANTILES]


class Group(NamedTuple):
    design: Design
    rows: Flags | slice = slice(None)

    @property
    def weights(self) -> Floats:
        return self.design.represented[self.rows]

    @property
    def counts(self) -> Floats:
        """Of individuals who were seen."""
        sampling = self.design.sampling
        survey = sampling.factor if sampling.is_survey else None
        return self.weights if survey is None else self.weights / survey[self.rows]


def variables_table(design: Design, missing: Mapping[str, int], naming: Naming) -> Table:
    frame = _described(Group(design), design, described_columns(design))
    frame["missing"] = frame.variable.map(lambda name: missing.get(name, 0))
    rows = [
        {
            "variable": _name(row, design, naming),
            "missing": "" if repeated else f"{row.missing:,}",
            "n (%)": _count(row),
            "Mean (SD)": _numbers(row, "{} ({})", "mean", "sd"),
            "Median (quartiles)": _median(row),
            "range": _numbers(row, "{} to {}", "min", "max"),
        }
        for row, repeated in zip(frame.itertuples(), frame.variable.duplicated(), strict=True)
    ]
    shown = pd.DataFrame(rows)
    shown = shown.loc[:, ~shown.isin(["", "0"]).all()]
    caption = "Missing counts rows of the whole table. The rest describes the rows used."
    caption = caption * ("missing" in shown) + _weighting(design)
    kinds: Any = dict.fromkeys(shown.columns[1:], "number")
    return Table("variables", "Variables", frame, caption.strip(), kinds, SHOWN_ROWS, None, shown)


def groups_table(
    name: str, title: str, groups: Mapping[str, Group], columns: Sequence[str], naming: Naming
) -> Table:
    """The first group's design says which columns are factors."""
    design = next(iter(groups.values())).design
    frames = {label: _described(group, design, columns) for label, group in groups.items()}
    first, *others = frames.values()
    shown = pd.DataFrame({"variable": [_name(row, design, naming) for row in first.itertuples()]})
    for label, frame in frames.items():
        heading = f"{label} (n = {format_value(groups[label].counts.sum().round(6), 'count')})"
        shown[heading] = [_count(row) or _median(row) for row in frame.itertuples()]
    caption = "Numbers are medians (quartiles), and levels are counts (%), where they are known."
    kinds: Any = dict.fromkeys(shown.columns[1:], "number") | {"difference": "score"}
    if len(others) == 1:
        shown["difference"] = _differences(first, others[0])
        caption += (
            " The difference is the second mean or share less the first, in standard deviations."
        )
    frame = pd.concat(frames, names=["group"]).reset_index("group").reset_index(drop=True)
    return Table(name, title, frame, caption + _weighting(design), kinds, SHOWN_ROWS, None, shown)


def described_columns(design: Design) -> list[str]:
    """A response of events and trials is described by its events."""
    response = [] if design.response.proportions else design.formula.response.names()
    return list(dict.fromkeys([*response, *design.formula.predictors]))


def _described(group: Group, design: Design, columns: Sequence[str]) -> pd.DataFrame:
    rows = [row for name in columns for row in _rows(group, design, name)]
    if design.response.proportions:
        name, level = design.formula.response.label, (design.response.classes or ("", "events"))[1]
        rows.insert(0, _share(group, name, level, group.design.y[group.rows], slice(None)))
    return pd.DataFrame([{"level": ""} | row for row in rows], columns=COLUMNS)


def _rows(group: Group, design: Design, name: str) -> Iterator[dict[str, Any]]:
    column, levels = group.design.data[name], _levels(design, name)
    known = ~is_missing(column)[group.rows]
    if levels is None:
        values, weights = np.asarray(column)[group.rows][known], group.weights[known]
        yield {"variable": name, "missing": int((~known).sum()), **_summary(values, weights)}
    elif len(levels) > MOST_LEVELS:
        count = len(np.unique(as_labels(column).codes[group.rows][known]))
        yield {"variable": name, "missing": int((~known).sum()), "n": count}
    else:
        labels = as_labels(column)
        texts = np.append(labels.levels, "")[labels.codes[group.rows]]
        shown = levels[1:] if levels in (("0", "1"), ("FALSE", "TRUE")) else levels
        yield from (_share(group, name, level, 1.0 * (texts == level), known) for level in shown)


def _levels(design: Design, name: str) -> tuple[str, ...] | None:
    column, formula = design.data[name], design.formula
    if not isinstance(column, Labels):
        grouping = name in formula.optional or any(name in node.names() for node in formula.strata)
        few = levels_of(design, name) is not None and len(np.unique(column)) <= FEW_VALUES + 1
        if name in formula.status:
            few = len(np.unique(column)) <= MOST_LEVELS
        classes = design.response.events if formula.response.names() == [name] else None
        few = few or (classes is not None and classes.dtype != bool)  # such as ratings
        if not (grouping or few or f"factor({name})" in formula.variables):
            return None
    return as_labels(column).without_unused().levels


def _share(
    group: Group, name: str, level: str, hits: Floats, known: Flags | slice
) -> dict[str, Any]:
    weights = group.weights[known]
    share = 100 * weights @ hits[known] / weights.sum() if len(weights) else np.nan
    row = {"variable": name, "level": level, "missing": len(hits) - len(weights)}
    return row | {"n": (group.counts @ hits).round(6), "percent": share}


def _summary(values: Floats, weights: Floats) -> dict[str, float]:
    if not len(values):
        return {}
    shares, mean = list(QUANTILES.values()), np.average(values, weights=weights)
    if (weights == 1).all():
        quantiles = np.quantile(values, shares)
    else:
        quantiles = np.quantile(values, shares, method="inverted_cdf", weights=weights)
    with np.errstate(all="ignore"):
        deviation = np.sqrt(weights @ (values - mean) ** 2 / (weights.sum() - 1))
    return {"mean": mean, "sd": deviation, **dict(zip(QUANTILES, quantiles, strict=True))}


def _differences(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    means, variances = [], []
    for frame in (first, second):
        share = frame.percent / 100
        means.append(frame["mean"].fillna(share))
        variances.append((frame.sd**2).fillna(share * (1 - share)))
    return (means[1] - means[0]) / ((variances[0] + variances[1]) / 2) ** 0.5


def _name(row: Any, design: Design, naming: Naming) -> str:
    return naming.column(row.variable) + f": {row.level}" * bool(row.level)


def _count(row: Any) -> str:
    if np.isnan(row.n):
        return ""
    count = format_value(row.n, "count")
    return f"{count} ({with_decimals(row.percent, 0)}%)" if row.level else f"{count} levels"


def _median(row: Any) -> str:
    return _numbers(row, "{} ({} to {})", "median", "lower_quartile", "upper_quartile")


def _numbers(row: Any, form: str, *names: str) -> str:
    if np.isnan(row.mean):
        return ""
    decimals = max(decimals_for(row.mean, row.mean - row.sd / 10, row.mean + row.sd / 10), 0)
    values = [getattr(row, name) for name in names]
    whole = "mean" not in names and all(float(value).is_integer() for value in values)
    return form.format(*(with_decimals(value, 0 if whole else decimals) for value in values))


def _weighting(design: Design) -> str:
    return " Counts are of rows, and all else is weighted." * design.sampling.is_survey
