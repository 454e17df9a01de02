"""The fixed table of functions that a formula may call, and how a call's arguments match."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import Column
from shortlist.design import bases, choices, codings
from shortlist.design.calls import Call
from shortlist.design.nodes import Node
from shortlist.design.syntax import Misread

MORE = "…"  # among a function's values: any number of them


@dataclass(frozen=True)
class Function:
    """Arguments have R's names, in R's order."""

    compute: Callable[[Call], Column] | None  # None for one that a kind of model takes apart
    options: tuple[str, ...] = ()  # arguments that are constants
    values: tuple[str, ...] = ("x",)  # arguments that are read row by row
    required: int = 1  # of the values and then the options
    takes_labels: bool = False  # whether a column given to it is read as labels, whatever it holds
    learns: bool = False  # whether a row's value can depend on other rows
    settles: bool = False  # whether what it learns holds in every resample too
    missing: Callable[[Call], Flags] | None = None  # unless it is missing wherever a value is


def _each(transform: Callable[[Floats], Floats]) -> Function:
    return Function(lambda call: transform(call.numbers()))


def _log(call: Call) -> Floats:
    base = np.log(call.option_numbers("base")[0]) if "base" in call.given else 1.0
    return np.log(call.numbers()) / base


def _lumping(*rules: str) -> Function:
    options, required = (*rules, "other_level"), 1 + (len(rules) == 1)
    return Function(
        codings.lump, options, required=required, takes_labels=True, learns=True, settles=True
    )


def _extreme(compute: Callable[[Call], Floats]) -> Function:
    return Function(compute, ("na.rm",), ("x", MORE), missing=choices.missing_from_extreme)


FUNCTIONS = {
    "I": Function(lambda call: call.scope.value(call.given["x"])),
    "log": Function(_log, ("base",)),
    "log2": _each(np.log2),
    "log10": _each(np.log10),
    "log1p": _each(np.log1p),
    "exp": _each(np.exp),
    "sqrt": _each(np.sqrt),
    "abs": _each(np.abs),
    "sin": _each(np.sin),
    "cos": _each(np.cos),
    "asin": _each(np.arcsin),
    "logit": _each(lambda share: np.log(share / (1 - share))),
    "pmin": _extreme(choices.pmin),
    "pmax": _extreme(choices.pmax),
    "ifelse": Function(
        choices.ifelse, (), ("test", "yes", "no"), required=3, missing=choices.missing_from_ifelse
    ),
    "is.na": Function(choices.is_na, missing=choices.never_missing),
    "poly": Function(bases.poly, ("degree", "raw"), learns=True),
    "ns": Function(bases.ns, ("df", "knots", "Boundary.knots"), learns=True),
    "scale": Function(bases.scale, ("center", "scale"), learns=True),
    "factor": Function(codings.factor, ("levels", "labels", "ordered"), takes_labels=True),
    "ordered": Function(codings.ordered, ("levels", "labels"), takes_labels=True),
    "as.factor": Function(codings.factor, takes_labels=True),
    "relevel": Function(codings.relevel, ("ref",), required=2, takes_labels=True),
    "as.numeric": Function(codings.as_numeric, settles=True),
    "cut": Function(
        codings.cut,
        ("breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result"),
        required=2,
        learns=True,
        settles=True,
    ),
    "fct_lump": _lumping("n", "prop"),
    "fct_lump_min": _lumping("min"),
    "fct_lump_n": _lumping("n"),
    "fct_lump_prop": _lumping("prop"),
    "offset": _each(np.positive),
    "cbind": Function(None, values=("successes", "failures"), required=2),
    "Surv": Function(None, values=("time", "time2", "event")),
    "strata": Function(None, values=("x", MORE), takes_labels=True),
}
RESPONSES = ("cbind", "Surv")


def function_of(node: Node) -> Function | None:
    return FUNCTIONS.get(node.value) if node.kind == "call" else None


def arguments(call: Node) -> dict[str, Node]:
    """A call's arguments by name, matched as R matches them."""
    function = FUNCTIONS[call.value]
    allowed = (*function.values, *function.options)
    usage = f"Write {call.value}({', '.join(allowed)})."
    given: dict[str, Node] = {}
    for part in call.parts:
        if part.kind == "keyword":
            if part.value not in allowed or part.value in given:
                raise Misread(f'{call.value} cannot take "{part.value}" here. {usage}', part.span)
            given[part.value] = part.parts[0]
    unnamed = [part for part in call.parts if part.kind != "keyword"]
    free = [name for name in allowed if name not in given]
    if MORE in free:
        free[free.index(MORE) :] = (f"{MORE}{place}" for place in range(len(unnamed)))
    if len(unnamed) > len(free):
        raise Misread(f"{call.value} has too many arguments. {usage}", unnamed[len(free)].span)
    given.update(zip(free, unnamed, strict=False))
    if set(allowed[: function.required]) - given.keys():
        raise Misread(f"{call.value} lacks an argument. {usage}", call.span)
    return given


def survival_arguments(call: Node) -> tuple[Node | None, Node, Node]:
    """The start, the stop and the status of `Surv(time, status)` or `Surv(start, stop, status)`."""
    given = arguments(call)
    if len(given) == 1:
        raise Misread("Write Surv(time, status), or Surv(start, stop, status).", call.span)
    *start, stop, status = (given[name] for name in FUNCTIONS["Surv"].values if name in given)
    return start[0] if start else None, stop, status


def operands(node: Node) -> list[Node]:
    """The parts of a node that are read row by row, which leaves out its constant ones."""
    if function := function_of(node):
        return [part for name, part in arguments(node).items() if name not in function.options]
    return list(node.parts[:1] if node.operators == ("%in%",) else node.parts)
