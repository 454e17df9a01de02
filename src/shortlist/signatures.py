"""Public functions, which take each field of a group of options as an argument of its own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from shortlist.errors import ShortlistError, suggestion
from shortlist.options import Options

Answer = TypeVar("Answer")
_KEYWORD, _EITHER = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD


def public(*positional: str) -> Callable[[Callable[..., Answer]], Callable[..., Answer]]:
    """An argument annotated as `Options` is spread into its fields, and others are refused.

    `positional` names the keyword arguments that may also follow the function's first ones.
    """

    def decorate(function: Callable[..., Answer]) -> Callable[..., Answer]:
        own = inspect.signature(function)
        groups = {
            name: parameter.annotation
            for name, parameter in own.parameters.items()
            if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Options)
        }
        names = {name: [field.name for field in fields(group)] for name, group in groups.items()}
        signature = _spread(own, groups, positional)
        in_order = [name for name, each in signature.parameters.items() if each.kind is _EITHER]
        first = len(in_order) - len(positional)

        @functools.wraps(function)
        def call(*arguments: Any, **given: Any) -> Answer:
            for name in given.keys() - signature.parameters.keys():
                known = [each for each in signature.parameters if each != "self"]
                raise ShortlistError(
                    f"{function.__name__} has no option {name}. {suggestion(name, known)}"
                )
            if positional and len(arguments) > first:
                given = dict(signature.bind(*arguments, **given).arguments)
                arguments = ()
            for name, group in groups.items():
                given[name] = group(**{n: given.pop(n) for n in names[name] if n in given})
            return function(*arguments, **given)

        call.__signature__ = signature  # type: ignore[attr-defined]
        call.__doc__ = _with_arguments(function, list(groups.values()))
        return call

    return decorate


def _spread(
    own: inspect.Signature, groups: dict[str, type[Options]], positional: Sequence[str]
) -> inspect.Signature:
    parameters = {name: each for name, each in own.parameters.items() if name not in groups}
    for field in (field for group in groups.values() for field in fields(group)):
        parameters[field.name] = inspect.Parameter(field.name, _KEYWORD, default=field.default)
    moved = [parameters.pop(name).replace(kind=_EITHER) for name in positional]
    return own.replace(parameters=sorted([*parameters.values(), *moved], key=lambda p: p.kind))


def _with_arguments(function: Callable[..., Any], groups: list[type[Options]]) -> str | None:
    text = inspect.getdoc(function)
    if not (text and groups):
        return text
    shared = (inspect.getdoc(group) or "" for group in groups)
    text += "" if "Args:" in text else "\n\nArgs:"
    return text + "".join(each.partition("Args:")[2] for each in shared)
