"""Likelihoods written out in full, with dense matrices, and data to try them on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

R = json.loads((Path(__file__).parents[2] / "reference" / "mixed.json").read_text())
STUDY = pd.DataFrame(R["data"])

# By bar: each block's grouping, and its slopes.
BARS = {
    "(1 | g)": [("g", ["one"])],
    "(0 + t | g)": [("g", ["t"])],
    "(t | g)": [("g", ["one", "t"])],
    "(t || g)": [("g", ["one"]), ("g", ["t"])],
    "(1 | g) + (1 | h)": [("g", ["one"]), ("h", ["one"])],
    "(1 | g/h)": [("g", ["one"]), ("gh", ["one"])],
    "(t | g) + (1 | h)": [("g", ["one", "t"]), ("h", ["one"])],
}


def study(seed, rows=60, groups=6, columns=3):
    """Few groups of very unequal size. x0 is measured by group, and `eta` has no noise of rows."""
    rng = np.random.default_rng(seed)
    g = np.r_[np.arange(groups), rng.choice(groups, rows - groups, p=rng.dirichlet([0.7] * groups))]
    h, t, x = (
        rng.permutation(np.arange(rows) % 5),
        rng.normal(size=rows),
        rng.normal(size=(rows, columns)),
    )
    x[:, 0] = rng.normal(size=groups)[g]
    sds = rng.choice([0, 0.4, 1.0], 3)
    eta = 0.5 * x[:, 1] + sds @ [
        rng.normal(size=groups)[g],
        rng.normal(size=groups)[g] * t,
        rng.normal(size=5)[h],
    ]
    table = pd.DataFrame(x).add_prefix("x").assign(g=g, h=h, gh=5 * g + h, t=t, one=1.0, eta=eta)
    return table.assign(y=eta + rng.normal(size=rows), w=rng.uniform(0.5, 2, rows)), rng


def parameters(bar):
    return sum(len(slopes) * (len(slopes) + 1) // 2 for _, slopes in BARS[bar])


def loaded(data, bar, theta):
    """ZΛ."""
    parts, theta = [], list(theta)
    for group, slopes in BARS[bar]:
        triangle, members = (
            np.zeros((len(slopes),) * 2),
            data[group][:, None] == np.unique(data[group]),
        )
        triangle[np.tril_indices(len(slopes))] = [
            theta.pop(0) for _ in range(sum(range(len(slopes) + 1)))
        ]
        parts += [members * line[:, None] for line in triangle.T @ [data[name] for name in slopes]]
    return np.hstack(parts)


def arrays(table):
    return {name: column.to_numpy() for name, column in table.items()}


def linear_loglik(data, x, bar, theta):
    z, n = loaded(data, bar, theta), len(x)
    low = np.linalg.cholesky(np.diag(1 / data["w"]) + z @ z.T)
    rss = np.linalg.qr(np.linalg.solve(low, np.c_[x, data["y"]]), "r")[-1, -1] ** 2
    return -np.log(np.diag(low)).sum() - n / 2 * (1 + np.log(2 * np.pi * rss / n))


def laplace_loglik(row_loglik, fixed, z):
    """With each row's derivatives by differences."""
    u, step = np.zeros(z.shape[1]), 1e-3
    for _ in range(12):
        below, here, above = (row_loglik(fixed + z @ u + side * step) for side in (-1, 0, 1))
        precision = np.eye(len(u)) + (z.T * (2 * here - below - above) / step**2) @ z
        u += np.linalg.solve(precision, z.T @ (above - below) / (2 * step) - u).clip(-1, 1)
    return here.sum() - (u @ u + np.linalg.slogdet(precision)[1]) / 2


def highest(function, starts):
    return -min(minimize(lambda point: -function(point), start, tol=1e-4).fun for start in starts)
