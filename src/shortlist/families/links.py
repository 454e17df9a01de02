"""Links between the mean and the linear predictor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from shortlist.arrays import Floats
from shortlist.rowwise import exp

EPSILON = float(np.finfo(float).eps)
# The variance of the noise in a latent value whose threshold gives the link.
LATENT = {"logit": np.pi**2 / 3, "probit": 1.0, "cloglog": np.pi**2 / 6}


@dataclass(frozen=True)
class Link:
    name: str
    of_mean: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]  # strictly inside its range, so that logarithms are finite
    slope: Callable[[Floats], Floats]  # of the mean, in the linear predictor

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


def _probability(p: Floats) -> Floats:
    return np.clip(p, EPSILON, 1 - EPSILON)


def _floored(slope: Floats) -> Floats:
    return np.maximum(slope, EPSILON)


_LINKS = [
    Link("identity", lambda mu: mu, lambda eta: eta, np.ones_like),
    Link("log", np.log, exp, exp),
    Link("inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / eta**2),
    Link(
        "logit",
        special.logit,
        lambda eta: _probability(special.expit(eta)),
        lambda eta: _floored(special.expit(eta) * special.expit(-eta)),
    ),
    Link(
        "probit",
        special.ndtri,
        lambda eta: _probability(special.ndtr(eta)),
        lambda eta: _floored(exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)),
    ),
    Link(
        "cloglog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _probability(-np.expm1(-exp(eta))),
        lambda eta: _floored(exp(eta - exp(eta))),
    ),
]


def link_named(name: str) -> Link:
    return next(link for link in _LINKS if link.name == name)
