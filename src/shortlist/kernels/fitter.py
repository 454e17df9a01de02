"""What a kind of model supplies so that its subsets can be searched: a way to fit many of them.

A *parameter* is an entry of `Space.owner`: anything that is averaged over models, or that a fit
should inherit from a larger one. Those in every model (an intercept, thresholds, the variance of
a random effect) belong to BASE. A term may own any number.
"""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.subsets import BASE, CONVERGED
from shortlist.runtime.lazy import lazy

ROW_WORK = 100  # a row's likelihood, in multiplications
USUAL_ITERATIONS = 4
WORK_PER_SECOND = 1e10
CALL_WORK = 3e8  # between returns to Python: a few hundredths of a second


def newton_work(rows: int, parameters: int) -> float:
    return USUAL_ITERATIONS * (rows + parameters) * (parameters**2 / 2 + ROW_WORK)


class Accuracy(IntEnum):
    """Losses always need nine digits. This says how good the coefficients and variances must be."""

    RANKING = 0  # rough: they only order the terms, start other fits, or have next to no weight
    SAMPLING = 1  # two or three digits
    AVERAGING = 2  # seven digits


class Fits(NamedTuple):
    """A row for each model. A parameter that is absent or redundant is 0, with variance 0."""

    size: Ints  # the rank of the parameters that terms own
    loss: Floats  # -2 log-likelihood; under separation, its limit; inf if there is none
    deviance: Floats
    status: Ints  # CONVERGED, SEPARATED or NOT_CONVERGED
    coefficients: Floats  # finite even under separation: they then reproduce its predictions
    variances: Floats  # 0 for an infinite coefficient
    infinite: Floats  # the sign of an infinite coefficient, NaN if it has none, and otherwise 0
    regular: Flags  # well conditioned, so that it is quick to refit and a good start for others

    @classmethod
    def blank(cls, models: int, parameters: int) -> "Fits":
        """For a fitter to fill in. As they stand, the fits are converged, finite and regular."""
        numbers, tables = np.zeros((2, models)), np.zeros((3, models, parameters))
        size, status = np.zeros(models, np.int64), np.full(models, CONVERGED)
        return cls(
            size,
            numbers[0],
            numbers[1],
            status,
            tables[0],
            tables[1],
            tables[2],
            np.ones(models, bool),
        )


class Floor(NamedTuple):
    """Bounds on all the submodels of one fit, by its own parameters.

    A submodel without the parameters S misses limit k if b_S' (V_SS)⁻¹ b_S > allowance[k].
    """

    held: Ints  # the parameters that b and V are for
    b: Floats
    v: Floats
    allowance: Floats


class Fitter(ABC):
    """The submodels of one data set. Only `fit` is required. It must pickle, to reach workers."""

    nested = True  # dropping a term never lowers the least loss, so a fit bounds its submodels
    global_optima = True  # otherwise bounds still prune, but the answer is not called proven
    least_squares = False  # the loss is a residual sum of squares, weighed as `Ranking` says
    least_loss = -np.inf  # what no model can get under, such as the saturated model's loss
    always_accurate = False  # `accuracy` makes no difference, so no model need be fitted twice
    # A first fit's variances can be off by a few per cent. That is left uncorrected in models that
    # together give no more than this share of any coefficient's variance.
    rough_share = 1e-7

    def __init__(self, owner: Ints, rows: int) -> None:
        self.owner, self.rows = owner, rows

    @abstractmethod
    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        """Fit each row of `inside` (models by terms): about 0.03 s of `work`, or one model.

        `starts` has earlier coefficients of the first few models. Any other model tends to come
        soon after one that holds it, in this call or the last, and can start from that. A loop
        that may be slow calls `runtime.progress.checkpoint`, which raises when time is up.
        """

    @property
    def several_peaks(self) -> bool:
        """Whether a fit may end on a lower peak, so that even fitting them all is no proof."""
        return not self.global_optima

    def fork(self) -> "Fitter":
        """A fitter for one task on one thread: with scratch space of its own, and no memory."""
        return self

    def work(self, parameters: int) -> float:
        """The cost of one fit, in multiplications (ten to a nanosecond), roughly."""
        return newton_work(self.rows, parameters)

    @lazy
    def usable(self) -> Flags:
        """By parameter: False for one that is redundant in every model, as an empty cell is."""
        return np.ones(len(self.owner), bool)

    def held(self, inside: Flags) -> Flags:
        """Models by parameters, from models by terms."""
        with_base = np.ones((len(inside), inside.shape[1] + 1), bool)
        with_base[:, :BASE] = inside
        return with_base.take(self.owner, axis=1) & self.usable

    def size(self, inside: Flags) -> int:
        """Of one model. It is asked only where some parameters may be redundant."""
        return int(self.fit(inside[None], None, Accuracy.RANKING).size[0])

    def floor(self, inside: Flags, fit: Fits, limits: Floats, free: Flags | None) -> Floor | None:
        """Cheap bounds, if any, from one regular fit of full rank. `limits` are losses.

        Given the `free` terms, they should be tightest at the best submodels, and else at the fit.
        """
        return None

    def changes(self, inside: Flags, fit: Fits) -> Floats | None:
        """By term: about how adding or dropping it would change a regular fit's loss, or NaN.

        Score and Wald statistics will do. They spare a long stepwise search most of its fits.
        """
        return None

    def directions(self) -> Floats | None:
        """A centred column for each parameter of a term, as rows: for the sampler to see rivals."""
        return None
