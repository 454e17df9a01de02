"""Hints to the compiler, which shorten a first run's wait. A function calls its mark first."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic


def _marking(*attributes: str) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        for attribute in attributes:
            builder.function.attributes.add(attribute)
        return context.get_dummy_value()

    return intrinsic(lambda _context: (types.none(), generate))


# A literal 0 has a type of its own, for which a subroutine would be compiled again.
ZERO: Any = np.int64(0)
# Its loops are vectorised once, and not again in every caller.
compile_once = _marking("noinline")
# Nor are its loops worth vectorising: they are short, or only call others.
compile_small = _marking("noinline", "optsize")
