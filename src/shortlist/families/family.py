"""What a response distribution must define."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from shortlist.arrays import Flags, Floats
from shortlist.families.links import Link
from shortlist.rowwise import Derivatives, RowLikelihood

STIRLING_FROM = 1e3  # past this, log Γ would cancel against Stirling's formula

Fault = tuple[Flags, str, str]  # the rows at fault, what they are, and the way out


@dataclass(frozen=True)
class Family(ABC):
    """For proportions, `weights` are the trials times any prior weights."""

    link: Link
    theta: float = np.inf  # a shape that changes the fit, if the family has one

    name: ClassVar[str]
    title: ClassVar[str]  # of one model
    links: ClassVar[dict[str, RowLikelihood]]  # by name, the default first
    extra_parameters: ClassVar[int] = 0  # counted in k: σ, θ or a shape
    estimates_dispersion: ClassVar[bool] = False  # so tests are t and F
    quasi: ClassVar[bool] = False  # no likelihood of its own; it borrows its parent's for QAIC
    proportions: ClassVar[bool] = False
    discrete: ClassVar[bool] = False
    least_squares: ClassVar[bool] = False

    @abstractmethod
    def variance(self, mu: Floats) -> Floats: ...

    @abstractmethod
    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        """How badly any means predict y. Fits work from `row_likelihood` instead."""

    @abstractmethod
    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        """The chance of an observation at or below y."""

    @property
    def row_likelihood(self) -> RowLikelihood:
        return self.links[self.link.name]

    @property
    def limit(self) -> "Family":
        """What the family becomes as θ grows without bound."""
        return self

    @property
    def ratio(self) -> str | None:
        """What the exponential of a coefficient is called, if it has a meaning."""
        return None

    def derivatives(self, y: Floats, eta: Floats) -> Derivatives:
        """Each row's loss, and its derivatives in the linear predictor."""
        with np.errstate(all="ignore"):  # `where` works out the branch that it does not take
            return self.row_likelihood.row(y, eta, self.theta)

    def saturated(self, y: Floats) -> Floats:
        """The least loss that each row can have."""
        return np.zeros_like(y)

    def constant(self, y: Floats, weights: Floats, trials: Floats) -> float:
        """The part of the log-likelihood that is the same for every model."""
        return 0.0

    def constants(self, y: Floats, weights: Floats, thetas: Floats) -> Floats:
        """The `constant` at each of these values of θ, for a family that has one."""
        raise NotImplementedError

    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        """As R's logLik gives it, for a model with this deviance."""
        loss = self.loss(np.array(deviance), float(weights.sum()))
        return self.constant(y, weights, trials) - float(loss) / 2

    def loss(self, deviance: Floats, total_weight: float) -> Floats:
        """-2 log-likelihood, less its `constant` part. It rises with the deviance."""
        return deviance

    def deviance_rise(self, deviance: float, loss_rise: Floats, total_weight: float) -> Floats:
        """At most how far the deviance can rise, if the loss is to rise no further than this."""
        return loss_rise

    def deviance(self, y: Floats, mu: Floats, weights: Floats) -> float:
        return max(float(weights @ self.unit_deviance(y, mu)), 0.0)

    def start(self, y: Floats, weights: Floats) -> Floats:
        """Means to begin fitting from."""
        return y

    def level(self, y: Floats, weights: Floats, offset: Floats) -> float:
        """A fair intercept for a model with nothing else."""
        total = weights.sum()
        eta = self.link.of_mean(weights @ self.start(y, weights) / total)
        usual = offset.min() if self.row_likelihood.positive else weights @ offset / total
        return float(eta - usual)

    def edge(self, y: Floats) -> Floats:
        """-1 or 1 where only an infinite linear predictor of that sign fits y exactly, else 0."""
        return np.zeros_like(y)

    def is_impossible(self, mu: Floats) -> Flags:
        """Means that the link can give, and the family cannot have."""
        return np.zeros(mu.shape, bool)

    def tuned(self, y: Floats, eta: Floats, weights: Floats) -> "Family":
        """With any θ at its best value for this linear predictor."""
        if (fit_shape := self.row_likelihood.fit_shape) is None:
            return self
        values, level = np.unique(y, return_inverse=True)
        theta, _ = fit_shape(y, eta, weights, values, np.bincount(level, weights), self.theta)
        return replace(self, theta=theta)

    def restarts(self) -> list["Family"]:
        """Other shapes to fit from, if tuning may have stopped on the lower of two peaks."""
        return []

    def can_be_overdispersed(self, y: Floats, trials: Floats) -> bool:
        """Whether the family fixes the variance, and these data could show it to be larger."""
        return False

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        return iter(())


def stirling_remainder(z: Floats) -> Floats:
    """What log Γ(z) adds to Stirling's formula."""
    direct = gammaln(z) - (z - 0.5) * np.log(z) + z - np.log(2 * np.pi) / 2
    return np.where(z < STIRLING_FROM, direct, (1 / 12 - 1 / (360 * z * z)) / z)


def fractional(values: Floats, tolerance: Floats | float = 1e-7) -> Flags:
    return np.abs(values - np.round(values)) > tolerance
