"""Random problems with the awkward features of real ones."""

import numpy as np
from scipy import special, stats

from shortlist.families.registry import family_named
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.glm.fitter import GlmFitter
from shortlist.kernels.subsets import BASE, Ranking, Space
from shortlist.subsets.engine import SubsetEngine

NAMES = [
    "binomial/logit",
    "binomial/probit",
    "binomial/cloglog",
    "poisson/log",
    "negbin/log",
    "gamma/log",
    "gamma/inverse",
]


class Case(GlmData):
    @property
    def likelihood(self):
        return f"{self.family.name}/{self.family.link.name}"

    @property
    def constant(self):
        """The saturated log-likelihood, of a binomial or Poisson response."""
        y, weights = self.y, self.weights
        if self.family.name == "binomial":
            return stats.binom.logpmf(np.rint(y * self.trials), self.trials, y) @ (
                weights / self.trials
            )
        return weights @ stats.poisson.logpmf(y, y) if self.family.name == "poisson" else 0.0


def make_problem(name, x, y, weights=None, offset=None):
    y = np.asarray(y, float)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    offset = np.zeros(len(y)) if offset is None else offset
    x = np.array(x, float, order="F")
    x.flags.writeable = False
    return Case(x, y, weights, offset, family_named(*name.split("/")), weights)


def engine_of(problem, space, widening=1.0):
    return SubsetEngine(GlmFitter(problem, space.owner), space, widening)


def plain_space(owner, terms=None, max_terms=None):
    terms = max(owner, default=BASE) + 1 if terms is None else terms
    nothing = np.zeros((terms, terms), bool)
    limit = terms if max_terms is None else max_terms
    return Space(
        np.array(owner, int), np.eye(terms, dtype=bool), nothing, np.zeros(terms, bool), limit
    )


def aic(width, price=2.0):
    return Ranking(np.ones(width + 1), price * np.arange(width + 1.0))


def respond(name, eta, weights, rng):
    if name.startswith("binomial"):
        return rng.binomial(weights.astype(int), special.expit(eta)) / weights
    mean = np.exp(np.clip(eta, -20, 6))
    if name.startswith("gamma"):
        return rng.gamma(4, np.exp(np.clip(eta / 3, -3, 3)) / 4)
    spread = rng.gamma(2, 0.5, len(eta)) if name.startswith("negbin") and rng.random() < 0.8 else 1
    return rng.poisson(mean * spread)


def numeric_case(name, rows, terms, seed=0, signal=0.3):
    """Correlated numeric terms, of which every third matters."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, terms))
    x[:, 1:] += 0.5 * x[:, :-1]
    y = respond(name, signal * x[:, ::3].sum(axis=1), np.ones(rows), rng)
    return make_problem(name, np.c_[np.ones(rows), x], y), plain_space(range(BASE, terms))


def awkward_case(name, rng, most_terms=5):
    rows, terms = int(rng.choice([12, 25, 60])), int(rng.integers(most_terms - 2, most_terms + 1))
    intercept = name == "gamma/inverse" or rng.random() < 0.85
    blocks, needs = [], np.eye(terms, dtype=bool)
    for term in range(terms):
        kind = rng.choice(["number", "factor", "rare", "product", "copy", "none"], p=KINDS)
        block = rng.normal(size=(rows, 1))
        if kind == "factor":  # its last level may not occur
            block = np.eye(4)[rng.choice(4, rows, p=[0.4, 0.35, 0.2, 0.05])][:, 1:]
        elif kind == "rare":
            block = np.eye(rows)[rng.choice(rows, 2)].sum(axis=0)[:, None]
        elif kind == "product" and term >= 2:
            a, b = rng.choice(term, 2, replace=False)
            block = (blocks[a][:, :, None] * blocks[b][:, None]).reshape(rows, -1)[:, :4]
            needs[term] |= needs[a] | needs[b]
        elif kind == "copy" and term >= 1:
            block = 2 * blocks[rng.integers(term)][:, :1] + intercept
        elif kind == "none":
            block = np.zeros((rows, rng.integers(2)))
        blocks.append(block)
    x = np.hstack([np.ones((rows, int(intercept))), *blocks])
    owner = np.repeat(np.arange(BASE, terms), [intercept] + [block.shape[1] for block in blocks])
    weights = rng.integers(1, 4, rows) * 1.0 if rng.random() < 0.4 else np.ones(rows)
    offset = rng.uniform(0, 0.5, rows) * (rng.random() < 0.4)
    effects = rng.normal(size=len(owner)) * rng.choice([0, 0.5, 1.5], len(owner))
    y = respond(name, x @ effects + offset, weights, rng)
    x = x * np.where(owner == BASE, 1, 10.0 ** rng.choice([0, 0, 0, -6, 7], len(owner)))

    keep = needs[rng.integers(terms)] & (rng.random() < 0.3)
    clashes = np.triu(rng.random((terms, terms)) < rng.choice([0, 0.25]), 1) & ~np.outer(keep, keep)
    limit = max(int(keep.sum()), int(rng.integers(1, terms + 1)) if rng.random() < 0.4 else terms)
    space = Space(owner, needs, clashes | clashes.T, keep, limit)
    return make_problem(name, x, y, weights, offset), space


KINDS = [0.4, 0.2, 0.12, 0.14, 0.08, 0.06]
