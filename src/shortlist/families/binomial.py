"""Events out of trials: present or absent, cases among those tested."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc, gammaln, rel_entr, xlogy

from shortlist.arrays import Floats
from shortlist.families.family import Family, Fault, fractional

ROUNDING = 0.00501  # a proportion saved with two decimals is this far from its true value


class Binomial(Family):
    name = "binomial"
    title = "Binomial model"
    links = ("logit", "probit", "cloglog")
    proportions = True
    discrete = True

    @property
    def ratio(self) -> str | None:
        return "odds ratio" if self.link.name == "logit" else None

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (rel_entr(y, mu) + rel_entr(1 - y, 1 - mu))

    def cumulative(self, y: Floats, mu: Floats, dispersion: float, trials: Floats) -> Floats:
        successes = y * trials
        below = betainc(
            np.maximum(trials - successes, 1e-300), np.maximum(successes + 1, 0), 1 - mu
        )
        return np.where(successes < -0.5, 0.0, np.where(y >= 1, 1.0, below))

    def loglik(self, y: Floats, deviance: float, weights: Floats, trials: Floats) -> float:
        mixed = (y > 0) & (y < 1)  # the saturated model fits the others with certainty
        p, n = y[mixed], trials[mixed]
        orderings = gammaln(n + 1) - gammaln(n * p + 1) - gammaln(n * (1 - p) + 1)
        saturated = orderings / n + xlogy(p, p) + xlogy(1 - p, 1 - p)
        return float(weights[mixed] @ saturated) - deviance / 2

    def start(self, y: Floats, weights: Floats) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    def edge(self, y: Floats) -> Floats:
        return (y == 1) * 1.0 - (y == 0)

    def can_be_overdispersed(self, y: Floats, trials: Floats) -> bool:
        return not self.quasi and bool(((y > 0) & (y < 1)).any())

    def faults(self, y: Floats, trials: Floats) -> Iterator[Fault]:
        grouped = "For counts, write cbind(successes, failures)."
        yield y < 0, "negative", f"A proportion lies between 0 and 1. {grouped}"
        yield (
            y > 1,
            "above 1",
            f"Successes cannot exceed trials. {grouped} For two codes such as 1 and 2, "
            "name the event with the option event. Divide a percentage by 100.",
        )
        if not self.quasi:
            yield (
                (y > 0) & (y < 1) & fractional(y * trials, ROUNDING * trials),
                "not a whole number of successes out of its trials",
                "Name the column of trials with the option weights, or for a share that counts "
                'nothing, use the family "quasibinomial".',
            )


class QuasiBinomial(Binomial):
    name = "quasibinomial"
    title = "Quasi-binomial model"
    estimates_dispersion = True
    quasi = True
