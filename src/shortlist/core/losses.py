"""How the losses that engines report become likelihoods and criteria."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from shortlist.arrays import Floats

PERFECT = 1e-20  # a residual sum of squares below this share of the total is rounding


class SumOfSquares(NamedTuple):
    loglik: Callable[[Floats], Floats]  # of residual sums of squares
    total: Callable[[], float]  # what R² is a share of


@dataclass(frozen=True, eq=False)
class LossScale:
    """The same for all submodels of one design."""

    n: float  # what AICc and BIC count: individuals, or events
    base: int  # the coefficients in every model
    extra: int = 0  # the other parameters in every model: σ, θ, or variances
    squares: SumOfSquares | None = None  # unless the loss is −2 log-likelihood
    fixed_variance: bool = False  # the likelihood has no dispersion, so QAIC can give it one
    may_be_overdispersed: bool = False  # and these rows could show that it needs one
    quasi: bool = False  # the likelihood is borrowed, and serves only QAIC
    groups: float | None = None  # what QAICc counts, if the individuals come in groups
