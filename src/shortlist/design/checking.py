"""From a parsed expression to one that can be computed, or a refusal that points into it."""

from collections.abc import Sequence
from dataclasses import replace

from shortlist.design.constants import NAMED, constants
from shortlist.design.functions import (
    FUNCTIONS,
    RESPONSES,
    function_of,
    operands,
    survival_arguments,
)
from shortlist.design.nodes import Node, quoted
from shortlist.design.syntax import Misread
from shortlist.errors import listing

OTHERWISE = {
    "cluster": 'Leave it out of the formula, and give the option cluster="{}".',
    "as.character": "Write factor({0}) for labels, or as.numeric({0}) for the numbers they spell.",
    "frailty": 'There are no frailties. The option cluster="{}" allows for groups.',
}
OTHER_DIALECTS = {
    "C": "factor",
    "as.ordered": "ordered",
    "as.integer": "as.numeric",
    "ln": "log",
    "surv": "Surv",
    "bs": "ns",
    "s": "ns",
    "qlogis": "logit",
    "arcsin": "asin",
    "if_else": "ifelse",
    "where": "ifelse",
    "min": "pmin",
    "max": "pmax",
    "isna": "is.na",
    "lump": "fct_lump_min",
}


def checked_response(response: Node, columns: Sequence[str]) -> Node:
    if response.kind == "chain" and response.operators[0] == "+":
        message = f"A formula has one response. For a sum, write I({response.label})."
        raise Misread(message, response.span)
    if response.kind == "name":
        return response
    if response.calls("Surv"):
        survival_arguments(response)
    check = _checked_parts if response.calls(*RESPONSES) else checked_value
    if not (checked := check(response, columns)).names():
        raise Misread("The response must name a column.", response.span)
    return checked


def checked_terms(right: Node, columns: Sequence[str]) -> Node:
    if right.operators == ("%in%",) and _is_list(right.parts[1].bare()):
        raise Misread(f"As a term, write I({right.label}).", right.span)
    if right.kind != "call":
        parts = tuple(checked_terms(part, columns) for part in right.parts)
        return replace(right, parts=parts) if parts else right
    check = _checked_parts if right.calls("offset", "strata") else checked_value
    if not (checked := check(right, columns)).names():
        raise Misread(f"{right.label} names no column.", right.span)
    return checked


def checked_value(node: Node, columns: Sequence[str]) -> Node:
    """With `pi` and its like marked as constants, unless a column has exactly that name."""
    if node.kind == "name" and node.value in NAMED and node.value not in columns:
        return replace(node, kind="constant")
    if node.kind == "dot":
        raise Misread('"." stands for all other columns only among the terms.', node.span)
    if ":" in node.operators or node.operators.count("%in%") > 1:
        raise Misread("An interaction cannot stand inside a function. Multiply with *.", node.span)
    if "||" in node.operators:
        raise Misread('For "or", write | in place of ||.', node.span)
    if node.calls("c", "seq"):
        raise Misread("A list cannot stand here. To test against one, write %in%.", node.span)
    if node.kind == "call" and not function_of(node):
        span = (node.span[0], node.span[0] + len(node.value))
        raise Misread(f'Unknown function "{node.value}". {_way_out(node, columns)}', span)
    if node.calls("offset", "strata", *RESPONSES):
        where = "the whole response" if node.value in RESPONSES else "a term of its own"
        raise Misread(f"{node.value}(…) can only be {where}.", node.span)
    return _checked_parts(node, columns)


def _checked_parts(node: Node, columns: Sequence[str]) -> Node:
    by_row = set(operands(node))

    def checked(part: Node) -> Node:
        if part.kind == "keyword":
            return replace(part, parts=(checked(part.parts[0]),))
        if part in by_row:
            return checked_value(part, columns)
        constants(part)
        return _as_constant(part)

    return replace(node, parts=tuple(map(checked, node.parts)))


def _as_constant(node: Node) -> Node:
    kind = "constant" if node.kind == "name" else node.kind
    return replace(node, kind=kind, parts=tuple(map(_as_constant, node.parts)))


def _is_list(node: Node) -> bool:
    is_range = node.operators == (":",) and node.parts[1].kind == "number"
    return node.calls("c", "seq") or node.kind == "text" or is_range


def _way_out(call: Node, columns: Sequence[str]) -> str:
    def squeezed(text: str) -> str:
        return "".join(text.split()).casefold()

    for column in columns:
        if squeezed(column) == squeezed(call.label):
            return f"For the column of that name, write {quoted(column)}."
    if call.value in OTHERWISE and call.names():
        return OTHERWISE[call.value].format(call.names()[0])
    plain = call.value.removeprefix("np.")
    if (meant := OTHER_DIALECTS.get(plain, plain.lower())) in FUNCTIONS:
        return f'Did you mean "{meant}"?'
    return f"A formula can use {listing(FUNCTIONS, most=len(FUNCTIONS))}."
