"""Functions that make or number levels: `factor`, `cut`, the lumping of rare ones, `as.numeric`.

What they learn decides which columns a design has. So, like a factor's levels, it is settled once
on all the training rows, and holds in every resample and for new rows.
"""

import math
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.columns import MISSING, Column, Labels, is_missing
from shortlist.design.calls import Call
from shortlist.design.constants import spelled
from shortlist.design.levels import as_numbers, check_level, holds_words, recoded, relabelled
from shortlist.design.nodes import Coding
from shortlist.errors import ShortlistError, listing

MOST_DIGITS = 17


@dataclass(frozen=True)
class Cuts(Coding):
    breaks: tuple[float, ...]
    labels: tuple[str, ...]  # of the intervals between them
    right: bool  # whether an interval includes its right end, rather than its left
    closed: bool  # whether the outermost breaks both count as inside
    endless: bool  # whether the outer intervals also take what lies beyond them

    def __call__(self, x: Floats) -> Labels:
        codes = np.searchsorted(self.breaks, x, "left" if self.right else "right") - 1
        nearest = np.clip(codes, 0, len(self.labels) - 1)
        inside = (codes == nearest) | self.endless | np.isin(x, self.breaks) & self.closed
        intervals = Labels(np.where(inside & ~np.isnan(x), nearest, MISSING), self.labels)
        return relabelled(intervals, self.labels, self.labels)


@dataclass(frozen=True)
class Lumps(Coding):
    kept: tuple[str, ...]
    other: str | None  # the level for all the rest, unless no training row fell in it

    def __call__(self, labels: Labels) -> Labels:
        places = recoded(_each_level(labels), self.kept)
        names = [
            (self.other or level) if place == MISSING else self.kept[place]
            for level, place in zip(labels.levels, places, strict=True)
        ]
        return relabelled(labels, names, [*self.kept, *names])


@dataclass(frozen=True)
class Scores(Coding):
    levels: tuple[str, ...]
    numbers: tuple[float, ...]
    numerals: bool  # whether any other label may stand for the number that it spells

    @classmethod
    def by_place(cls, levels: tuple[str, ...]) -> "Scores":
        return cls(levels, tuple(map(float, range(1, len(levels) + 1))), numerals=False)

    def __call__(self, labels: Labels) -> Floats:
        places = recoded(_each_level(labels), self.levels)
        numbers = [
            self.numbers[place] if place != MISSING else numeral(level) if self.numerals else np.nan
            for level, place in zip(labels.levels, places, strict=True)
        ]
        return np.array([*numbers, np.nan])[labels.codes]


def numeral(level: str) -> float:
    """The number that a label spells, or NaN."""
    try:
        return float(level) if level.lstrip("+-").replace(".", "", 1).isdecimal() else math.nan
    except ValueError:
        return math.nan


def _each_level(labels: Labels) -> Labels:
    return Labels(np.arange(len(labels.levels)), labels.levels)


def factor(call: Call) -> Labels:
    """To list the levels is to order them, as an ordinal response needs."""
    labels = _with_listed_levels(call)
    return replace(labels, ordered=call.flag("ordered", labels.ordered or "levels" in call.given))


def ordered(call: Call) -> Labels:
    return replace(_with_listed_levels(call), ordered=True)


def _with_listed_levels(call: Call) -> Labels:
    labels, listed = call.labels(), [spelled(value) for value in call.option("levels")]
    names = [spelled(value) for value in call.option("labels")]
    if names and len(names) != len(listed):
        raise call.refusal("give levels, and as many labels as levels")
    if not listed:
        return labels.without_unused()
    own = _own_spelling(listed, labels)
    if call.scope.whole:
        for level in (level for level in labels.without_unused().levels if level not in own):
            raise ShortlistError(f'{call.node.label} does not list the level "{level}". Add it.')
    shown = dict(zip(own, names or own, strict=True))
    renamed = [shown.get(level, level) for level in labels.levels]
    return relabelled(labels, renamed, [*shown.values(), *renamed])


def relevel(call: Call) -> Labels:
    labels, first = call.labels(), spelled(call.option("ref")[0])
    if call.scope.whole:
        check_level(first, labels.without_unused().levels, call.node)
    return relabelled(labels, labels.levels, [*_own_spelling([first], labels), *labels.levels])


def _own_spelling(names: list[str], labels: Labels) -> list[str]:
    places = recoded(Labels(np.arange(len(names)), tuple(names)), labels.levels)
    pairs = zip(names, places, strict=True)
    return [name if place == MISSING else labels.levels[place] for name, place in pairs]


def cut(call: Call) -> Column:
    x = call.numbers()
    cuts = call.learned(lambda: _learn_cuts(call, x))
    intervals = cuts(x)
    if (outside := is_missing(intervals) & ~np.isnan(x) & call.scope.needed).any():
        value = x[outside][0]
        way_out = "Add include.lowest = TRUE" if value in cuts.breaks else "Widen them, say to Inf"
        raise ShortlistError(
            f"{call.given['x'].label} is {value:g} in {call.scope.data.first(outside)}, which "
            f"is outside the breaks of {call.node.label}. {way_out}, or leave out such rows."
        )
    if call.option("labels") == ["FALSE"]:
        return Scores.by_place(intervals.levels)(intervals)
    return replace(intervals, ordered=call.flag("ordered_result", False))


def _learn_cuts(call: Call, x: Floats) -> Cuts:
    breaks = np.sort(call.option_numbers("breaks", infinite=True))
    right, closed = call.flag("right", True), call.flag("include.lowest", False)
    if endless := len(breaks) == 1:
        known = call.known(x)
        breaks = np.linspace(known.min(), known.max(), call.count("breaks", least=2) + 1)
        breaks[[0, -1]] += np.array([-1, 1]) * np.ptp(known) / 1000
    if not (breaks[1:] > breaks[:-1]).all():
        raise call.refusal("the values are all alike" if endless else "two breaks are the same")
    names = [spelled(value) for value in call.option("labels")]
    if names in ([], ["FALSE"]):
        digits = call.count("dig.lab", most=MOST_DIGITS) if "dig.lab" in call.given else 3
        names = _interval_names(breaks, right, closed, digits)
    if len(names) != len(breaks) - 1:
        raise call.refusal(f"there are {len(names):,} labels for {len(breaks) - 1:,} intervals")
    return Cuts(tuple(breaks.tolist()), tuple(names), right, closed, endless)


def _interval_names(breaks: Floats, right: bool, closed: bool, least_digits: int) -> list[str]:
    for digits in range(least_digits, MOST_DIGITS + 1):
        ends = [f"{end + 0.0:.{digits}g}".replace("inf", "Inf") for end in breaks]
        if len(set(ends)) == len(ends):
            break
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed:
        outer = 0 if right else -1
        names[outer] = f"[{names[outer][1:-1]}]"
    return names


def lump(call: Call) -> Labels:
    labels = call.labels()
    return call.learned(lambda: _learn_lumps(call, labels.without_unused()))(labels)


def _learn_lumps(call: Call, labels: Labels) -> Lumps:
    counts = np.bincount(labels.codes + 1, call.scope.data.counts, len(labels.levels) + 1)
    counts, total = counts[1:], counts.sum()
    rules = call.given.keys() & {"min", "n", "prop"}
    if len(rules) != 1:
        raise call.refusal("give either n or prop")
    if "min" in rules:
        kept = counts >= call.option_numbers("min")[0]
    elif "n" in rules:
        kept = counts >= np.sort(counts)[-call.count("n") :].min(initial=total)
    elif 0 <= (share := call.option_numbers("prop")[0]) < 1:
        kept = counts / total > share
    else:
        raise call.refusal("prop must be a share between 0 and 1")
    other = spelled((call.option("other_level") or ["Other"])[0])
    levels = tuple(level for level in compress(labels.levels, kept) if level != other)
    return Lumps(levels, other if len(levels) < len(labels.levels) else None)


def as_numeric(call: Call) -> Floats:
    operand = call.given["x"]
    value = call.scope.value(operand)
    made_here = operand.calls("factor", "as.factor", "ordered")  # so even FALSE counts as 1
    if not isinstance(value, Labels) or not (holds_words(value) or made_here or call.node.coding):
        return as_numbers(value)
    scores = call.learned(lambda: Scores.by_place(value.levels))
    numbers = scores(value)
    if (unseen := np.isnan(numbers) & ~is_missing(value) & call.scope.needed).any():
        raise ShortlistError(
            f'{call.node.label} has no number for "{value.levels[value.codes[unseen][0]]}" in '
            f"{call.scope.data.first(unseen)}. It knows {listing(scores.levels)}."
        )
    return numbers
