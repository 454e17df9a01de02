"""The fixed list of functions that a formula may call, and the arguments of each."""

from collections.abc import Sequence

from shortlist.design.nodes import Node, quoted
from shortlist.design.syntax import Misread
from shortlist.errors import listing

# By function: its arguments as R names them. All but the first are constants.
ARGUMENTS = {
    "I": ("x",),
    "log": ("x", "base"),
    "log2": ("x",),
    "log10": ("x",),
    "log1p": ("x",),
    "exp": ("x",),
    "sqrt": ("x",),
    "abs": ("x",),
    "poly": ("x", "degree", "raw"),
    "ns": ("x", "df", "knots", "Boundary.knots"),
    "scale": ("x", "center", "scale"),
    "factor": ("x", "levels"),
    "relevel": ("x", "ref"),
    "offset": ("x",),
    "cbind": ("successes", "failures"),
}
REQUIRED = {"cbind": 2, "relevel": 2}
OTHER_DIALECTS = {"C": "factor", "as.factor": "factor", "ln": "log", "bs": "ns", "s": "ns"}


def arguments(call: Node) -> dict[str, Node]:
    """A call's arguments by name, matched as R matches them."""
    allowed = ARGUMENTS[call.value]
    usage = f"Write {call.value}({', '.join(allowed)})."
    given: dict[str, Node] = {}
    for part in call.parts:
        if part.kind == "keyword":
            if part.value not in allowed or part.value in given:
                raise Misread(f'{call.value} cannot take "{part.value}" here. {usage}', part.span)
            given[part.value] = part.parts[0]
    unnamed = [part for part in call.parts if part.kind != "keyword"]
    free = [name for name in allowed if name not in given]
    if len(unnamed) > len(free):
        raise Misread(f"{call.value} has too many arguments. {usage}", unnamed[len(free)].span)
    given.update(zip(free, unnamed, strict=False))
    if any(name not in given for name in allowed[: REQUIRED.get(call.value, 1)]):
        raise Misread(f"{call.value} lacks an argument. {usage}", call.span)
    return given


def constants(node: Node) -> list[float | str]:
    """The values of a literal, or of a list of them in `c(…)`."""
    node = node.bare()
    if node.calls("c") and node.parts:
        return [value for part in node.parts for value in constants(part)]
    if node.kind == "text":
        return [node.value]
    if node.kind == "number":
        return [float(node.value)]
    if node.kind == "prefix" and node.value == "-" and node.parts[0].kind == "number":
        return [-float(node.parts[0].value)]
    message = 'Expected a constant here: a number, "text" in quotes, TRUE, FALSE or c(…).'
    raise Misread(message, node.span)


def check_response(response: Node) -> None:
    if response.kind == "chain" and response.operators[0] == "+":
        message = f"A formula has one response. For a sum, write I({response.label})."
        raise Misread(message, response.span)
    for part in arguments(response).values() if response.calls("cbind") else [response]:
        _check_value(part, ())
    if not response.names():
        raise Misread("The response must name a column.", response.span)


def check_terms(right: Node, columns: Sequence[str]) -> None:
    if right.kind != "call":
        for part in right.parts:
            check_terms(part, columns)
        return
    _check_value(arguments(right)["x"] if right.calls("offset") else right, columns)
    if not right.names():
        raise Misread(f"{right.label} names no column.", right.span)


def _check_value(node: Node, columns: Sequence[str]) -> None:
    if node.kind == "dot":
        raise Misread('"." stands for all other columns only among the terms.', node.span)
    if {":", "%in%"} & set(node.operators):
        raise Misread("An interaction cannot stand inside a function. Multiply with *.", node.span)
    if node.kind != "call":
        for part in node.parts:
            _check_value(part, columns)
        return
    if node.value not in ARGUMENTS:
        span = (node.span[0], node.span[0] + len(node.value))
        raise Misread(f'Unknown function "{node.value}". {_way_out(node, columns)}', span)
    if node.calls("offset", "cbind"):
        where = "the whole response" if node.value == "cbind" else "a term of its own"
        raise Misread(f"{node.value}(…) can only be {where}.", node.span)
    for name, part in arguments(node).items():
        if name == "x":
            _check_value(part, columns)
        else:
            constants(part)


def _way_out(call: Node, columns: Sequence[str]) -> str:
    def squeezed(text: str) -> str:
        return "".join(text.split()).casefold()

    for column in columns:
        if squeezed(column) == squeezed(call.label):
            return f"For the column of that name, write {quoted(column)}."
    meant = OTHER_DIALECTS.get(call.value, call.value.removeprefix("np.").lower())
    if meant in ARGUMENTS:
        return f'Did you mean "{meant}"?'
    return f"A formula can use {listing(ARGUMENTS, most=len(ARGUMENTS))}."
