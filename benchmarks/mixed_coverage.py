"""Mixed models: how often the default 95% intervals hold the truth, and the checks cry wolf."""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl
from benchmarks.measuring import heading, row

SIMULATIONS = 300
EFFECTS = np.array([0.3, 0.3])  # of `level`, which is set by group, and of `x`, which is by row
TARGET = (0.91, 0.995)  # of the effects' intervals


class Study(NamedTuple):
    sizes: list[int]
    family: str = "gaussian"
    sd: float = 0.7
    slope_sd: float = 0.0
    bars: str = "(1 | g)"
    noise: str = ""


STUDIES = {
    "6 groups of 2 to 30 rows": Study([2, 3, 5, 10, 20, 30]),
    "the same, groups hardly differ": Study([2, 3, 5, 10, 20, 30], sd=0.2),
    "12 groups, a random slope": Study([10] * 12, slope_sd=0.4, bars="(x | g)"),
    "the same, slope left out": Study([10] * 12, slope_sd=0.4),
    "spread grows with x": Study([15] * 12, noise="unequal"),
    "binary, 6 groups of 30": Study([30] * 6, "binomial"),
    "binary, 60 groups of 4": Study([4] * 60, "binomial"),
    "Poisson, 6 groups of 10": Study([10] * 6, "poisson"),
    "Poisson fitted to clumped counts": Study([15] * 10, "poisson", noise="clumped"),
    "negative binomial, 10 groups": Study([15] * 10, "negbin", noise="clumped"),
    "gamma, 8 groups": Study([10] * 8, "gamma"),
}


def draw(study, rng):
    """The last two rows are new: one in the first group, and one in a group of its own."""
    count = len(study.sizes)
    g = np.r_[np.repeat(np.arange(count), study.sizes), 0, count]
    level, x = rng.standard_normal(count + 1)[g], rng.standard_normal(len(g))
    own = rng.standard_normal((2, count + 1))[:, g]
    eta = EFFECTS @ [level, x] + study.sd * own[0] + study.slope_sd * own[1] * x
    if study.family == "gaussian":
        y = eta + rng.standard_normal(len(g)) * (np.exp(x / 2) if study.noise else 1)
    elif study.family == "binomial":
        y = rng.random(len(g)) < expit(eta)
    elif study.family == "gamma":
        y = rng.gamma(4, np.exp(eta) / 4)
    else:
        y = rng.poisson(np.exp(1 + eta) * (rng.gamma(2, 0.5, len(g)) if study.noise else 1))
    return pd.DataFrame({"y": y, "level": level, "x": x, "g": g})


def one_simulation(study, rng):
    table, link = draw(study, rng), "log" if study.family == "gamma" else None
    model = sl.fit(f"y ~ level + x + {study.bars}", table[:-2], study.family, link=link)

    def holds(ends, truth):
        return list((ends.conf_low.to_numpy() <= truth) & (truth <= ends.conf_high.to_numpy()))

    new = [np.nan] * 2
    if study.family != "binomial":
        new = holds(model.predict(table[-2:], "prediction"), table.y[-2:].to_numpy())
    alarm = any(finding.check == "random slope" for finding in model.diagnose().findings)
    return [*holds(model.tidy()[1:], EFFECTS), *holds(model.variances()[:1], study.sd), *new, alarm]


def main():
    intervals = (
        "effect by group",
        "effect by row",
        "groups' sd",
        "row, known group",
        "row, new group",
    )
    heading("95% intervals", *intervals, "slope flagged")
    missed = False
    for name, study in STUDIES.items():
        rng = np.random.default_rng(0)
        shares = np.mean([one_simulation(study, rng) for _ in range(SIMULATIONS)], axis=0)
        row(name, *(f"{share:.0%}" if share >= 0 else "" for share in shares))
        missed |= not all(TARGET[0] <= share <= TARGET[1] for share in shares[:2])
    return missed


if __name__ == "__main__":
    sys.exit(main())
