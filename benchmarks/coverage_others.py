"""How often the 95% intervals of effect sizes, the bootstrap and a test table hold the truth."""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl
from benchmarks.measuring import heading, row

SIMULATIONS, LEAST = 300, 0.9
RISKS = np.array([0.15, 0.35])


def holds(table, truth, place=0):
    return table.conf_low.iloc[place] <= truth <= table.conf_high.iloc[place]


def errors(rng, rows, awkward):
    """With variance 1, and skewed if awkward."""
    return (rng.gamma(4, size=rows) - 4) / 2 if awkward else rng.normal(size=rows)


def effect_sizes(rng, awkward):
    group, x, z = np.arange(40) % 2, *rng.normal(size=(2, 40))
    table = pd.DataFrame({"group": group, "x": x, "z": z, "shifted": 0.8 * group})
    table = table.assign(shifted=table.shifted + errors(rng, 40, awkward))
    table = table.assign(y=0.75 * x + errors(rng, 40, awkward))
    return {
        "Cohen's d, 20 a group": holds(sl.cohens_d("shifted ~ group", table), 0.8),
        "a correlation, 40 rows": holds(sl.correlation("y ~ x", table), 0.6),
        "partial η², 40 rows": holds(sl.fit("y ~ x + z", table).effect_sizes(), 0.36),
    }


def risks(rng, awkward):
    group = np.arange(60 if awkward else 200) % 2
    table = pd.DataFrame({"group": group, "y": rng.random(len(group)) < RISKS[group]})
    odds = RISKS / (1 - RISKS)
    truths = {
        sl.odds_ratio: odds[1] / odds[0],
        sl.risk_ratio: RISKS[1] / RISKS[0],
        sl.risk_difference: RISKS[1] - RISKS[0],
    }
    return {
        f"{size.__name__.replace('_', ' ')} of two groups": holds(size("y ~ group", table), truth)
        for size, truth in truths.items()
    }


def bootstrapped(rng, awkward):
    x = rng.normal(size=100)
    table = pd.DataFrame({"x": x, "y": x + errors(rng, 100, awkward) * np.exp(awkward * x / 2)})
    found = sl.bootstrap(sl.fit("y ~ x", table), 500, jobs=1).tidy()
    return {"a bootstrapped slope, 100 rows": holds(found, 1, 1)}


def patients(rng, rows, awkward):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": rng.random(rows) < expit(x - 2.2 * awkward)})


class Tested:
    """One model, whose true performance a very large table gives."""

    def __init__(self):
        self.models, self.truths = {}, {}
        for awkward in (False, True):
            rng = np.random.default_rng(1)
            model = self.models[awkward] = sl.fit("y ~ x", patients(rng, 300, awkward))
            found = sl.cross_validate(model, test=patients(rng, 300_000, awkward))
            self.truths[awkward] = found.tidy().set_index("metric").estimate

    def __call__(self, rng, awkward):
        model, truths = self.models[awkward], self.truths[awkward]
        test = patients(rng, 200, awkward).assign(site=np.arange(200) // 50)
        found = sl.cross_validate(model, test=test, by="site")
        table = found.tidy().set_index("metric")
        names = ("log_loss", "auc", "calibration_slope", "observed_expected")
        held = {f"{n} on 200 test rows": holds(table.loc[[n]], truths[n]) for n in names}
        sites = found.by_site().set_index("metric")
        for name in names:
            own = sites.loc[name].dropna(subset="conf_low")
            covered = (own.conf_low <= truths[name]) & (truths[name] <= own.conf_high)
            held[f"{name} at a site of 50 of them"] = covered.mean()
        curve, (intercept, slope) = (
            sl.roc(found).calibration_curve(smooth=True),
            model.tidy().estimate,
        )
        x = (np.log(curve.predicted / (1 - curve.predicted)) - intercept) / slope
        inside = expit(x - 2.2 * awkward).between(curve.conf_low, curve.conf_high)
        return held | {"the calibration curve's band there": inside.mean()}


def main():
    least = 1.0
    heading("interval", "usual data", "skewed, few or rare")
    for simulation in (effect_sizes, risks, bootstrapped, Tested()):
        rng = np.random.default_rng(0)
        usual, awkward = (
            pd.DataFrame([simulation(rng, each) for _ in range(SIMULATIONS)]).mean()
            for each in (False, True)
        )
        for name in usual.index:
            row(name, f"{usual[name]:.1%}", f"{awkward[name]:.1%}")
        least = min(least, usual.min(), awkward.min())
    return bool(least < LEAST)


if __name__ == "__main__":
    sys.exit(main())
