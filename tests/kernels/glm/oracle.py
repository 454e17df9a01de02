"""Fits each model on its own, with numpy and scipy alone, and separation by linear programming."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from shortlist.kernels.subsets import BASE

LINKS = {  # the mean, its derivative, and the link
    "logit": (special.expit, lambda e: special.expit(e) * special.expit(-e), special.logit),
    "probit": (special.ndtr, lambda e: np.exp(-e * e / 2) / np.sqrt(2 * np.pi), special.ndtri),
    "cloglog": (
        lambda e: -np.expm1(-np.exp(e)),
        lambda e: np.exp(e - np.exp(e)),
        lambda m: np.log(-np.log1p(-m)),
    ),
    "log": (np.exp, np.exp, np.log),
    "inverse": (np.reciprocal, lambda e: -1 / e**2, np.reciprocal),
}
FAILURES = {  # 1 - mean, without cancellation
    "logit": lambda e: special.expit(-e),
    "probit": lambda e: special.ndtr(-e),
    "cloglog": lambda e: np.exp(-np.exp(e)),
}


class Reference(NamedTuple):
    size: int
    loss: float
    deviance: float
    separated: bool
    coefficients: np.ndarray
    variances: np.ndarray
    infinite: np.ndarray
    pearson: float
    means: np.ndarray


def admissible(space):
    for flags in product([True, False], repeat=len(space.keep)):
        inside = np.array(flags, bool)
        legal = not (space.needs[inside] & ~inside).any() and not (space.keep & ~inside).any()
        if legal and not space.clashes[inside][:, inside].any() and inside.sum() <= space.max_terms:
            yield inside


def independent(x):
    kept = []
    for j in range(x.shape[1]):
        if len(x) and np.linalg.matrix_rank(x[:, [*kept, j]], 1e-9) > len(kept):
            kept.append(j)
    return kept


def separated_rows(x, sides):
    edge = sides != 0
    if not (edge.any() and x.size):
        return np.zeros(len(x), bool)
    count, width = edge.sum(), x.shape[1]
    answer = optimize.linprog(
        np.r_[np.zeros(width), -np.ones(count)],
        A_ub=np.c_[-sides[edge, None] * x[edge], np.eye(count)],
        b_ub=np.zeros(count),
        A_eq=np.c_[x[~edge], np.zeros(((~edge).sum(), count))],
        b_eq=np.zeros((~edge).sum()),
        bounds=[(None, None)] * width + [(0, 1)] * count,
    )
    rows = np.zeros(len(x), bool)
    rows[edge] = answer.x[width:] > 0.5
    return rows


def scoring(name, x, y, weights, offset, theta=np.inf, start=None):
    """Fisher scoring with step halving: coefficients, deviance, working weights and residuals."""
    family, link = name.split("/")
    mean, slope, forward = LINKS[link]

    def at(beta):
        eta = x @ beta + offset
        mu = mean(eta)
        residual = y - mu
        if family == "binomial":
            rest = FAILURES[link](eta)
            unit, variance = special.rel_entr(y, mu) + special.rel_entr(1 - y, rest), mu * rest
            residual = y * rest - (1 - y) * mu
        elif family == "gamma":
            unit, variance = y / mu - 1 - np.log(y / mu), mu**2
        elif family == "poisson":
            unit, variance = special.kl_div(y, mu), mu
        else:
            unit = special.rel_entr(y, mu) - (y + theta) * np.log1p((y - mu) / (mu + theta))
            variance = mu + mu**2 / theta
        scale = np.sqrt(weights / np.maximum(variance, 1e-300))
        return 2 * weights @ unit, scale * slope(eta), scale * residual

    level = (y.sum() + 0.5) / (len(y) + 1)
    aim = np.full(len(y), forward(level)) - (0 if link == "inverse" else offset)
    beta = np.linalg.lstsq(x, aim)[0] if start is None else start
    deviance, root, residual = at(beta)
    for _ in range(300):
        # The negative binomial's observed information, without which a small θ takes very long.
        ratio = np.sqrt((y + theta) / (mean(x @ beta + offset) + theta)) if theta < np.inf else 1
        step = np.linalg.lstsq(x * (root * ratio)[:, None], residual / ratio)[0]
        gain, length = residual @ (root * (x @ step)), 1.0
        if gain < (1e-20 if start is None else 1e-17):
            break
        while length > 1e-12:
            ahead = at(beta + length * step)
            overshot = ahead[2] @ (ahead[1] * (x @ step)) < -gain / 2
            if ahead[0] <= deviance + 1e-11 and not overshot:
                break
            length /= 2
        else:
            break
        beta, (deviance, root, residual) = beta + length * step, ahead
    return beta, deviance, root, residual


def negbin_loss(y, mu, weights, theta):
    steps = np.r_[0, np.cumsum(np.log1p(np.arange(y.max(initial=0)) / theta))]
    terms = steps[y.astype(int)] + special.xlogy(y, mu) - (y + theta) * np.log1p(mu / theta)
    return -2 * weights @ (terms - special.gammaln(y + 1))


def best_theta(x, y, weights, offset):
    """The highest of the profile likelihood's peaks."""
    last = [None]

    def means(theta):
        last[0] = scoring("negbin/log", x, y, weights, offset, theta, last[0])[0]
        return np.exp(x @ last[0] + offset)

    def slope(log_theta):
        theta = np.exp(log_theta)
        mu = means(theta)
        steps = np.r_[0, np.cumsum(1 / (theta + np.arange(y.max(initial=0))))]
        terms = steps[y.astype(int)] - np.log1p(mu / theta) + (mu - y) / (mu + theta)
        return theta * (1 + theta) * (weights @ terms)

    if not y.any():
        return 1e-8
    grid, peaks = np.log([1e5, 1e3, 100, 20, 5, 1, 0.2, 0.003]), [1e8]
    for (high, falling), (low, rising) in pairwise((at, slope(at)) for at in grid):
        if rising > 0 >= falling:
            peaks.append(np.exp(optimize.brentq(slope, low, high, xtol=1e-8)))
    return min(peaks, key=lambda theta: negbin_loss(y, means(theta), weights, theta))


@np.errstate(all="ignore")
def fit(problem, space, inside):
    family, link = problem.likelihood.split("/")
    width, held = len(space.owner), np.flatnonzero(np.r_[inside, True][space.owner])
    units = np.linalg.norm(problem.x, axis=0) + ~problem.x.any(axis=0)
    held = held[independent((problem.x / units)[:, held])]
    x, y = (problem.x / units)[:, held], problem.y
    sides = (y == 1) * (family == "binomial") - (y == 0) * 1.0
    rest = ~separated_rows(x, sides)
    kept = independent(x[rest])
    others = [len(independent(np.delete(x[rest], j, 1))) for j in range(len(held))]
    data = x[rest][:, kept], y[rest], problem.weights[rest], problem.offset[rest]
    theta = best_theta(*data) if family == "negbin" else np.inf
    beta, deviance, root, residual = scoring(problem.likelihood, *data, theta)

    means = y.copy()
    means[rest] = LINKS[link][0](data[0] @ beta + data[3])
    loss = deviance - 2 * problem.constant
    if family == "negbin":
        loss = negbin_loss(y, means, problem.weights, theta)
    elif family == "gamma":
        shape = problem.weights.sum() / deviance
        density = shape * (np.log(shape * y / means) - y / means) - special.gammaln(shape)
        loss = -2 * problem.weights @ (density - np.log(y))
    coefficients, variances, infinite = np.zeros(width), np.zeros(width), np.zeros(width, bool)
    coefficients[held[kept]] = beta
    variances[held[kept]] = (np.linalg.pinv(data[0] * root[:, None]) ** 2).sum(axis=1)
    infinite[held] = np.equal(others, len(kept))
    size = len(held) - np.count_nonzero(space.owner == BASE)
    estimates = coefficients / units, variances / units**2, infinite
    return Reference(size, loss, deviance, not rest.all(), *estimates, residual @ residual, means)
