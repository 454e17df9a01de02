"""Numbers that measure nothing: identifiers, labels, and codes for "unknown"."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.data.cells import Cell, text_of
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import numeral
from shortlist.data.options import spelled

_LONG = [
    float(digits)
    for length in range(1, 9)
    for digits in (*(f"{'9' * length}{last}" for last in "6789"), *(d * (length + 1) for d in "78"))
] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_USUAL = [7, 8, 9, *range(-9, 0), -66, -666, *_LONG, *(-code for code in _LONG)]
_CODES = frozenset(_USUAL) | {float(np.float32(code)) for code in _USUAL if code % 1}

_UNIT = (
    "subj(?:ect)?|patient|participant|respondent|person|individual|student|customer|user|"
    "household|animal|specimen|sample|case|record|row|obs(?:ervation)?|serial|plot|site"
)
_ID_NAME = re.compile(
    rf"(?:.* )?(?:id|[egpu]id|[gu]uid|identifier|code)(?: .*)?|(?:{_UNIT}|study) ?(?:id|no|nr|"
    rf"num|number|names?)|{_UNIT}|seqn|hhid|mrn|id(?:no|num)|index|unnamed 0|usubjid"
)
PADDED = re.compile(r"\s*0[0-9]+\s*")
_TRAILING_ZEROS = re.compile(r"\d+[.,]\d*[1-9]0+")


def has_long_ids(values: Sequence[Cell]) -> bool:
    texts = (value.strip() for value in values if isinstance(value, str))
    is_whole = all(text.isdecimal() or is_number_mark(text) for text in texts)
    return is_whole and any(isinstance(v, str) and len(v.strip()) > 15 for v in values)


def twins(values: Sequence[Cell]) -> tuple[str, str] | None:
    """Two cells that are one number but may be two labels: 1.1 and 1.10, or 7 and 007."""
    texts = dict.fromkeys(map(text_of, values))
    seen: dict[str, str] = {}
    for text in texts:
        if PADDED.fullmatch(text):
            short = text.lstrip("0") or "0"
        elif _TRAILING_ZEROS.fullmatch(text):
            short = text.rstrip("0")
        else:
            continue
        if (other := short if short in texts else seen.setdefault(short, text)) != text:
            return other, text
    return None


def are_codes(values: Sequence[Cell]) -> bool:
    """Whether numerals would lose something as numbers: 007, 1.10 beside 1.1, or 16 digits."""
    is_padded = any(PADDED.fullmatch(text_of(value)) for value in values)
    return is_padded or has_long_ids(values) or bool(twins(values))


def pass_for_numbers(levels: Sequence[str]) -> bool:
    """Whether a new table with only some of them could be read as numbers of another spelling."""
    respelled = ((found := numeral(level)) and text_of(found.point) != level for level in levels)
    return are_codes(levels) or any(respelled)


def are_padded(values: Sequence[Cell]) -> bool:
    """Whether zeros lead by design, and not by one slip: all have one width, or most have them."""
    texts = [text_of(value) for value in values]
    if not all(map(str.isdecimal, texts)):
        return False
    padded = sum(bool(PADDED.fullmatch(text)) for text in texts)
    return padded > 0 and (len(set(map(len, texts))) == 1 or 2 * padded > len(texts))


def names_an_id(name: str) -> bool:
    """Whole words count, so patientID and plot_no do, but lipid does not."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_ID_NAME.fullmatch(" ".join(words).lower()))


def recurring_codes(values: Floats) -> list[float]:
    return [code for codes, recur in _far_codes(values) if recur for code in codes]


def code_notes(name: str, values: Floats) -> list[str]:
    """Points out a value such as -999. A lone digit among small numbers is most often true."""
    return [
        f"{code:.10g} lies far from the other values and may be a code for a missing value. It was "
        f"kept as a number. If it is a code, read the file with {as_missing(name, [code])}."
        for codes, recur in _far_codes(values)
        for code in codes
        if recur or not -9 < code < 10
    ]


def as_missing(name: str, codes: Iterable[float]) -> str:
    """The option for this column alone, since 9 or 99 may be a true value in another."""
    return spelled("missing", [f"{name}={code:.10g}" for code in codes])


def ends_in_a_code(values: Floats) -> bool:
    """Whether the least or the greatest is a usual code. In most columns neither is."""
    return len(values) > 0 and (
        float(np.fmin.reduce(values)) in _CODES or float(np.fmax.reduce(values)) in _CODES
    )


def _far_codes(values: Floats) -> Iterator[tuple[Floats, bool]]:
    """The usual codes that lie far below and far above the rest, and whether they recur."""
    if not ends_in_a_code(values):
        return
    distinct = np.sort(pd.unique(values[np.isfinite(values)]))
    others = np.flatnonzero(~np.isin(distinct, list(_CODES)))
    if not len(others):
        return
    first, last = others[0], others[-1] + 1
    sides = (
        [(distinct[:cut], distinct[cut:last]) for cut in range(first, 0, -1)],
        [(distinct[cut:], distinct[first:cut]) for cut in range(last, len(distinct))],
    )
    for cuts in sides:
        for codes, rest in cuts:
            recur = _recur(codes, rest, int(np.isin(values, codes).sum()))
            if recur is not None:
                yield codes.round(2), recur
                break


def _recur(codes: Floats, rest: Floats, rows: int) -> bool | None:
    """Whether codes fill too many rows to be the tail of the rest. None if they are not far."""
    span = rest[-1] - rest[0]
    gap = max(rest[0] - codes[-1], codes[0] - rest[-1])
    if not span:
        return False if gap > 10 else None
    if codes[0] <= -9 and codes[-1] < 0 <= rest[0] and (len(rest) > 2 or gap > span):
        if _lead_up_to(codes, rest[0]):
            return None
        # Near enough to be the rest's tail, a few negatives are codes only if they pile up.
        return rows >= 2 * len(codes) if codes[0] == -9 and gap < span / 4 else rows > 1
    is_scale = rest[0] in (0, 1) and np.array_equal(rest, rest[0] + np.arange(len(rest)))
    if 0 < codes[0] < 10 and not (is_scale and 9 in codes):  # doses of 1, 3 and 9, or weeks
        return None
    steps = gap / np.median(np.diff(rest))
    if steps < 3 or gap < span / 2:
        return None
    # In a tail that falls off, a value skips that many steps with a chance of 1/steps at most.
    is_no_chance = rows * np.log10(steps) >= 3
    if rows > 1 and (gap > 4 * span or is_no_chance):
        return True
    return False if gap > span else None


def _lead_up_to(negatives: Floats, least: float) -> bool:
    """Whether they go on from the rest, as differences and temperatures do. Codes leave a hole."""
    near = negatives[negatives >= -6]
    return len(near) > 2 and bool(np.diff([*near, least]).max() <= 3)
