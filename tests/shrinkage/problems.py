"""Random problems, and the optimality conditions written out from their definition."""

import numpy as np
import pandas as pd
from scipy.linalg import orth

FAMILIES = [
    ("gaussian", None),
    ("binomial", None),
    ("poisson", None),
    ("gaussian", None),
    ("binomial", "probit"),
    ("binomial", "cloglog"),
    ("gamma", "log"),
    ("gamma", "inverse"),
    ("negbin", None),
]


def table(seed, rows=120, columns=5, family="gaussian", rho=0.5):
    """Numbers x0…, factors f and g, weights w, an exposure t, and a response y."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) * np.sqrt(1 - rho) + rng.normal(size=(rows, 1)) * rho**0.5
    data = pd.DataFrame(x).add_prefix("x")
    data["f"] = rng.permutation(np.resize(list("abcd"), rows))
    data["g"] = rng.permutation(np.resize(list("uvw"), rows))
    data["w"], data["t"] = rng.integers(1, 6, rows), rng.uniform(0.5, 2, rows)
    eta = 0.8 * x[:, 0] - 0.5 * x[:, 1] + (data.f == "b") * (0.7 + 0.6 * x[:, 0])
    data["y"] = {
        "gaussian": lambda: eta + rng.normal(size=rows),
        "binomial": lambda: (rng.logistic(size=rows) < eta) * 1,
        "poisson": lambda: rng.poisson(np.exp(eta / 2 + 0.5)),
        "negbin": lambda: rng.poisson(rng.gamma(2, np.exp(eta / 2))),
        "gamma": lambda: rng.gamma(4, np.exp(eta / 3)),
    }[family]()
    return data


def random_problem(seed):
    """A formula, a table and options: tall or wide, collinear or not, weighted or not."""
    rng = np.random.default_rng(seed)
    family, link = FAMILIES[seed % len(FAMILIES)]
    rows, columns = [(30, 70), (40, 25), (200, 6), (60, 8)][rng.integers(4)]
    data = table(seed, rows, columns, family, rng.choice([0, 0.6, 0.99, 0.99999]))
    data["twin"], data["total"] = 3 * data.x0 - 1, data.x1 + data.x2
    extras = ["f", "f * g", "x0 * f", "twin", "total", "ns(t, 3)", "x1:x2", "I(x1^2)"]
    extras += ["offset(log(t))", "0"] * (link != "inverse")
    terms = [f"x{j}" for j in range(columns)] + [term for term in extras if rng.random() < 0.35]
    options = {
        "family": family,
        "link": link,
        "weights": "w" if rng.random() < 0.5 else None,
        "alpha": rng.choice([1, 1, 0.5, 0.05, 0]),
        "keep": ["x3"] * (rng.random() < 0.3),
    }
    return f"y ~ {' + '.join(terms)}", data, options


def missed_optimality(result, penalty, estimates):
    """The most by which any term misses its KKT condition."""
    design, alpha = result.tuning.design, result.procedure.alpha
    family = design.reader.family
    x, link, beta = design.x, family.link, np.array(estimates)
    root = np.sqrt(design.weights / design.weights.sum())
    eta = x @ beta + design.offset
    mu = link.mean(eta)
    scores = root * (design.y - mu) * link.slope(eta) / family.variance(mu)
    x = x * root[:, None]
    missed = [abs(scores @ root) * design.formula.intercept]
    for term in reversed(range(len(design.terms))):
        own = design.owner == term
        margins = np.isin(design.owner, [-1, *result.tuning.rows.terms.margins.get(term, ())])
        shared = np.linalg.lstsq(x[:, margins], x[:, own], rcond=1e-12)[0]
        rest = x[:, own] - x[:, margins] @ shared
        if np.linalg.norm(rest) < 1e-9:
            continue
        basis = orth(rest, rcond=1e-9)
        beta[margins] += shared @ beta[own]
        theta, slope = basis.T @ rest @ beta[own], basis.T @ scores
        length, price = np.linalg.norm(theta), penalty * alpha * np.sqrt(len(theta))
        if term in result.procedure.keep:
            missed.append(np.linalg.norm(slope))
        elif length < 1e-9 and alpha:
            missed.append(np.linalg.norm(slope) - price)
        else:
            pull = penalty * (1 - alpha) + price / (length or 1)
            missed.append(np.linalg.norm(slope - pull * theta))
    return max(missed)
