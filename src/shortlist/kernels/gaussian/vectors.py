"""The innermost loops, on the first `count` entries of contiguous vectors. Only kernels call them.

They are written as processor vectors. The compiler's own vector loops start at 16 entries, which is
longer than most of ours, and take far longer to compile.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 4
FLAGS = ("reassoc", "contract")


class _Chunk:
    """Emits the instructions for `lanes` neighbouring entries of some vectors."""

    def __init__(self, builder: Any, start: Any, lanes: int) -> None:
        self.builder, self.start, self.lanes = builder, start, lanes
        self.type = ir.VectorType(ir.DoubleType(), lanes)

    def load(self, data: Any) -> Any:
        return self.builder.load(self._address(data), align=8)

    def store(self, data: Any, values: Any) -> None:
        self.builder.store(values, self._address(data), align=8)

    def repeat(self, number: Any) -> Any:
        values = self.type(ir.Undefined)
        for lane in range(self.lanes):
            values = self.builder.insert_element(values, number, ir.IntType(32)(lane))
        return values

    def add_product(self, total: Any, left: Any, right: Any) -> Any:
        return self.builder.fadd(total, self.builder.fmul(left, right, flags=FLAGS), flags=FLAGS)

    def _address(self, data: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [self.start]), self.type.as_pointer())


def _for_each_chunk(builder: Any, count: Any, emit: Callable[[_Chunk], None]) -> None:
    """A loop over chunks of four entries, then one of two and one of one where those are left."""
    number = count.type
    with cgutils.for_range(builder, builder.ashr(count, number(2))) as loop:
        emit(_Chunk(builder, builder.mul(loop.index, number(LANES)), LANES))
    for lanes in (2, 1):
        with builder.if_then(
            builder.icmp_signed("!=", builder.and_(count, number(lanes)), number(0))
        ):
            emit(_Chunk(builder, builder.and_(count, number(-2 * lanes)), lanes))


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each vector as a pointer to its first entry."""
    return [
        context.make_array(kind)(context, builder, value).data if kind == _VECTOR else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


_VECTOR = types.float64[::1]


@intrinsic
def dot(_typing: Any, left: Any, right: Any, count: Any) -> Any:
    """The sum of left * right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, count = _operands(context, builder, signature, arguments)
        totals = {}

        def emit(chunk: _Chunk) -> None:
            total = totals[chunk.lanes]
            builder.store(
                chunk.add_product(builder.load(total), chunk.load(left), chunk.load(right)), total
            )

        for lanes in (LANES, 2, 1):
            totals[lanes] = cgutils.alloca_once_value(
                builder, ir.VectorType(ir.DoubleType(), lanes)(None)
            )
        _for_each_chunk(builder, count, emit)
        answer = ir.DoubleType()(0)
        for lanes, total in totals.items():
            for lane in range(lanes):
                part = builder.extract_element(builder.load(total), ir.IntType(32)(lane))
                answer = builder.fadd(answer, part, flags=FLAGS)
        return answer

    return types.float64(_VECTOR, _VECTOR, types.int64), generate


@intrinsic
def add_multiple(_typing: Any, target: Any, factor: Any, source: Any, count: Any) -> Any:
    """target += factor * source"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, factor, source, count = _operands(context, builder, signature, arguments)

        def emit(chunk: _Chunk) -> None:
            chunk.store(
                target,
                chunk.add_product(chunk.load(target), chunk.repeat(factor), chunk.load(source)),
            )

        _for_each_chunk(builder, count, emit)

    return types.void(_VECTOR, types.float64, _VECTOR, types.int64), generate


@intrinsic
def copy(_typing: Any, target: Any, source: Any, count: Any) -> Any:
    """target = source"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source, count = _operands(context, builder, signature, arguments)
        _for_each_chunk(builder, count, lambda chunk: chunk.store(target, chunk.load(source)))

    return types.void(_VECTOR, _VECTOR, types.int64), generate


@intrinsic
def least_of(_typing: Any, target: Any, left: Any, right: Any, extra: Any, count: Any) -> Any:
    """target = minimum(left, right + extra)"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, left, right, extra, count = _operands(context, builder, signature, arguments)

        def emit(chunk: _Chunk) -> None:
            one, other = chunk.load(left), builder.fadd(chunk.load(right), chunk.repeat(extra))
            chunk.store(target, builder.select(builder.fcmp_ordered("<", other, one), other, one))

        _for_each_chunk(builder, count, emit)

    return types.void(_VECTOR, _VECTOR, _VECTOR, types.float64, types.int64), generate
