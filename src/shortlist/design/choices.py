"""Functions that choose between values, and so can have one where a column is missing."""

from functools import reduce

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import MISSING, Column, Labels, as_labels, is_missing
from shortlist.data.levels import alphabetical
from shortlist.design.calls import Call
from shortlist.design.levels import (
    as_numbers,
    holds_words,
    is_alphabetical,
    is_logical,
    logical,
    relabelled,
)


def is_na(call: Call) -> Labels:
    return logical(is_missing(call.scope.only(False).column(call.given["x"], call.node)))


def never_missing(call: Call) -> Flags:
    return np.zeros(len(call.scope.data), bool)


def ifelse(call: Call) -> Column:
    test = call.numbers("test")
    unknown, chosen = np.isnan(test), test != 0
    yes = call.scope.only(chosen & ~unknown).column(call.given["yes"], call.node)
    no = call.scope.only(~chosen).column(call.given["no"], call.node)
    if holds_words(yes) or holds_words(no):
        yes, no = as_labels(yes), as_labels(no)
        levels = [*yes.levels, *no.levels]
        if is_alphabetical(yes.levels) and is_alphabetical(no.levels):
            levels.sort(key=alphabetical)
        elif len(no.levels) > len(yes.levels):  # a column's chosen order leads a lone new label
            levels = [*no.levels, *yes.levels]
        yes, no = relabelled(yes, yes.levels, levels), relabelled(no, no.levels, levels)
        return Labels(np.select([unknown, chosen], [MISSING, yes.codes], no.codes), yes.levels)
    numbers = np.select([unknown, chosen], [np.nan, as_numbers(yes)], as_numbers(no))
    sides = ((yes, call.given["yes"]), (no, call.given["no"]))
    if all(is_logical(value) or node.label == "NA" for value, node in sides):
        return logical(numbers == 1, np.isnan(numbers))
    return numbers


def missing_from_ifelse(call: Call) -> Flags:
    test, yes, no = (call.scope.missing(call.given[name]) for name in ("test", "yes", "no"))
    if (chosen := call.scope.foreseen(call.given["test"])) is None:
        return test | yes | no
    return test | np.where(chosen != 0, yes, no)


def pmin(call: Call) -> Floats:
    return reduce(np.fmin if call.flag("na.rm", False) else np.minimum, _operands(call))


def pmax(call: Call) -> Floats:
    return reduce(np.fmax if call.flag("na.rm", False) else np.maximum, _operands(call))


def missing_from_extreme(call: Call) -> Flags:
    gaps = (call.scope.missing(node) for name, node in call.given.items() if name != "na.rm")
    return reduce(np.logical_and if call.flag("na.rm", False) else np.logical_or, gaps)


def _operands(call: Call) -> list[Floats]:
    unchecked = call.scope.only(False)  # pmax(log(x), -5) is finite where log(x) is not
    nodes = (node for name, node in call.given.items() if name != "na.rm")
    return [unchecked.numbers(node, call.node) for node in nodes]
