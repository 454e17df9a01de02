"""How often diagnose() finds a group of outliers: where there is none, and where there is one."""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl
from benchmarks.measuring import heading, row
from shortlist.kinds.glm.diagnostics.influence import influence
from shortlist.kinds.glm.diagnostics.masking import hidden_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals

SIMULATIONS = 200
SIZES = (15, 30, 100, 1000)
MOST_ALARMS = 0.05

# By name: the family, the response as the formula writes it, and how to draw it.
RESPONSES = {
    "Gaussian": ("gaussian", "y", lambda rng, eta: eta + 0.3 * rng.normal(size=len(eta))),
    "Gaussian, t₅ errors": (
        "gaussian",
        "y",
        lambda rng, eta: eta + 0.25 * rng.standard_t(5, len(eta)),
    ),
    "Gaussian, exponential errors": (
        "gaussian",
        "y",
        lambda rng, eta: eta + 0.3 * rng.exponential(size=len(eta)),
    ),
    "Poisson": ("poisson", "y", lambda rng, eta: rng.poisson(np.exp(3 + eta))),
    "Poisson, mean about 1": ("poisson", "y", lambda rng, eta: rng.poisson(np.exp(eta))),
    "negative binomial": (
        "negbin",
        "y",
        lambda rng, eta: rng.poisson(rng.gamma(10, np.exp(3 + eta) / 10)),
    ),
    "gamma": ("gamma", "y", lambda rng, eta: rng.gamma(10, np.exp(eta))),
    "grouped binomial": (
        "binomial",
        "cbind(y, 40 - y)",
        lambda rng, eta: rng.binomial(40, expit(eta)),
    ),
}


def residuals_of(name, rows, rng, group=0):
    """One normal and one lognormal predictor, and from 30 rows a factor with a rare level.

    The first `group` rows lie 4 SDs out along the normal one, with a linear predictor 2.5 too low.
    """
    data = pd.DataFrame({"x": rng.normal(size=rows), "z": rng.lognormal(size=rows)})
    data.loc[: group - 1, "x"] = 4 + 0.2 * rng.normal(size=group)
    eta = 0.4 * data.x.to_numpy() - 0.05 * data.z.to_numpy() - 2.5 * (np.arange(rows) < group)
    if rows >= 30:
        data["g"] = rng.permutation(np.resize(list("aaaaabbbbc"), rows))
    family, response, draw = RESPONSES[name]
    link = "log" if family == "gamma" else None
    model = sl.fit(f"{response} ~ .", data.assign(y=draw(rng, eta)), family, link=link)
    return Residuals(model.fit)


def main(count=SIMULATIONS):
    planted = ((30, 3), (100, 10))
    found = (f"{group} of {rows} found (one at a time)" for rows, group in planted)
    heading("response", *(f"false alarms, {rows:,} rows" for rows in SIZES), *found)
    missed = False
    for name in RESPONSES:
        rng, cells = np.random.default_rng(0), []
        for rows in SIZES:
            groups = [hidden_group(residuals_of(name, rows, rng)) for _ in range(count)]
            share = np.mean([group is not None for group in groups])
            missed |= share > MOST_ALARMS and "errors" not in name  # which break the model
            cells.append(f"{share:.1%}")
        for rows, size in planted:
            hits = np.zeros(2)
            for _ in range(count // 2):
                residuals = residuals_of(name, rows, rng, size)
                group = hidden_group(residuals)
                together = group is not None and set(range(size)) <= set(group.places)
                hits += together, influence(residuals)[1][:size].all()
            cells.append("{:.0%} ({:.0%})".format(*hits / (count // 2)))
        row(name, *cells)
    return missed


if __name__ == "__main__":
    sys.exit(int(main(*map(int, sys.argv[1:]))))
