"""What a response distribution must define."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.families.links import Link

Fault = tuple[Flags, str, str]  # the rows at fault, what they are, and the way out


@dataclass(frozen=True)
class Family(ABC):
    """For proportions, `weights` are the trials times any prior weights."""

    link: Link

    name: ClassVar[str]
    title: ClassVar[str]  # of one model
    links: ClassVar[tuple[str, ...]]  # the default first
    extra_parameters: ClassVar[int] = 0  # counted in k: σ, θ or a shape
    estimates_dispersion: ClassVar[bool] = False  # so tests are t and F
    quasi: ClassVar[bool] = False  # no likelihood of its own; it borrows its parent's for QAIC
    proportions: ClassVar[bool] = False
    discrete: ClassVar[bool] = False
    least_squares: ClassVar[bool] = False

    @abstractmethod
    def variance(self, mu: Floats) -> Floats: ...

    @abstractmethod
    def unit_deviance(self, y: Floats, mu: Floats) -> Floats: ...

    @abstractmethod
    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        """As R's logLik gives it, for a model with this deviance."""

    @abstractmethod
    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        """The chance of an observation at or below y."""

    @property
    def likelihood(self) -> str:
        """Its name among the compiled searches."""
        return f"{self.name.removeprefix('quasi')}/{self.link.name}"

    @property
    def ratio(self) -> str | None:
        """What the exponential of a coefficient is called, if it has a meaning."""
        return None

    def deviance(self, y: Floats, mu: Floats, weights: Floats) -> float:
        return max(float(weights @ self.unit_deviance(y, mu)), 0.0)

    def start(self, y: Floats, weights: Floats) -> Floats:
        """Means to begin fitting from."""
        return y

    def edge(self, y: Floats) -> Floats:
        """-1 or 1 where only an infinite linear predictor of that sign fits y exactly, else 0."""
        return np.zeros_like(y)

    def is_impossible(self, mu: Floats) -> Flags:
        """Means that the link can give, and the family cannot have."""
        return np.zeros(mu.shape, bool)

    def tuned(self, y: Floats, mu: Floats, weights: Floats) -> "Family":
        """With any shape parameter that changes the fit at its best value for these means."""
        return self

    def restarts(self) -> list["Family"]:
        """Other shapes to fit from, if tuning may have stopped on the lower of two peaks."""
        return []

    def can_be_overdispersed(self, y: Floats, trials: Floats) -> bool:
        """Whether the family fixes the variance, and these data could show it to be larger."""
        return False

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        return iter(())


def fractional(values: Floats, tolerance: Floats | float = 1e-7) -> Flags:
    return np.abs(values - np.round(values)) > tolerance
