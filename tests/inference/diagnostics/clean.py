"""Data for which the fitted model is right."""

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl

# By kind of data: its family, its response as the formula writes it, and how to draw it.
KINDS = {
    "gaussian": ("gaussian", "y", lambda rng, eta: eta + rng.normal(size=len(eta))),
    "binary": ("binomial", "y", lambda rng, eta: rng.binomial(1, expit(eta))),
    "grouped": ("binomial", "cbind(y, 12 - y)", lambda rng, eta: rng.binomial(12, expit(eta))),
    "poisson": ("poisson", "y", lambda rng, eta: rng.poisson(np.exp(1 + eta))),
    "sparse": ("poisson", "y", lambda rng, eta: rng.poisson(np.exp(eta - 0.7))),
    "negbin": ("negbin", "y", lambda rng, eta: rng.poisson(rng.gamma(2, np.exp(1 + eta) / 2))),
    "gamma": ("gamma", "y", lambda rng, eta: rng.gamma(3, np.exp(eta))),
    "quasipoisson": (
        "quasipoisson",
        "y",
        lambda rng, eta: rng.poisson(rng.gamma(np.exp(1 + eta) / 2, 2)),
    ),
    "quasibinomial": (
        "quasibinomial",
        "cbind(y, 12 - y)",
        lambda rng, eta: rng.binomial(12, rng.beta(5 * expit(eta), 5 * expit(-eta))),
    ),
}


def clean_model(kind, rows, predictors, rng):
    """Normal, uniform and skewed predictors in turn, and from 200 rows a factor of three levels."""
    draws = (
        lambda: rng.normal(size=rows),
        lambda: rng.uniform(-1.7, 1.7, rows),
        lambda: rng.exponential(size=rows) - 1,
    )
    data = pd.DataFrame({f"x{place}": draws[place % 3]() for place in range(predictors)})
    eta = data.to_numpy() @ (0.5 * (-1.0) ** np.arange(1, predictors + 1) / np.sqrt(predictors))
    if rows >= 200:
        data["g"] = rng.choice(list("abc"), rows)
        eta += 0.3 * (data.g == "b").to_numpy()
    family, response, draw = KINDS[kind]
    data["y"] = draw(rng, eta)
    return sl.fit(f"{response} ~ .", data, family, link="log" if kind == "gamma" else None)
