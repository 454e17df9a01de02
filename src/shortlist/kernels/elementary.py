"""The kernels' versions of the functions in rowwise.py, good to about 1e-14.

They are straight-line arithmetic. The C library's are calls, which stop a loop over rows from
being vectorised. Once this is imported, a kernel can call any function marked `rowwise`.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable
from numpy.polynomial import chebyshev

from shortlist import rowwise
from shortlist.rowwise import LARGEST_EXPONENT, LN2

MANTISSA_BITS, ONE_BITS, ROOT_HALF_BITS = 52, 0x3FF0000000000000, 0x3FE6A09E667F3BCD
MILLS_CENTRE, MILLS_DEGREE = 5.0, 21
LOG1P_DEGREE = 18

SUMS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}}
_INLINED: Any = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "forceinline": True,
    "no_cfunc_wrapper": True,
}

# They stay plain Python functions, which numba's cache can identify in a closure.
rowwise.compile_with(register_jitable(**_INLINED))


def _in_kernels(function: Callable[..., Any]) -> None:
    """Stands for the function of the same name in rowwise.py."""
    plain = getattr(rowwise, function.__name__)
    overload(plain, jit_options=_INLINED, strict=False)(lambda *_types: function)


def _reinterpret(source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(target))

    return intrinsic(lambda _context, value: (target(source), generate))


def _add(_context: Any, left: Any, right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc", "contract"])

    return types.float64(types.float64, types.float64), generate


def _polynomial(lowest_first: Iterable[float]) -> Any:
    """Estrin's scheme: neighbouring terms are paired off, so that few steps wait for another."""
    coefficients = [float(c) for c in lowest_first]

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        power, flags = arguments[0], ["contract"]
        terms = [context.get_constant(types.float64, c) for c in coefficients]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            sums = [
                builder.fadd(a, builder.fmul(b, power, flags=flags), flags=flags) for a, b in pairs
            ]
            terms, power = sums + terms[2 * len(sums) :], builder.fmul(power, power)
        return terms[0]

    return intrinsic(lambda _context, x: (types.float64(types.float64), generate))


def _interpolated(function: Callable[[Any], Any], degree: int) -> Any:
    """The polynomial that matches a function on [-1, 1]."""
    return _polynomial(chebyshev.cheb2poly(chebyshev.chebinterpolate(function, degree)))


def _scaled_mills_ratio(t: Any) -> Any:
    """(x + c) times the Mills ratio, with x in [0, ∞) mapped to t in [-1, 1): a gentle curve."""
    x = MILLS_CENTRE * (1 + t) / (1 - t)
    return (x + MILLS_CENTRE) * rowwise.mills_ratio(x)


_add_in_any_order: Any = intrinsic(_add)  # which lets a sum over rows vectorise
_bits = _reinterpret(types.float64, types.int64)
_from_bits = _reinterpret(types.int64, types.float64)
_exp_series = _polynomial(1 / math.factorial(k) for k in range(1, 13))
_atanh_series = _polynomial(2 / (2 * k + 1) for k in range(10))
_mills_series = _interpolated(_scaled_mills_ratio, MILLS_DEGREE)
_log1p_series = _interpolated(lambda t: np.log1p((1 + t) / 2) / ((1 + t) / 2), LOG1P_DEGREE)


@_in_kernels
def where(condition: bool, chosen: float, otherwise: float) -> float:
    return chosen if condition else otherwise


@_in_kernels
def each(count: int) -> range:
    return range(count)


@_in_kernels
def summed(total: float, values: float) -> float:
    return _add_in_any_order(total, values)


@_in_kernels
def expm1_over_x(x: float) -> float:
    return _exp_series(x)


@_in_kernels
def exp(x: float) -> float:
    x = x if x > -LARGEST_EXPONENT else -LARGEST_EXPONENT
    x = x if x < LARGEST_EXPONENT else LARGEST_EXPONENT
    power = np.rint(x * (1 / LN2))
    rest = x - power * LN2
    scale = _from_bits((np.int64(np.int32(power)) << MANTISSA_BITS) + ONE_BITS)
    return (1.0 + rest * _exp_series(rest)) * scale


@_in_kernels
def log_near(x: float, x_less_one: float) -> float:
    power_bits = (_bits(x) - ROOT_HALF_BITS) & -(1 << MANTISSA_BITS)
    power = np.float64(np.int32(power_bits >> MANTISSA_BITS))
    excess = x_less_one if power_bits == 0 else _from_bits(_bits(x) - power_bits) - 1.0
    s = excess / (2.0 + excess)
    return power * LN2 + s * _atanh_series(s * s)


@_in_kernels
def log1p_fraction(x: float) -> float:
    """Without the division that `log_near` has to wait for."""
    return x * _log1p_series(2.0 * x - 1.0)


@_in_kernels
def mills_ratio(x: float) -> float:
    shrink = 1.0 / (x + MILLS_CENTRE)
    return _mills_series((x - MILLS_CENTRE) * shrink) * shrink
