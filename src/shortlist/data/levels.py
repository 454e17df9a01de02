"""Which spellings are one level, and the order of levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from shortlist.data.cells import Cells, quoted, text_of
from shortlist.data.columns import MISSING, Labels
from shortlist.errors import listing

_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\u2060\ufeff"))
_SPACE_OR_STOP = re.compile(r"(?<!\d) | (?!\d)|(?<=[^\W\d]{2})\.$")
_ALLELE_PAIRS = re.compile(r"(?:([a-z]\d?)[/|]?\1[x×;,_-]?)+|(\w+)[/|]\2|(x[a-wz])(?:\3|y)")
_INITIALS = ({"m", "f", "u"}, {"y", "n"}, {"t", "f"}, {"l", "r"})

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


def read_labels(cells: Cells, order: Callable[[str], Any]) -> tuple[Labels, list[str]]:
    """The column's levels, each under its commonest spelling, and the merges that took."""
    written = [value if isinstance(value, str) else text_of(value) for value in cells.values]
    if len(set(map(level_key, written)) - {""}) == len(written) and written == [
        *map(tidy, written)
    ]:
        return _in_order(cells, written, order), []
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
    return _in_order(cells, [level_of[spelling] for spelling in written], order), notes


def _in_order(cells: Cells, level_of_value: list[str], order: Callable[[str], Any]) -> Labels:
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
