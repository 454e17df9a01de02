"""R's formula grammar. A formula is parsed, and never evaluated as Python."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from shortlist import limits
from shortlist.design.nodes import Kind, Node
from shortlist.errors import ShortlistError

GRAMMAR = r"""
formula: [either] "~" either
condition: either
?either: both (OR both)*
?both: negation (AND negation)*
?negation: comparison | NOT negation -> prefix
?comparison: sum (COMPARE sum)?
?sum: product (SIGN product)*
?product: nest (TIMES nest)*
?nest: interaction (IN interaction)*
?interaction: signed (COLON signed)*
?signed: power | SIGN signed -> prefix
?power: atom (POWER signed)?
?atom: NAME -> name
     | BACKTICKED -> backticked
     | NUMBER -> number
     | TEXT -> text
     | OPEN either CLOSE -> group
     | NAME OPEN (argument ("," argument)*)? CLOSE -> call
?argument: either | NAME "=" either -> keyword

OR: /\|\|?/
AND: "&"
NOT: /!(?!=)/
COMPARE: /[<>]=?|[=!]=/
SIGN: "+" | "-"
TIMES: /\*(?!\*)|\//
IN: "%in%"
COLON: ":"
POWER: "^" | "**"
OPEN: "("
CLOSE: ")"
NAME: /(?:[^\W\d]|\.(?![0-9]))[\w.]*/
BACKTICKED: /`(?:[^`\\]|\\.)+`/s
NUMBER: /(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?/
TEXT: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""

EXAMPLE = 'A formula reads like "y ~ x + z".'
CONDITION_EXAMPLE = """A condition reads like "age >= 18 & site != 'B'"."""
OTHER_OPERATORS = {"=": "==", "and": "&", "or": "|", "in": "%in% c(…)"}
BACKTICK_HINT = "Put a name that holds spaces or signs in backticks: `wing (mm)`."
SHOWN_AROUND = 40  # characters on each side of the token that an error points at


class Misread(Exception):
    """A fault at one place in a formula. Whoever holds the text turns it into a refusal."""

    def __init__(self, message: str, span: tuple[int, int]) -> None:
        super().__init__(message)
        self.span = span

    def pointing_into(self, text: str) -> ShortlistError:
        start, end = self.span[0], min(self.span[1], self.span[0] + SHOWN_AROUND)
        first = max(0, start - SHOWN_AROUND)
        before = "…" * (first > 0) + text[first:start]
        last = max(end, start + SHOWN_AROUND)
        line = re.sub(r"\s", " ", before + text[start:last]) + "…" * (last < len(text))
        carets = " " * len(before) + "^" * max(1, end - start)
        return ShortlistError(f"{self}\n    {line}\n    {carets}")


def _span(first: Any, last: Any) -> tuple[int, int]:
    return (
        first.span[0] if isinstance(first, Node) else first.start_pos,
        last.span[1] if isinstance(last, Node) else last.end_pos,
    )


def _node(kind: Kind, value: str, *items: Node | Token) -> Node:
    parts = tuple(item for item in items if isinstance(item, Node))
    span = _span(items[0], items[-1])
    depth = 1 + max((part.depth for part in parts), default=0)
    if depth > limits.FORMULA_NESTING:
        message = f"The formula nests deeper than the limit of {limits.FORMULA_NESTING} levels."
        raise Misread(f"{message} Write it with fewer parentheses.", span)
    signs = tuple(str(sign).replace("**", "^") for sign in items[1::2]) if kind == "chain" else ()
    return Node(kind, str(value), parts, signs, span, depth)


@v_args(inline=True)
class _Build(Transformer[Token, Any]):
    def formula(self, left: Node | None, right: Node) -> tuple[Node | None, Node]:
        return left, right

    def condition(self, node: Node) -> Node:
        return node

    def name(self, token: Token) -> Node:
        if token in ("TRUE", "FALSE"):
            return _node("text", token, token)
        return _node("dot" if token == "." else "name", token, token)

    def backticked(self, token: Token) -> Node:
        return _node("name", re.sub(r"\\([`\\])", r"\1", token[1:-1]), token)

    def number(self, token: Token) -> Node:
        return _node("number", token, token)

    def text(self, token: Token) -> Node:
        return _node("text", token[1:-1], token)

    def group(self, *items: Node | Token) -> Node:
        return _node("group", "", *items)

    def call(self, function: Token, *items: Node | Token) -> Node:
        return _node("call", function, function, *items)

    def keyword(self, name: Token, value: Node) -> Node:
        return _node("keyword", name, name, value)

    def prefix(self, sign: Token, operand: Node) -> Node:
        return _node("prefix", sign, sign, operand)

    def either(self, *items: Node | Token) -> Node:
        return _node("chain", "", *items)

    both = comparison = sum = product = nest = interaction = power = either


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start=["formula", "condition"], parser="lalr", transformer=_Build())


def checked_text(formula: object) -> str:
    """The formula as the parser takes it."""
    if not isinstance(formula, str):
        raise ShortlistError(
            f"The formula must be text, not a {type(formula).__name__}. {EXAMPLE} "
            "It comes first, and the data second."
        )
    if len(formula) > limits.FORMULA_CHARACTERS:
        raise ShortlistError(
            f"The formula has {len(formula):,} characters, and the limit is "
            f'{limits.FORMULA_CHARACTERS:,}. Write "." for all other columns.'
        )
    # Word processors turn a typed hyphen into a minus sign; a name in backticks stays as it is.
    outside = re.sub(r"(`[^`]*`)|[−–]", lambda found: found[1] or "-", formula)
    return unicodedata.normalize("NFC", outside)


@lru_cache(maxsize=64)
def parse(text: str) -> tuple[Node, Node]:
    """The two sides of the formula."""
    left, right = _parsed(text, "formula")
    if left is None:
        raise Misread(f'The formula has no response before "~". {EXAMPLE}', (0, 1))
    return left, right


def parse_condition(text: str) -> Node:
    """An expression that stands alone, such as `age >= 18`."""
    return _parsed(text, "condition")


def _parsed(text: str, start: str) -> Any:
    try:
        return _parser().parse(text, start=start)
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        if error.char in "`\"'":
            raise Misread(f"This {error.char} is never closed.", (at, at + 1)) from None
        message = f'A {start} cannot hold "{error.char}". {BACKTICK_HINT}'
        raise Misread(message, (at, at + 1)) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, text, start) from None


def _unexpected(token: Token, text: str, start: str) -> Misread:
    at_end = token.type == "$END"
    span = (len(text), len(text) + 1) if at_end else _span(token, token)
    if start == "formula" and "~" not in text:
        return Misread(f'The formula has no "~" after its response. {EXAMPLE}', span)
    if at_end:
        open_parenthesis = text.count("(") > text.count(")")
        return Misread('A "(" is never closed.' if open_parenthesis else "A term is missing.", span)
    if package := re.search(r"[\w.]+::$", text[: span[1]]):
        return Misread(f'Leave out "{package[0]}". A function needs no package.', package.span())
    if token in OTHER_OPERATORS:
        return Misread(f'Write {OTHER_OPERATORS[token]} in place of "{token}".', span)
    if token.type in ("NAME", "BACKTICKED", "NUMBER", "TEXT", "OPEN"):
        return Misread(f'Expected an operator such as + before "{token}". {BACKTICK_HINT}', span)
    example = EXAMPLE if start == "formula" else CONDITION_EXAMPLE
    return Misread(f'Unexpected "{token}" in the {start}. {example}', span)
