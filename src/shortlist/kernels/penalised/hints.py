"""Hints to the compiler, each called first in a function. They shorten a first run's wait."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _marking(*attributes: str) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        for attribute in attributes:
            builder.function.attributes.add(attribute)
        return context.get_dummy_value()

    return intrinsic(lambda _context: (types.none(), generate))


# Its loops are vectorised once, and not again in every caller.
compile_once = _marking("noinline")
# Nor are its loops worth vectorising: they are short, or only call others.
compile_small = _marking("noinline", "optsize")
