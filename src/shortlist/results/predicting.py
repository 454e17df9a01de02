"""The table of predictions, from parts that hold no training rows."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.predictor import Bands, Predictor, ReadsRows
from shortlist.data.source import Source
from shortlist.design.inputs import complete_rows
from shortlist.design.new_rows import new_columns
from shortlist.design.ranges import Ranges
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, counted, listing
from shortlist.results.wording import impossible_means


def rows_to_predict(source: Source, ranges: Ranges, reader: ReadsRows) -> Columns:
    """Those rows of a new table that have what the reader needs."""
    optional = reader.optional_columns
    columns = new_columns(ranges, source, reader.columns, optional)
    return complete_rows(columns, source.rows, reader.inputs, optional)[0]


def new_predictions(
    source: Source,
    ranges: Ranges,
    predictor: Predictor,
    bands: Bands | None,
    interval: str,
    level: float,
) -> pd.DataFrame:
    """With the table's own index, so that assigning a column to it lines up."""

    def spread(data: Columns, values: Floats) -> Floats:
        whole = np.full((source.rows, *values.shape[1:]), np.nan)
        whole[data.rows] = values
        return whole

    data = rows_to_predict(source, ranges, predictor)
    estimates, bounds = spread(data, predictor.predict(data)), None
    notes = [*ranges.notes(data, predictor.columns), *predictor.cautions(data)]
    if filled := _filled(predictor, data):
        notes.append(_filled_note(filled))
    unsupported = data.rows[predictor.unsupported(data)]
    if bands:
        if absent := [name for name in bands.columns if not source.find(name)]:
            raise ShortlistError(
                f"The predictions do not need {listing(absent)}, but their interval does, since it "
                "allows for the terms that were left out. Add that to the new table, or ask for no "
                "interval."
            )
        data = rows_to_predict(source, ranges, bands)
        low, high = bands.bounds(data, interval, level)
        bounds = spread(data, low), spread(data, high)
    impossible, way_out = predictor.impossible(estimates)
    if impossible.any():
        estimates[impossible] = np.nan
        notes.append(impossible_means(int(impossible.sum()), "new row", way_out))
    table = prediction_table(predictor, estimates, bounds).set_axis(source.index)
    table.iloc[unsupported] = np.nan
    table.attrs["notes"] = [*notes, *table.attrs["notes"]]
    return table


def _filled(predictor: Predictor, data: Columns) -> dict[int, list[str]]:
    """By place in the new table, the columns whose gaps are filled."""
    filled: dict[int, list[str]] = {}
    for name, gaps in predictor.fills(data).items():
        for place in data.rows[gaps].tolist():
            filled.setdefault(place, []).append(name)
    return dict(sorted(filled.items()))


def _filled_note(filled: dict[int, list[str]]) -> str:
    rows = listing((f"{place + 1} ({', '.join(names)})" for place, names in filled.items()), most=6)
    count = counted(len(filled), "new row")
    return f"Gaps were filled from the row's other values in {count}: {rows}."


def filled_columns(source: Source, ranges: Ranges, predictor: Predictor) -> list[str]:
    """For each row of a new table, those whose gaps are filled."""
    filled = _filled(predictor, rows_to_predict(source, ranges, predictor))
    return [", ".join(filled.get(place, ())) for place in range(source.rows)]


def prediction_table(
    predictor: Predictor, estimates: Floats, bounds: tuple[Floats, Floats] | None
) -> pd.DataFrame:
    """A column `estimate`, or one for each outcome. An interval always holds its estimate."""
    outcomes, notes = predictor.outcomes, []
    values, names = [estimates], [outcomes or ["estimate"]]
    if bounds:
        values += [np.minimum(bounds[0], estimates), np.maximum(bounds[1], estimates)]
        names += ([f"{name}_{end}" for name in outcomes or ["conf"]] for end in ("low", "high"))
        lacking = np.isnan(bounds[0]) & ~np.isnan(estimates)
        if count := int(lacking.reshape(len(lacking), len(names[0])).any(axis=1).sum()):
            notes.append(
                f"No interval exists for {counted(count, 'row')}: a value it needs is missing, "
                "the data have no such combination of terms, or the fit separates there."
            )
    table = pd.DataFrame(np.column_stack(values), columns=[n for part in names for n in part])
    table.attrs["notes"] = notes
    return table
