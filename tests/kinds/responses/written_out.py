"""The families' likelihoods from their definitions, and the table that R analysed."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, softmax

R = json.loads((Path(__file__).parents[2] / "reference" / "responses.json").read_text())
DATA = pd.DataFrame(R["data"])
LATENT = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def ordinal(y, x, point, link="logit"):
    """`y` counts from 0, and `point` holds the thresholds, then the coefficients."""
    cuts = np.r_[-np.inf, point[: y.max()], np.inf]
    eta = x @ point[y.max() :]
    return np.log(LATENT[link].cdf(cuts[y + 1] - eta) - LATENT[link].cdf(cuts[y] - eta))


def multinomial(y, x, point):
    etas = np.column_stack([np.ones(len(y)), x]) @ point.reshape(-1, y.max())
    return np.log(softmax(np.column_stack([np.zeros(len(y)), etas]), axis=1)[np.arange(len(y)), y])


def beta(y, x, point):
    """log φ; a threshold for each end that occurs; the intercept and the coefficients."""
    rest = list(point[1:])
    low = rest.pop(0) if y.min() == 0 else -np.inf
    high = rest.pop(0) if y.max() == 1 else np.inf
    eta, precision = rest[0] + x @ rest[1:], np.exp(point[0])
    zero, one = expit(low - eta), expit(eta - high)
    inner = stats.beta.pdf(y.clip(1e-9, 1 - 1e-9), expit(eta) * precision, expit(-eta) * precision)
    return np.log(np.select([y == 0, y == 1], [zero, one], (1 - zero - one) * inner))


def two_part(y, x, point, family):
    """With the same columns in both parts. Any shape comes first, then both intercepts."""
    if family.endswith("negbin"):
        theta, point = 1 / (np.sinh(point[0]) ** 2 + 1e-8), point[1:]
    count, zero = point[2:].reshape(2, -1)
    mean, chance = np.exp(point[0] + x @ count), expit(point[1] + x @ zero)
    law = stats.nbinom(theta, theta / (theta + mean)) if "negbin" in family else stats.poisson(mean)
    if family.startswith("zi"):
        return np.log(chance * (y == 0) + (1 - chance) * law.pmf(y))
    return np.log(np.where(y == 0, chance, (1 - chance) * law.pmf(y) / law.sf(0)))
