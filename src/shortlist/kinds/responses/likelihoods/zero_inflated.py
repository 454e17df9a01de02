"""The likelihood of a count with extra zeros, by row."""

from shortlist.families.binomial import logit
from shortlist.kinds.responses.counts import Count, clumped_count, composed, poisson_count
from shortlist.kinds.responses.numerics.rows import Sided, Sides
from shortlist.rowwise import Values, exp, log1p_fraction, rowwise, where


@rowwise
def _inflated(y: Values, count: Count, odds: Values) -> Sided:
    passing, against, spread, _, _, _ = logit(0.0, odds, 0.0)
    z = where(y > 0, -1e3, odds + count[0])  # the log odds that this row is an extra zero
    lesser = exp(-abs(z))
    likely = 1 / (1 + lesser)
    extra, rest = where(z > 0, likely, lesser * likely), where(z > 0, lesser * likely, likely)
    doubt = where(y > 0, 0.0, extra * rest)
    value = passing + where(z > 0, -odds, count[0]) - log1p_fraction(lesser)
    certain = z > 100  # where `exp` stops short of 0, the count's slopes would still tell
    rest, doubt = where(certain, 0.0, rest), where(certain, 0.0, doubt)
    loss, a, aa, aaa, s, sa, ss = composed(value, rest, -doubt, doubt * (extra - rest), count)
    cells = -doubt * count[1], spread - doubt, sa, -doubt * count[4], ss, 0.0, 0.0, 0.0, 0.0
    return loss, -a, aa, (extra + against, -s, 0.0), aaa, cells


@rowwise
def inflated_poisson(y: Values, eta: Values, sides: Sides) -> Sided:
    return _inflated(y, poisson_count(y, eta), sides[0])


@rowwise
def inflated_negbin(y: Values, eta: Values, sides: Sides) -> Sided:
    return _inflated(y, clumped_count(y, eta, sides[1]), sides[0])
