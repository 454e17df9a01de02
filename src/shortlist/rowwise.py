"""Arithmetic that is written once, and runs both on NumPy's arrays and inside kernels.

A function marked `rowwise` is an ordinary one, so a single fit needs no compiler. Kernels take it
in as it stands, with the versions of the functions below that kernels/elementary.py gives. It
chooses by `where`, never by `if`, so that it suits arrays and a loop over it vectorises.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import erfcx, exprel

Values = Any  # an array in Python, and one number in a kernel
Function = TypeVar("Function", bound=Callable[..., Any])

LARGEST_EXPONENT = 300.0  # products of two exponentials then neither overflow nor turn subnormal
LN2 = math.log(2)

# A row's loss: minus its log-likelihood at unit dispersion, less any terms free of η. Then, in η:
# the score (minus the loss's slope), the curvature, its expectation (the information), and the
# slopes of those two. Laplace's method needs the first slope, and Firth's penalty the second.
Derivatives = tuple[Values, Values, Values, Values, Values, Values]
Row = Callable[[Values, Values, float], Derivatives]  # of y, η and θ

# Of the rows' y, η and weights; y's distinct values and their weights; and a θ to start from.
# It gives θ's estimate, and there twice the part of the loss that the row function leaves out.
FitShape = Callable[[Values, Values, Values, Values, Values, float], tuple[float, float]]


class RowLikelihood(NamedTuple):
    """A family's likelihood under one link. The loss must be convex in η."""

    row: Row
    canonical: bool = False  # the curvature is the information
    one_peak: bool = (
        False  # every row's curvature has a single peak in η, as a search's floor needs
    )
    positive: bool = False  # η must be above 0, and so has the units of 1 / y
    fit_shape: FitShape | None = None  # if there is a θ


_marked: list[Callable[..., Any]] = []
_compilers: list[Callable[..., Any]] = []


def rowwise(function: Function) -> Function:
    _marked.append(function)
    for register in _compilers:
        register(function)
    return function


def compile_with(register: Callable[..., Any]) -> None:
    """Passes every marked function to `register`, and any that is marked later."""
    _compilers.append(register)
    for function in list(_marked):
        register(function)


def where(condition: Values, chosen: Values, otherwise: Values) -> Values:
    return np.where(condition, chosen, otherwise)


def exp(x: Values) -> Values:
    """It stops rising, and falling, at ±LARGEST_EXPONENT."""
    return np.exp(np.minimum(np.maximum(x, -LARGEST_EXPONENT), LARGEST_EXPONENT))


def expm1_over_x(x: Values) -> Values:
    """For |x| <= ln(2) / 2."""
    return exprel(x)


def log_near(x: Values, x_less_one: Values) -> Values:
    """log(x) for x > 0. Near 1 it works from `x_less_one`, whose digits x may have lost."""
    return np.where(x > 0.5, np.log1p(x_less_one), np.log(x))


def log1p_fraction(x: Values) -> Values:
    """log(1 + x) for x from 0 to 1."""
    return np.log1p(x)


def mills_ratio(x: Values) -> Values:
    """The normal distribution's upper tail over its density, for x >= 0."""
    return math.sqrt(math.pi / 2) * erfcx(x / math.sqrt(2))


def each(count: int) -> Any:
    """What to loop over: in a kernel every row in turn, and in Python all of them at once."""
    return (slice(count),)


def summed(total: float, values: Values) -> float:
    """The total, plus the values from one turn of `each`."""
    return total + float(values.sum())
