"""What every search engine takes and gives, whatever the family.

A term is a group of columns that enter or leave together. A model's *size* is the rank of its
columns, less that of the base columns. Its *loss* is the residual sum of squares for least
squares, and -2 log-likelihood for other families.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.runtime.deadline import Deadline
from shortlist.runtime.workers import Workers

BASE = -1  # the owner of a column that is in every model: the intercept

CONVERGED, SEPARATED, NOT_CONVERGED = 0, 1, 2


class Space(NamedTuple):
    """The admissible models. Base columns come first, then each term's columns in term order."""

    owner: Ints  # the term of each column, or BASE; a term can have no column
    needs: Flags  # needs[s, t]: s is t, or cannot appear without t (so t <= s); transitive
    clashes: Flags  # symmetric: pairs of terms that may not appear together
    keep: Flags  # terms in every model, with all that they need; no two of them clash
    max_terms: int  # counts kept terms too


class Ranking(NamedTuple):
    """A criterion as a table by size: the least `scale[size] * loss + shift[size]` is best.

    An infinite scale bars a size. Under an information criterion a model's weight is proportional
    to `score ** (-rows / 2)` for least squares, and to `exp(-score / 2)` for other families.
    """

    scale: Floats
    shift: Floats

    def scores(self, size: Ints, loss: Floats) -> Floats:
        """Infinite for a barred size, or where there is no loss."""
        scale = self.scale[size]
        barred = np.isinf(scale) | ~np.isfinite(loss)
        return np.where(barred, np.inf, np.where(barred, 1.0, scale) * loss + self.shift[size])


class Models(NamedTuple):
    """Fitted models, a row each."""

    inside: Flags  # models by terms
    size: Ints
    loss: Floats  # for a separated model, its limit
    deviance: Floats
    status: Ints  # CONVERGED, SEPARATED or NOT_CONVERGED


class Found(NamedTuple):
    """A search's answer: best first, or one model of each attainable size, smallest first."""

    models: Models
    proven: bool
    # Where not proven: a score that no unlisted model gets under, or by size, a loss for each size.
    bound: Floats | None = None
    failures: int = 0  # models met, listed or not, whose fit did not converge
    local: bool = False  # each loss is the least that was found, and a fit may have a lower one


class Moments(NamedTuple):
    """Sums over all admissible models, by their weights w, which add up to 1.

    A column that a model lacks, or that is redundant in it, counts as 0 with variance 0. A model
    in which a coefficient is infinite adds to `infinite` for that column, and not to its sums.
    """

    best_weight: float  # of the best model; NaN where sampled
    importance: Floats  # by term: the weight of the models that hold it
    mean: Floats  # by column: sum of w b
    variance: Floats  # by column: sum of w (se² + (b - mean)²)
    infinite: Floats  # 2 by columns: the weight of the models where b is -inf, and +inf
    importance_error: Floats | None = None  # Monte Carlo errors, where sampled
    mean_error: Floats | None = None
    # For averaging through a curved link: the models' weights, and finite coefficients (models by
    # columns) that reproduce their predictions. Models of negligible weight may be left out.
    weights: Floats | None = None
    coefficients: Floats | None = None


@dataclass
class Meter:
    """Counts work as the seconds that it should take. Unlike a clock, it repeats."""

    limit: float = math.inf
    spent: float = 0.0

    def add(self, seconds: float) -> None:
        self.spent += seconds


@dataclass(frozen=True)
class Control:
    deadline: float = math.inf  # by time.monotonic()
    workers: Workers = field(default_factory=Workers)
    # A long search calls this now and then, with a function that gives its answer so far.
    watch: Callable[[Callable[[], Found]], None] = lambda _so_far: None
    rough: bool = False  # a sample need only be good enough to predict with
    meter: Meter = field(default_factory=Meter)  # of the search for the best models

    def expired(self) -> bool:
        return self.meter.spent > self.meter.limit or Deadline.of(self.deadline).passed()


class Engine(Protocol):
    """The subsets of one design's terms, under one family. Exact ties go to the earlier terms."""

    def evaluate(self, inside: Flags) -> Models:
        """Fit the given models (models by terms), admissible or not."""

    def neighbours(self, inside: Flags, terms: Ints, ranking: Ranking | None = None) -> Models:
        """Fit one model with each of `terms` in turn added or dropped: a stepwise search's move.

        Given a `ranking`, it may leave out moves that are clearly not the best.
        """

    def seconds(self, size: int) -> float:
        """Roughly what one more model of this size costs. It never looks at the clock."""

    def best(self, ranking: Ranking, top: int, control: Control) -> Found:
        """The `top` best models, by whichever exact method is fastest."""

    def best_by_size(self, largest: int, control: Control) -> Found:
        """The model of least loss for each size up to `largest`."""

    def enumerate(
        self, ranking: Ranking, top: int, control: Control
    ) -> tuple[Found, Moments | None]:
        """Visit every model, under an information criterion. No moments if time runs out."""

    def sample(self, ranking: Ranking, start: Flags, seed: int, control: Control) -> Moments:
        """Estimate the moments by MCMC over models, from the admissible model `start`."""
