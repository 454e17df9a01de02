"""Parquet, SPSS, Stata, SAS and RDS files, whose readers are optional."""

import importlib
import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shortlist.data.cells import as_cell, quoted, text_of
from shortlist.data.files import check_extent, check_size
from shortlist.errors import ShortlistError, listing

Reading = tuple[pd.DataFrame, dict[str, list[str]]]  # with notes by column


def _parquet(parquet: Any, data: bytes) -> Reading:
    file = parquet.ParquetFile(io.BytesIO(data))
    about = file.metadata
    check_extent(about.num_rows, about.num_columns)
    check_size(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
    frame = file.read().to_pandas(integer_object_nulls=True)
    return frame.reset_index(drop=not any(frame.index.names)), {}


def _labelled(reader: str, pyreadstat: Any, data: bytes) -> Reading:
    """pyreadstat itself makes user-defined missing values missing."""
    read = getattr(pyreadstat, reader)
    about = read(io.BytesIO(data), metadataonly=True)[1]
    check_extent(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(data))
    notes = {}
    for name, labels in about.variable_value_labels.items():
        frame[name], notes[name] = _with_labels(frame[name], labels)
    return frame, notes


def _with_labels(codes: pd.Series, labels: dict[Any, str]) -> tuple[Any, list[str]]:
    used = sorted(codes[codes != ""].dropna().unique())
    named = [code for code in used if code in labels]
    if not named:
        return codes, []
    # An age with a label for 99 alone, or a scale with labels at its ends, is still a number.
    if len(named) < len(used) and 2 * len(named) <= len(used) and codes.dtype.kind in "fiuO":
        pairs = listing((f"{text_of(as_cell(c))} is {quoted(labels[c])}" for c in named), most=6)
        return codes, [f"the values were kept, as few of them have a label ({pairs})."]
    levels = {code: labels.get(code) or text_of(as_cell(code)) for code in used}
    factor = pd.Categorical(codes.map(levels), list(dict.fromkeys(levels.values())))
    return factor, ["value labels became the levels, in the order of their codes."]


def _rds(rdata: Any, data: bytes) -> Reading:
    classes = rdata.conversion.DEFAULT_CLASS_MAP | {
        "Date": lambda days, _: _moments(days, "D"),
        "POSIXct": lambda seconds, _: _moments(seconds, "s"),
    }
    frame = rdata.read_rds(io.BytesIO(data), constructor_dict=classes)
    if not isinstance(frame, pd.DataFrame):
        raise ShortlistError("It holds no data frame. In R, use saveRDS(as.data.frame(x), file).")
    return frame.reset_index(drop=True), {}


def _moments(counts: Any, unit: str) -> Any:
    """R's missing integers arrive masked."""
    return pd.to_datetime(np.ma.filled(counts.astype(np.float64), np.nan), unit=unit)


class Format(NamedTuple):
    name: str
    magic: bytes
    module: str
    extra: str
    read: Callable[[Any, bytes], Reading]


def _statistical(name: str, magic: bytes, reader: str) -> Format:
    return Format(name, magic, "pyreadstat", "stats", partial(_labelled, reader))


_FORMATS = (
    Format("Parquet", rb"PAR1[\x00-\x1f]", "pyarrow.parquet", "parquet", _parquet),
    Format("RDS", rb"X\n\x00\x00\x00[\x02\x03]|A\n[23]\n\d{6}\n\d{6}\n", "rdata", "rds", _rds),
    _statistical("SPSS", rb"\$FL[23]@\(#\)", "read_sav"),
    _statistical("SPSS", rb"(?s).{0,200}ASCII SPSS PORT FILE", "read_por"),
    _statistical("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "read_dta"),
    _statistical("SAS", rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    _statistical("SAS", rb"HEADER RECORD\*{7}LIB", "read_xport"),
)


def extra_format(data: bytes) -> Format | None:
    return next((known for known in _FORMATS if re.match(known.magic, data)), None)


def read_extra(kind: Format, data: bytes) -> Reading:
    try:
        module = importlib.import_module(kind.module)
    except ImportError:
        raise ShortlistError(
            f'{kind.name} files need the "{kind.extra}" extra. Install it with: '
            f"pip install {kind.module.partition('.')[0]}"
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):  # of R classes that have no counterpart
            return kind.read(module, data)
    except ShortlistError:
        raise
    except Exception as error:  # these readers raise errors of every kind on a damaged file
        raise ShortlistError(
            f"It is damaged, or a kind of {kind.name} file that cannot be read "
            f"({quoted(str(error))}). Save it again, or as CSV."
        ) from error
