"""The innermost loops, on the first `count` entries of contiguous vectors. Only kernels call them.

They are spelt out in processor vectors of four numbers. The compiler's own vector loops pay off
only on longer vectors than most of ours, and take longer to compile.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from shortlist.arrays import Floats

intrinsic: Callable[..., Any] = extending.intrinsic  # callers leave out the first argument
Record = Any  # a row of a structured array, whose fields kernels read as attributes

CHUNKS = (4, 2, 1)  # a loop takes four entries at a time, and then what is left
_FAST = ("reassoc", "contract")
_VECTOR, _NUMBER, _COUNT = types.float64[::1], types.float64, types.int64
_LANE = ir.IntType(32)


def aligned_rows(*shape: int) -> Floats:
    """An empty array whose rows are lengthened to start on whole chunks, where they load faster."""
    chunk = CHUNKS[0]
    padded = (*shape[:-1], shape[-1] + -shape[-1] % chunk)
    memory = np.empty(math.prod(padded) + chunk)
    start = -(memory.ctypes.data // memory.itemsize) % chunk
    return memory[start : start + math.prod(padded)].reshape(padded)


def _for_each_chunk(
    context: Any, builder: Any, signature: Any, arguments: Any, emit: Callable[..., None]
) -> None:
    """Call `emit` with the address of a chunk of the first vector, and the others' values there."""
    *operands, count = (
        context.make_array(kind)(context, builder, value).data if kind == _VECTOR else value
        for kind, value in zip(signature.args, arguments, strict=True)
    )

    def emit_at(start: Any, lanes: int) -> None:
        chunk = ir.VectorType(ir.DoubleType(), lanes)

        def address(data: Any) -> Any:
            return builder.bitcast(builder.gep(data, [start]), chunk.as_pointer())

        def value(operand: Any) -> Any:
            if operand.type.is_pointer:
                return builder.load(address(operand), align=8)
            repeated = chunk(ir.Undefined)
            for lane in range(lanes):
                repeated = builder.insert_element(repeated, operand, _LANE(lane))
            return repeated

        emit(address(operands[0]), *map(value, operands))

    whole, widest = count.type, CHUNKS[0]
    count = builder.select(builder.icmp_signed(">", count, whole(0)), count, whole(0))
    with cgutils.for_range(builder, builder.udiv(count, whole(widest))) as loop:
        emit_at(builder.mul(loop.index, whole(widest)), widest)
    for lanes in CHUNKS[1:]:
        with builder.if_then(
            builder.icmp_signed("!=", builder.and_(count, whole(lanes)), whole(0))
        ):
            emit_at(builder.and_(count, whole(-2 * lanes)), lanes)


def _assignment(formula: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of `target = formula(builder, target, ...)`, entry by entry."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def emit(target: Any, *values: Any) -> None:
            builder.store(formula(builder, *values), target, align=8)

        _for_each_chunk(context, builder, signature, arguments, emit)

    return types.void(_VECTOR, *kinds, _COUNT), generate


def _plus_product(builder: Any, total: Any, left: Any, right: Any) -> Any:
    return builder.fadd(total, builder.fmul(left, right, flags=_FAST), flags=_FAST)


@intrinsic
def copy(_typing: Any, target: Any, source: Any, count: Any) -> Any:
    """target = source"""
    return _assignment(lambda _builder, _target, source: source, _VECTOR)


@intrinsic
def fill(_typing: Any, target: Any, number: Any, count: Any) -> Any:
    """target = number"""
    return _assignment(lambda _builder, _target, number: number, _NUMBER)


@intrinsic
def add_multiple(_typing: Any, target: Any, factor: Any, source: Any, count: Any) -> Any:
    """target += factor * source"""
    return _assignment(_plus_product, _NUMBER, _VECTOR)


@intrinsic
def multiply(_typing: Any, target: Any, left: Any, right: Any, count: Any) -> Any:
    """target = left * right"""
    return _assignment(lambda builder, _target, *pair: builder.fmul(*pair), _VECTOR, _VECTOR)


@intrinsic
def less_product(_typing: Any, target: Any, source: Any, left: Any, right: Any, count: Any) -> Any:
    """target = source - left * right"""

    def formula(builder: Any, _target: Any, source: Any, left: Any, right: Any) -> Any:
        return _plus_product(builder, source, builder.fneg(left), right)

    return _assignment(formula, _VECTOR, _VECTOR, _VECTOR)


@intrinsic
def least_of(_typing: Any, target: Any, left: Any, right: Any, extra: Any, count: Any) -> Any:
    """target = minimum(left, right + extra)"""

    def formula(builder: Any, _target: Any, left: Any, right: Any, extra: Any) -> Any:
        other = builder.fadd(right, extra)
        return builder.select(builder.fcmp_ordered("<", other, left), other, left)

    return _assignment(formula, _VECTOR, _VECTOR, _NUMBER)


@intrinsic
def dot(_typing: Any, left: Any, right: Any, count: Any) -> Any:
    """The sum of left * right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = {lanes: ir.VectorType(ir.DoubleType(), lanes)(None) for lanes in CHUNKS}
        totals = {lanes: cgutils.alloca_once_value(builder, zeros[lanes]) for lanes in CHUNKS}

        def emit(_address: Any, left: Any, right: Any) -> None:
            total = totals[left.type.count]
            builder.store(_plus_product(builder, builder.load(total), left, right), total)

        _for_each_chunk(context, builder, signature, arguments, emit)
        answer = ir.DoubleType()(0)
        for lanes, total in totals.items():
            for lane in range(lanes):
                part = builder.extract_element(builder.load(total), _LANE(lane))
                answer = builder.fadd(answer, part, flags=_FAST)
        return answer

    return _NUMBER(_VECTOR, _VECTOR, _COUNT), generate
