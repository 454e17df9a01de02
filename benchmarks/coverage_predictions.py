"""How often a fit's 95% intervals hold a contrast of means, a mean, and a new observation."""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl
from benchmarks.coverage import CASES, EFFECTS, NAMES
from benchmarks.measuring import heading, row

SIMULATIONS, LEAST = 300, 0.92
MEANS = {
    "Gaussian, equal variance, 100 rows": lambda eta: eta,
    "Gaussian, unequal variance, 100 rows": lambda eta: eta,
    "binomial, 200 rows": expit,
    "overdispersed counts, 100 rows": lambda eta: np.exp(1.5 + eta),
}


def holds(ends, truth):
    return ((ends.conf_low <= truth) & (truth <= ends.conf_high)).to_numpy()


def one_simulation(case, mean, rng):
    (x, y, options), (new_x, new_y, _) = case(rng), case(rng)
    model = sl.fit("y ~ .", pd.DataFrame(x, columns=NAMES).assign(y=y), **options)
    new, others = pd.DataFrame(new_x, columns=NAMES), x[:, 1:] @ EFFECTS[1:]
    contrast = (mean(others + EFFECTS[0]) - mean(others - EFFECTS[0])).mean()
    shares = [
        holds(model.contrasts("x0", at=[-1, 1]), contrast)[0],
        holds(model.predict(new, "confidence"), mean(new_x @ EFFECTS)).mean(),
    ]
    if mean is expit:
        return [*shares, np.nan, np.nan]
    inside = holds(model.predict(new, "prediction"), new_y)
    return [*shares, inside.mean(), inside[new.x0 > new.x0.quantile(0.9)].mean()]


def main():
    heading("data", "a contrast", "a mean", "a new row", "in the tenth with the largest x0")
    missed = False
    for name, mean in MEANS.items():
        rng = np.random.default_rng(0)
        runs = [one_simulation(CASES[name][0], mean, rng) for _ in range(SIMULATIONS)]
        shares = np.mean(runs, axis=0)
        row(name, *(f"{share:.1%}" if share >= 0 else "" for share in shares))
        missed |= bool(np.nanmin(shares[:3]) < LEAST)
    return missed


if __name__ == "__main__":
    sys.exit(main())
