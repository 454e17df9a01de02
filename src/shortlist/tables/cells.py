"""Values and headings as people read them, the same in every format and in prose."""

import math
import re
from collections.abc import Hashable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from shortlist.errors import counted
from shortlist.tables.document import Kind, Table
from shortlist.tables.rounding import (
    LARGEST_PLAIN,
    MISSING,
    SMALLEST_PLAIN,
    decimals_for,
    rounded,
    scientific,
    times,
    with_decimals,
)

Alignment = Literal["left", "right"]

BESIDE_ESTIMATES = ("std_error", "averaged", "apparent", "null", "optimism")

_NAMED_KINDS: dict[Kind, re.Pattern[str]] = {
    "p": re.compile(r"p|(.+_)?p_value"),
    "score": re.compile(r"(delta_)?(q?aicc?|bic|cp)|loglik|delta"),
    "share": re.compile(
        r"weight|cumulative(_weight)?|frequency|auc|icc|(.+_)?(r2|eta2|omega2)|r2_.+"
    ),
    "times": re.compile("evidence_ratio"),
    "count": re.compile(r"n|k|size|df|df_.+|.+_df"),  # a missing value makes these floats
}
_NUMERIC = {"floating", "mixed-integer-float", "decimal"}

_HEADINGS = {
    "fmi": "FMI",
    "conf_low": "Lower",
    "conf_high": "Upper",
    "std_error": "SE",
    "df_error": "Error df",
    "mc_error": "MC error",
    "p_value": "p",
    "nonlinear_p_value": "Nonlinear p",
    "adj_r2": "Adj. R²",
    "partial_eta2": "Partial η²",
    "partial_omega2": "Partial ω²",
    "cohens_f2": "Cohen's f²",
    "cohens_f": "Cohen's f",
    "c_hat": "ĉ",
    "delta": "Δ",
    "sigma": "σ",
    "theta": "θ",
    "loglik": "Log-lik.",
}
# Words with a spelling of their own, wherever they stand in a name.
_WORDS = {
    **{word.lower(): word for word in ("AIC", "AICc", "BIC", "QAIC", "QAICc", "Cp", "CV", "BF10")},
    **{
        word.lower(): word
        for word in ("MSE", "RMSE", "MAE", "RSS", "AUC", "PPV", "NPV", "ICC", "VIF", "GVIF", "SE")
    },
    **{word.lower(): word for word in ("SD", "df", "n", "k", "p", "t", "z", "r")},
    "r2": "R²",
    "eta2": "η²",
    "omega2": "ω²",
}


class Cells(NamedTuple):
    headings: list[str]
    alignments: list[Alignment]
    rows: list[list[str]]


def cells(table: Table) -> Cells:
    """The part of a table that people are shown, as plain text."""
    frame = table.frame if table.shown_frame is None else table.shown_frame
    frame = frame if table.shown_columns is None else frame[list(table.shown_columns)]
    kinds = [table.kinds.get(name) or _default_kind(name, column) for name, column in frame.items()]
    frame = frame.iloc[: table.shown_rows]
    rows = (_rounded(frame) if table.rounds else frame).itertuples(index=False, name=None)
    return Cells(
        [heading(name) for name in frame.columns],
        ["left" if kind == "text" else "right" for kind in kinds],
        [[format_value(*cell) for cell in zip(row, kinds, strict=True)] for row in rows],
    )


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """With each estimate, and what stands beside it, at the precision of its interval."""
    names = ["estimate" if "estimate" in frame else "sd", "conf_low", "conf_high"]
    if not set(names) <= set(frame) or frame.empty:
        return frame
    rows = frame[names].to_numpy(float).tolist()
    texts = dict(zip(names, zip(*(rounded(*row) for row in rows), strict=True), strict=True))
    for name in frame.columns.intersection(BESIDE_ESTIMATES):
        finer = name == "std_error"  # as a quarter of the width, it would keep one digit or none
        decimals = (decimals_for(*row) + finer for row in rows)
        texts[name] = tuple(map(with_decimals, frame[name].to_numpy(float).tolist(), decimals))
    return frame.assign(**texts)


def footnotes(table: Table) -> list[str]:
    """What stands under a table: how many rows were left out, then the caption."""
    hidden = 0 if table.shown_rows is None else len(table.frame) - table.shown_rows
    lines = [f"… and {counted(hidden, 'more row')}"] if hidden > 0 else []
    return [*lines, table.caption] if table.caption else lines


def heading(column_name: Hashable) -> str:
    """A snake-case name as a paper prints it. Any other name, such as `pH`, is left alone."""
    name = str(column_name)
    if name in _HEADINGS:
        return _HEADINGS[name]
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        return name
    first, *rest = name.split("_")
    return " ".join([_WORDS.get(first, first.capitalize()), *(_WORDS.get(w, w) for w in rest)])


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_missing(value: Any) -> bool:
    return bool(pd.api.types.is_scalar(value) and pd.isna(value))


def format_value(value: Any, kind: Kind = "number") -> str:
    if is_missing(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if kind == "text" and isinstance(value, Integral):  # a label, such as a year
        return str(value)
    if not isinstance(value, Real | Decimal):
        return str(value)
    if isinstance(value, Integral) and abs(int(value)) >= LARGEST_PLAIN:
        return scientific(Decimal(int(value)))  # a count of models can overflow a float
    return _format_number(float(value), kind)


def _format_number(value: float, kind: Kind) -> str:
    if kind == "times":
        return times(value)
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    if abs(value) >= LARGEST_PLAIN:
        return scientific(value)
    if kind == "p" and value < 0.001:
        return "<0.001"
    if kind in ("p", "share"):
        return f"{value:z,.3f}"
    if kind == "score":
        return f"{value:z,.2f}"
    if value == 0 or (kind == "count" and value.is_integer()):
        return f"{value:z,.0f}"
    near = Decimal(f"{value:.3e}")  # first, since 9.9996 has a digit more once rounded
    if abs(float(near)) < SMALLEST_PLAIN:
        return scientific(value)
    return f"{value:,.{max(0, 3 - near.adjusted())}f}"


def _default_kind(name: Hashable, column: pd.Series) -> Kind:
    content = pd.api.types.infer_dtype(column)
    if content != "integer" and content not in _NUMERIC:
        return "text"
    for kind, pattern in _NAMED_KINDS.items():
        if pattern.fullmatch(str(name)):
            return kind
    return "count" if content == "integer" else "number"
