"""The option `subset`: which of a table's rows a model may use."""

import numpy as np
import pandas as pd

from shortlist.arrays import Flags
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.data.source import Source
from shortlist.design.binding import bound, scores_of
from shortlist.design.checking import checked_value
from shortlist.design.evaluation import Evaluator
from shortlist.design.inputs import typed_columns
from shortlist.design.levels import as_numbers, holds_words, logical
from shortlist.design.rows import Columns
from shortlist.design.syntax import CONDITION_EXAMPLE, Misread, checked_text, parse_condition
from shortlist.errors import ShortlistError, counted


def chosen_rows(subset: object, source: Source) -> tuple[Flags, str]:
    """For each row of the table, whether it is chosen; and a note that says how many are.

    `subset` is a condition in R's dialect, or True or False for each row. As in R, a row for which
    it is missing is not chosen.
    """
    if isinstance(subset, str):
        name, values = _condition(checked_text(subset), source)
    else:
        name, values = "given", _mask(subset, source.index)
    chosen, unknown = as_numbers(values) == 1, int(is_missing(values).sum())
    if not chosen.any():
        raise ShortlistError(f"The subset {name} holds none of the {counted(source.rows, 'row')}.")
    note = f"The subset {name} holds {chosen.sum():,} of the {counted(source.rows, 'row')}."
    if unknown:
        note += f" It leaves out {counted(unknown, 'row')} for which it is missing."
    return chosen, note


def _condition(text: str, source: Source) -> tuple[str, Column]:
    try:
        node = bound(checked_value(parse_condition(text), source.names), source, {})
    except Misread as fault:
        raise fault.pointing_into(text) from None
    node = node.with_codings(scores_of([node], source)[0])
    data = Columns(typed_columns([node], source), np.arange(source.rows))
    values = Evaluator(data, {}, whole=True).column(node, node)
    # R would take other numbers as positions, which nobody means by a column.
    if holds_words(values) or not (
        isinstance(values, Labels) or np.isin(values[~np.isnan(values)], (0, 1)).all()
    ):
        raise ShortlistError(f"The subset {node.label} is not TRUE or FALSE. {CONDITION_EXAMPLE}")
    return node.label, values


def _mask(given: object, index: pd.Index) -> Labels:
    values, rows = np.asarray(given, dtype=object), len(index)
    if values.ndim != 1 or pd.api.types.infer_dtype(values[~pd.isna(values)]) != "boolean":
        raise ShortlistError(
            f"subset must be a condition, or True or False for each row. {CONDITION_EXAMPLE}"
        )
    if len(values) != rows:
        raise ShortlistError(
            f"subset has {counted(len(values), 'value')} for {counted(rows, 'row')}. "
            "Give one for each row, incomplete ones too."
        )
    own = given.index if isinstance(given, pd.Series) else index
    if not own.equals(index) and own.isin(index).all():
        raise ShortlistError(
            "subset has the table's index in another order. To match the rows by index, give "
            "subset.loc[data.index]; to take them as they stand, give subset.to_numpy()."
        )
    unknown = pd.isna(values)
    return logical(np.where(unknown, False, values).astype(bool), unknown)
