"""Random designs of every awkward kind, and their answers by fitting each model on the raw rows."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from shortlist.kernels.gaussian.engine import GaussianEngine
from shortlist.kernels.subsets import BASE, Ranking, Space

KINDS = [
    "plain",
    "factors",
    "empty",
    "collinear",
    "wide",
    "near_collinear",
    "units",
    "near_perfect",
]


class Case(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    space: Space

    def engine(self):
        return GaussianEngine(*self)


class Fitted(NamedTuple):
    size: int
    loss: float
    coefficients: np.ndarray
    variances: np.ndarray


def space_of(widths, intercept=True, needs=(), clashes=(), keep=(), max_terms=None):
    count = len(widths)
    owner = np.repeat(np.arange(BASE, count), [int(intercept), *widths])
    needed, clashing = np.eye(count, dtype=bool), np.zeros((count, count), bool)
    for term, parent in sorted(needs):
        needed[term] |= needed[parent]
    kept = needed[list(keep)].any(axis=0)
    for one, other in clashes:
        clashing[one, other] = clashing[other, one] = not (kept[one] and kept[other])
    limit = count if max_terms is None else max(max_terms, int(kept.sum()))
    return Space(owner, needed, clashing, kept, limit)


def simulate(rng, rows, terms, rho=0.5, signals=5, **rules):
    x = rng.normal(size=(rows, terms + 1))
    for j in range(2, terms + 1):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    x[:, 0] = 1
    y = x[:, rng.choice(terms, signals) + 1] @ rng.normal(size=signals) / 2 + rng.normal(size=rows)
    return Case(np.asfortranarray(x), y, None, space_of([1] * terms, **rules))


def random_case(seed, kind, most_terms=8):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    count = int(rng.integers(3, most_terms + 1))
    widths = np.ones(count, int)
    if kind == "factors" or (kind != "plain" and rng.random() < 0.5):
        widths = rng.choice([0, 1, 1, 2, 3] if kind == "empty" else [1, 1, 2, 3], count)
    widths[:3] = np.maximum(widths[:3], 1)

    def pairs(chance):
        found = [sorted(rng.choice(count, 2, replace=False))[::-1] for _ in range(count // 2)]
        return found if rng.random() < chance else []

    space = space_of(
        widths,
        intercept=rng.random() < 0.8,
        needs=pairs(0.4),
        clashes=pairs(0.3),
        keep=rng.choice(count, rng.choice([0, 0, 1, 2])),
        max_terms=int(rng.integers(count + 1)) if rng.random() < 0.3 else None,
    )
    p, base = len(space.owner), int((space.owner == BASE).sum())
    rows = int(rng.integers(4, p + 3)) if kind == "wide" else p + int(rng.integers(5, 60))
    x = rng.normal(size=(rows, p)) + rng.choice([0, 1, 4]) * rng.normal(size=(rows, 1))
    x[:, :base] = 1
    for _ in range(rng.integers(1, 4)):
        target, *sources = rng.choice(np.arange(base, p), 3, replace=False)
        if kind == "empty":
            own = np.flatnonzero(space.needs[space.owner[target]][space.owner[:target]])
            x[:, target] = x[:, own].sum(axis=1) * rng.integers(2)
        elif kind == "collinear":
            x[:, target] = x[:, sources[: rng.integers(1, 3)]].sum(axis=1)
    if kind == "near_collinear":
        x[:, target] = x[:, sources].sum(axis=1) + 10 ** rng.uniform(-6, -2) * rng.normal(size=rows)
    signal = x @ (rng.normal(size=p) * (rng.random(p) < 0.4))
    y = signal + rng.normal(size=rows) * (1e-6 if kind == "near_perfect" else rng.choice([1, 5]))
    if kind == "units":
        x[:, base:] += base * 10 ** rng.uniform(0, 8, p - base)
        x[:, base:] *= 10 ** rng.uniform(-30, 30, p - base)
    weights = rng.lognormal(size=rows) if rng.random() < 0.4 else None
    x = np.asfortranarray(x)
    x.flags.writeable = False
    return Case(x, y, weights, space)


def criterion(case, name="aicc"):
    rows, sizes = len(case.y), np.arange(case.x.shape[1] + 1.0)
    k, barred = sizes + 2, sizes + 3 >= rows
    if name == "cp":
        return Ranking(np.where(barred, np.inf, 1 / case.y.var()), 2 * k - rows)
    aicc = 2 * k * rows / np.maximum(rows - k - 1, 1)
    penalty = {"aic": 2 * k, "aicc": aicc, "bic": k * np.log(rows)}[name]
    return Ranking(np.where(barred, np.inf, np.exp(np.minimum(penalty / rows, 600))), 0 * k)


def admissible(space):
    count = len(space.keep)
    models = np.array(list(itertools.product([False, True], repeat=count)), bool)
    fine = (models >= space.keep).all(axis=1) & (models.sum(axis=1) <= space.max_terms)
    fine &= ((models @ space.needs) == models).all(axis=1)
    return models[fine & ~((models @ space.clashes) & models).any(axis=1)]


def fit_one(case, inside):
    x, y, weights, space = case
    weights = np.ones(len(y)) if weights is None else weights
    base = int((space.owner == BASE).sum())
    origin = np.where(space.owner == BASE, 0, x[0]) * base  # exact, where a mean is huge
    z = (x - origin) * np.sqrt(weights)[:, None]
    units = np.linalg.norm(z, axis=0)
    z, target = z / np.where(units > 0, units, 1), y * np.sqrt(weights)
    kept = list(np.flatnonzero(np.append(inside, True)[space.owner]))
    if kept and np.linalg.matrix_rank(z[:, kept], tol=1e-11) < len(kept):
        columns, kept = kept, []
        for column in columns:
            if np.linalg.matrix_rank(z[:, [*kept, column]], tol=1e-11) > len(kept):
                kept.append(column)
    solution = np.linalg.lstsq(z[:, kept], target, rcond=1e-15)[0]
    loss = ((target - z[:, kept] @ solution) ** 2).sum()
    back = (np.eye(len(origin)) - np.outer(space.owner == BASE, origin))[:, kept] / units[kept]
    spread = ((back @ np.linalg.pinv(z[:, kept], rcond=1e-15)) ** 2).sum(axis=1)
    return Fitted(
        len(kept) - base, loss, back @ solution, spread * loss / max(len(y) - len(kept), 1)
    )


class Truth:
    def __init__(self, case):
        self.case, self.inside = case, admissible(case.space)
        fits = [fit_one(case, model) for model in self.inside]
        self.size, self.loss, self.coefficients, self.variances = map(
            np.array, zip(*fits, strict=True)
        )
        self.place = {model.tobytes(): place for place, model in enumerate(self.inside)}

    def scores(self, ranking):
        allowed = np.isfinite(ranking.scale[self.size])
        scale = np.where(allowed, ranking.scale[self.size], 0)
        return np.where(allowed, scale * self.loss + ranking.shift[self.size], np.inf)

    def check_models(self, models):
        """The models are admissible, distinct and rightly fitted. Returns their places."""
        places = [self.place[model.tobytes()] for model in models.inside]
        assert len(set(places)) == len(places)
        np.testing.assert_array_equal(models.size, self.size[places])
        np.testing.assert_allclose(models.loss, self.loss[places], rtol=1e-6)
        return places

    def check_best(self, found, ranking, top):
        scores = self.scores(ranking)
        expected = np.sort(scores[np.isfinite(scores)])[:top]
        assert found.proven
        np.testing.assert_allclose(scores[self.check_models(found.models)], expected, rtol=1e-7)

    def check_by_size(self, found, largest):
        sizes = np.unique(self.size[self.size <= largest])
        assert found.proven
        np.testing.assert_array_equal(found.models.size, sizes)
        expected = [self.loss[self.size == size].min() for size in sizes]
        np.testing.assert_allclose(self.loss[self.check_models(found.models)], expected, rtol=1e-7)

    def check_moments(self, moments, ranking):
        scores = self.scores(ranking)
        if np.isinf(scores).all():
            assert moments is None
            return
        weights = (scores.min() / scores) ** (len(self.case.y) / 2)
        weights /= weights.sum()
        mean = weights @ self.coefficients
        variance = weights @ (self.variances + (self.coefficients - mean) ** 2)
        np.testing.assert_allclose(moments.best_weight, weights.max(), rtol=1e-5)
        np.testing.assert_allclose(
            moments.importance, weights @ self.inside, rtol=1e-5, atol=1e-250
        )
        np.testing.assert_allclose(moments.variance, variance, rtol=1e-5, atol=1e-200)
        assert (abs(moments.mean - mean) <= 1e-5 * np.sqrt(variance) + 1e-100).all()


@cache
def solved(seed, kind):
    case = random_case(seed, kind)
    return case, Truth(case)
