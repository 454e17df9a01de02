"""Which spellings are one level, and the order of levels."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from shortlist.data.cells import Cell, Cells, quoted, text_of
from shortlist.data.columns import MISSING, Labels
from shortlist.errors import listing

_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\u2060\ufeff"))
_SPACE_OR_STOP = re.compile(r"(?<!\d) | (?!\d)|(?<=[^\W\d]{2})\.$")
_ALLELE_PAIRS = re.compile(r"(?:([a-z]\d?)[/|]?\1[x×;,_-]?)+|(\w+)[/|]\2|(x[a-wz])(?:\3|y)")
_INITIALS = ({"m", "f", "u"}, {"y", "n"}, {"t", "f"}, {"l", "r"})

_AMOUNT = r"[$€£]?(-?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d+)?)(?:e[-+]\d+)?|-inf\b)"
_BELOW = r"[<≤]=?|under|below|(?:less|fewer|younger) than|up to|at most"
_ABOVE = r"[>≥]=?|over|above|(?:more|greater|older) than|at least"
_START = re.compile(rf"(?:({_BELOW})|({_ABOVE}))? ?{_AMOUNT}", re.IGNORECASE)
_INTERVAL = re.compile(r"^[(\[]([^,]+), ?([^,]+)[)\]]$")  # as R's cut() writes them
_OPEN_BELOW = re.compile(r"\b(?:or|and) (?:less|fewer|under|below|younger|lower)\b", re.IGNORECASE)
_RANGE_WORDS = re.compile(
    rf"^(?:{_BELOW}|{_ABOVE})|\+|(?<=.)(?:[-–—]| to )|{_OPEN_BELOW.pattern}|"
    r"\b(?:or|and) (?:more|over|above|older|up|higher)\b"
)

# Unicode's default collation, which R follows in an English locale.
_SIGNS = " _-–—,;:!?.'’\"()[]{}@*/\\&#%`^°+±<=>|~≤≥$£€"
_PRIMARY = {ord(sign): chr(rank) for rank, sign in enumerate(_SIGNS)} | str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "ı": "i"}
)
_ACCENTS = str.maketrans(
    "\u0301\u0300\u0306\u0302\u030c\u030a\u0308", "".join(map(chr, range(0x2F0, 0x2F7)))
)


def tidy(text: str) -> str:
    """Text as it is shown: composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def name_key(text: str) -> str:
    """What the spellings of one column's name share."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def level_key(text: str) -> str:
    """What the spellings of one level share: all but spaces, Unicode form, case and a full stop."""
    return _cased_key(text).casefold()


def _cased_key(text: str) -> str:
    return _SPACE_OR_STOP.sub("", unicodedata.normalize("NFKC", tidy(text)))


def alphabetical(level: str) -> tuple[str, str, str]:
    """Letters count first, then accents, and lower case comes before upper."""
    accented = unicodedata.normalize("NFKD", level.casefold())
    bare = "".join(sign for sign in accented if not unicodedata.combining(sign))
    return bare.translate(_PRIMARY), accented.translate(_ACCENTS), level.swapcase()


def numeric_order(level: str) -> tuple[float, int, tuple[str, str, str]]:
    """By the number that a level starts with: <5, 5, 5-10, 10+, and then words."""
    start = _START.match(_INTERVAL.sub(r"\1 to \2", level))
    if not start:
        return math.inf, 0, alphabetical(level)
    number = re.sub(r"(?<!\b0),(?=\d{3})", "", start[3]).replace(",", ".")
    side = -1 if start[1] or _OPEN_BELOW.search(level) else bool(start[2])
    return float(number), side, alphabetical(level)


def order_of(values: Iterable[Cell]) -> Callable[[str], Any]:
    """Ranges go by value, unless their units differ, and other labels by the alphabet."""
    texts = (_INTERVAL.sub(r"\1 to \2", text_of(value)).lower() for value in values)
    amounts = [text for text in texts if _START.match(text)]
    if not any(map(_RANGE_WORDS.search, amounts)):
        return alphabetical
    words = (re.findall(r"[^\W\d]+", _RANGE_WORDS.sub(" ", text)) for text in amounts)
    units = {frozenset(word.rstrip("s") for word in each if word != "inf") for each in words}
    return numeric_order if len(units - {frozenset()}) <= 1 else alphabetical


def read_labels(cells: Cells, order: Callable[[str], Any]) -> tuple[Labels, list[str]]:
    """The column's levels, each under its commonest spelling, and the merges that took."""
    written = [value if isinstance(value, str) else text_of(value) for value in cells.values]
    if len(set(map(level_key, written)) - {""}) == len(written) and written == [
        *map(tidy, written)
    ]:
        return in_order(cells, written, order), []
    rows: Counter[str] = Counter()
    for spelling, count in zip(written, cells.counts.tolist(), strict=True):
        rows[spelling] += count
    groups, kept_apart = _same_levels(rows)
    level_of: dict[str, str] = {}
    merges = []
    for spellings in groups:
        level = tidy(max(spellings, key=rows.__getitem__))
        level_of |= dict.fromkeys(spellings, level)
        merges += [f"{quoted(s)} as {quoted(level)}" for s in spellings if s != level]
    notes = [f"read {listing(merges, most=6)}."] if merges else []
    if kept_apart:
        apart = listing(map(quoted, kept_apart), most=6)
        notes.append(f"{apart} differ only in case, which seems to matter, so they stay apart.")
    return in_order(cells, [level_of[spelling] for spelling in written], order), notes


def in_order(cells: Cells, level_of_value: list[str], order: Callable[[str], Any]) -> Labels:
    levels = sorted(set(level_of_value) - {""}, key=order)
    place = {level: code for code, level in enumerate(levels)}
    recode = np.array([place.get(level, MISSING) for level in level_of_value], np.int64)
    return Labels(cells.spread(recode, MISSING), tuple(levels))


def _same_levels(rows: Counter[str]) -> tuple[list[list[str]], list[str]]:
    """The spellings of each level, and the levels that only their case tells apart."""
    families: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for spelling in rows:
        cased = _cased_key(spelling)
        families[cased.casefold()].setdefault(cased, []).append(spelling)
    all_genotypes = all(_ALLELE_PAIRS.fullmatch(key) for key in families)
    are_initials = len(families) > 1 and any(families.keys() <= known for known in _INITIALS)
    counts = {
        key: {cased: sum(rows[s] for s in spellings) for cased, spellings in cases.items()}
        for key, cases in families.items()
        if len(cases) > 1 and not are_initials
    }
    matters = {key: _case_matters(key, each, all_genotypes) for key, each in counts.items()}
    has_slips = not all(matters[key] for key in matters if len(key) == 1)  # then all letters do
    groups: list[list[str]] = []
    kept_apart: list[str] = []
    for key, cases in families.items():
        if matters.get(key) and not (len(key) == 1 and has_slips):
            groups += cases.values()
            kept_apart += cases
        else:
            groups.append([spelling for spellings in cases.values() for spelling in spellings])
    return groups, kept_apart


def _case_matters(key: str, counts: dict[str, int], all_genotypes: bool) -> bool:
    mixed = [cased for cased in counts if not cased.isupper() and not cased.islower()]
    if _ALLELE_PAIRS.fullmatch(key):  # AA, Aa and aa
        return all_genotypes or bool(mixed)
    if len(key) == 1:  # the alleles A and a are both common, where a slip is rare
        return min(counts.values()) >= max(2, sum(counts.values()) / 4)
    # Nobody slips into aB or mM, as they do into Ab, AB and ab.
    return len(key) <= 4 and key.isalpha() and any(cased[0].islower() for cased in mixed)
