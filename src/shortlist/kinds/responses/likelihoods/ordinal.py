"""The likelihood of a rating by row, for each link."""

from shortlist.kinds.responses.numerics.rows import Sided, Sides
from shortlist.kinds.responses.thresholds import (
    FAR,
    between,
    extreme_value,
    logistic,
    normal,
)
from shortlist.rowwise import Values, rowwise, where

LOWEST, HIGHEST = -1.0, 1.0  # a row function's y; it is between them for any other level


@rowwise
def _gaps(y: Values, eta: Values, sides: Sides) -> tuple[Values, Values]:
    return where(y == HIGHEST, FAR, sides[0] - eta), where(y == LOWEST, -FAR, sides[1] - eta)


@rowwise
def ordinal_logit(y: Values, eta: Values, sides: Sides) -> Sided:
    upper, lower = _gaps(y, eta, sides)
    return between(logistic(upper), logistic(lower))


@rowwise
def ordinal_probit(y: Values, eta: Values, sides: Sides) -> Sided:
    upper, lower = _gaps(y, eta, sides)
    return between(normal(upper), normal(lower))


@rowwise
def ordinal_cloglog(y: Values, eta: Values, sides: Sides) -> Sided:
    upper, lower = _gaps(y, eta, sides)
    return between(extreme_value(upper), extreme_value(lower))


ROWS = {"logit": ordinal_logit, "probit": ordinal_probit, "cloglog": ordinal_cloglog}
TAILS = {"logit": logistic, "probit": normal, "cloglog": extreme_value}
