"""SPSS, Stata and SAS files, in which a number's display format tells whether it is a date.

pyreadstat's own conversion knows few of these formats, and wraps durations at 24 hours.
"""

import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlist.data.files import check_extent
from shortlist.data.frames import stored
from shortlist.data.variables import Reading, Variable, elapsed

_DAY = 86_400
_START = "1960-01-01"  # of time, in Stata and SAS

Meanings = dict[str, Callable[[NDArray[Any]], NDArray[Any]]]  # by format; the first to match counts


def _months(counts: NDArray[Any]) -> NDArray[Any]:
    months = np.datetime64(_START, "M") + np.nan_to_num(counts).clip(-1e6, 1e6).astype("m8[M]")
    return np.where(np.isnan(counts), np.datetime64("NaT"), months.astype("M8[us]"))


def _clock(seconds: NDArray[Any]) -> NDArray[Any]:
    """A format that shows only the time may also hide the date of a moment."""
    return elapsed(seconds, 1, _START if (abs(seconds) > 366 * _DAY).any() else None)


_SPSS: Meanings = {
    r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": lambda x: elapsed(x, 1, "1582-10-14"),
    r"[DM]?TIME": lambda x: elapsed(x, 1),
}
_STATA: Meanings = {
    r"%-?t[cC][HhMSsAam:._]+$": lambda x: _clock(x / 1000),
    r"%-?t[cC]": lambda x: elapsed(x, 1e-3, _START),
    r"%-?t?d": lambda x: elapsed(x, _DAY, _START),
    r"%-?tw": lambda x: _months(x // 52 * 12) + elapsed(x % 52, 7 * _DAY),  # 52 to every year
    r"%-?tm": _months,
    r"%-?tq": lambda x: _months(3 * x),
    r"%-?th": lambda x: _months(6 * x),
}
_SAS: Meanings = {
    r"DATETIME|DATEAMPM|DT[DMWY]|MDYAMPM|NLDATM|EURDFDT|(B|E|IS)8601(D[NTXZ]|LX)": (
        lambda x: elapsed(x, 1, _START)
    ),
    r"TOD|TIMEAMPM": _clock,
    r"TIME|HHMM|HOUR|MMSS|NLTIM|(B|E|IS)8601(T[MXZ]|LZ)": lambda x: elapsed(x, 1),
    r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DOWNAME|JULDAY|JULIAN|MONNAME|"
    r"MONTH|MONYY|QTRR?|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|(NLDATE|EURDF)[A-Z]*|"
    r"(B|E|IS)8601DA)[\d.]*$": lambda x: elapsed(x, _DAY, _START),
}
MEANINGS = {"SPSS": _SPSS, "Stata": _STATA, "SAS": _SAS}
_ZERO_PADDED = re.compile(r"[NZ](\d+)(?:\.0?)?|%0(\d+)\.0f")


def read_statistical(reader: str, meanings: Meanings, pyreadstat: Any, data: bytes) -> Reading:
    """pyreadstat itself makes user-defined missing values missing."""
    read = getattr(pyreadstat, reader)
    about = read(io.BytesIO(data), metadataonly=True)[1]
    check_extent(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(data), disable_datetime_conversion=True)
    variables = []
    for name, column in frame.items():
        values = column.to_numpy()
        labels = about.variable_value_labels.get(name, {})
        if about.readstat_variable_types[name] != "string":
            values = values.astype(np.float64) if values.dtype == object else values
            display = about.original_variable_types[name] or ""
            if form := next((form for form in meanings if re.match(form, display)), None):
                values, labels = meanings[form](values.astype(np.float64)), {}
            elif (padded := _ZERO_PADDED.fullmatch(display)) and not labels:
                values = _padded(values, int(padded[1] or padded[2]))
        title = about.column_names_to_labels.get(name) or ""
        variables.append(Variable(name, stored(values), title, labels))
    return variables, []


def _padded(values: NDArray[Any], width: int) -> NDArray[Any]:
    """As the program shows them, so that 0311 is a code here as it is in text."""
    return np.array([f"{value:0{width}.15g}" if value == value else "" for value in values], object)
