"""Random tables, and independent fits to check ours against."""

import itertools

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf


def mixed_table(seed, rows=60, family="gaussian"):
    """Two factors, four numbers of which two are nearly collinear, weights and an exposure."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    table["d"] = table.a + 10.0 ** -rng.integers(0, 5) * rng.normal(size=rows)
    table["f"] = rng.permutation(np.resize(["p", "q", "r"], rows))
    table["g"] = rng.permutation(np.resize(["u", "v"], rows))
    table["w"] = rng.integers(1, 4, rows)
    table["t"] = rng.uniform(1, 2, rows)
    eta = 0.6 * table.a + 0.5 * (table.f == "q") + 0.3 * table.b * (table.g == "v")
    draw = {
        "gaussian": lambda: eta + rng.normal(size=rows),
        "binomial": lambda: 1 * (rng.logistic(size=rows) < eta),
        "poisson": lambda: rng.poisson(2 * np.exp(eta)),
        "negbin": lambda: rng.poisson(2 * np.exp(eta) * rng.gamma(2, 0.5, rows)),
        "gamma": lambda: rng.gamma(6, np.exp(eta / 3) / 6),
    }
    return table.assign(y=draw[family.removeprefix("quasi")]())


def noise_table(seed, rows, columns):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(columns))])


def admissible(terms, keep=(), max_terms=99, exclusive=()):
    """Every subset in which each interaction has its margins."""
    parts = {term: set(term.split(":")) for term in terms}
    for size in range(min(len(terms), max_terms) + 1):
        for subset in map(set, itertools.combinations(terms, size)):
            margins = {t for t in terms if any(parts[t] < parts[held] for held in subset)}
            if {*keep, *margins} <= subset and not any(set(pair) <= subset for pair in exclusive):
                yield [term for term in terms if term in subset]


def least_squares(terms, table, weights=None, intercept=True):
    right = " + ".join([str(int(intercept)), *terms])
    return smf.wls(f"y ~ {right}", table, weights=table[weights] if weights else 1.0).fit()


def logistic(terms, table):
    formula = f"y ~ {' + '.join(['1', *terms])}"
    return smf.glm(formula, table, family=sm.families.Binomial()).fit(tol=1e-12)


def aicc(loglik, k, rows):
    return -2 * loglik + 2 * k * rows / (rows - k - 1)
