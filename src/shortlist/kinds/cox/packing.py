"""Tuples of arrays packed into one array of numbers, which a kernel opens without copying."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core import cgutils

from shortlist.arrays import Floats
from shortlist.kernels.vectors import intrinsic

HEADER = 3  # numbers for each array: where it starts, and its first and last length


def packed(tree: Any) -> Floats:
    """Its own length, the headers, and then the arrays' bytes. They have one or two dimensions."""
    arrays = list(_arrays(tree))
    raw = [array.tobytes() + bytes(-array.nbytes % 8) for array in arrays]
    starts = np.cumsum([1 + HEADER * len(arrays), *(len(part) // 8 for part in raw)])
    headers = [(starts[k], len(array), array.shape[-1]) for k, array in enumerate(arrays)]
    return np.r_[float(starts[-1]), np.ravel(headers), np.frombuffer(b"".join(raw))]


def _arrays(tree: Any) -> Iterator[Any]:
    if isinstance(tree, tuple):
        for branch in tree:
            yield from _arrays(branch)
    else:
        yield tree


def opener(example: Any) -> Any:
    """For kernels: a function that gives views of what was packed, typed as this example is."""
    whole = typeof(example)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        places = itertools.count(1)

        def header() -> Any:
            value = builder.load(builder.gep(numbers, [cgutils.intp_t(next(places))]))
            return builder.fptosi(value, cgutils.intp_t)

        def opened(kind: Any) -> Any:
            if not isinstance(kind, types.Array):
                return context.make_tuple(builder, kind, [opened(part) for part in kind])
            start, *lengths = (header() for _ in range(HEADER))
            array, item = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
            data = builder.bitcast(builder.gep(numbers, [start]), array.data.type)
            size = cgutils.intp_t(item)
            strides = [builder.mul(lengths[1], size), size][-kind.ndim :]
            layout = {"shape": lengths[: kind.ndim], "strides": strides, "itemsize": size}
            context.populate_array(array, data=data, meminfo=None, **layout)
            return array._getvalue()

        return opened(whole)

    return intrinsic(lambda _typing, numbers: (whole(numbers), generate))
