"""Parquet, SPSS, Stata, SAS and RDS files, whose readers are optional."""

import importlib
import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from shortlist.data import statistical
from shortlist.data.cells import quoted
from shortlist.data.files import check_extent, check_size
from shortlist.data.frames import as_frame
from shortlist.data.rds import read_rds
from shortlist.data.variables import Reading, Variable
from shortlist.errors import ShortlistError


def _parquet(parquet: Any, data: bytes) -> Reading:
    # Spark's timestamps would overflow as nanoseconds, outside the years 1678 to 2261.
    file = parquet.ParquetFile(io.BytesIO(data), coerce_int96_timestamp_unit="us")
    about = file.metadata
    check_extent(about.num_rows, about.num_columns)
    check_size(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
    table = file.read().to_pandas(integer_object_nulls=True, date_as_object=False)
    frame = as_frame(table.reset_index(drop=not any(table.index.names), allow_duplicates=True))
    return [Variable(name, frame.column(at)) for at, name in enumerate(frame.names)], []


class Format(NamedTuple):
    name: str
    magic: bytes
    module: str
    extra: str
    read: Callable[[Any, bytes], Reading]


def _statistical(name: str, magic: bytes, reader: str) -> Format:
    read = partial(statistical.read_statistical, reader, statistical.MEANINGS[name])
    return Format(name, magic, "pyreadstat", "stats", read)


_FORMATS = (
    Format("Parquet", rb"PAR1[\x00-\x1f]", "pyarrow.parquet", "parquet", _parquet),
    Format("RDS", rb"X\n\x00\x00\x00[\x02\x03]|A\n[23]\n\d{6}\n\d{6}\n", "rdata", "rds", read_rds),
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
        with warnings.catch_warnings(action="ignore"):  # meant for programmers
            return kind.read(module, data)
    except ShortlistError:
        raise
    except Exception as error:  # these readers raise errors of every kind on a damaged file
        raise ShortlistError(
            f"It is damaged, or a kind of {kind.name} file that cannot be read "
            f"({quoted(str(error))}). Save it again, or as CSV."
        ) from error
