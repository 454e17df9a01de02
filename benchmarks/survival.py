"""Cox's model: the time to prove the ten best models, and the coverage of its intervals."""

import sys

import numpy as np
import pandas as pd

import shortlist as sl
from benchmarks.measuring import heading, row, simulate
from benchmarks.reach import CASES, attempt

SIMULATIONS, VALIDATIONS = 400, 100
VALIDATED = ["concordance", "auc", "brier", "calibration_slope"]
EFFECTS = np.array([0.5, -0.3, 0.3, 0.0])
NAMES = [f"x{j}" for j in range(len(EFFECTS))]
TERMS = " + ".join(NAMES)
FORMULA = f"Surv(time, dead) ~ {TERMS}"
HORIZON = 0.5
TARGET = (0.92, 0.99)


def timed_table(predictors, rho, signal):
    """Whole days, so with many ties. About 70% of the rows have the event."""
    table, rng = simulate(1000, predictors, rho, signal), np.random.default_rng(0)
    event, censored = rng.exponential(365 * np.exp([-table.y, np.ones(1000)]))
    return table.assign(y=np.ceil(np.minimum(event, censored)), dead=event <= censored)


def cohort(rng, x, follow_up=2.0, frailty=1.0):
    """The baseline hazard is 1."""
    event = rng.exponential(np.exp(-x @ EFFECTS) / frailty)
    censored = rng.uniform(0, follow_up, len(x))
    table = pd.DataFrame(x, columns=NAMES)
    return table.assign(time=np.minimum(event, censored), dead=event < censored)


def plain(rng):
    return FORMULA, cohort(rng, rng.standard_normal((200, 4))), {}, 1.0


def few_events(rng):
    x = rng.standard_normal((30, 4))
    x[:, 0] = x[:, 0] > 0.5
    return FORMULA, cohort(rng, x, follow_up=1.0), {}, 1.0


def crowded(rng):
    noise = {f"z{j}": rng.standard_normal(30) for j in range(6)}
    table = cohort(rng, rng.standard_normal((30, 4)), follow_up=4.0).assign(**noise)
    return "Surv(time, dead) ~ .", table, {"max_terms": 1}, 1.0


def late_entry(rng):
    table = cohort(rng, rng.standard_normal((300, 4)))
    table["entry"] = rng.uniform(-0.5, 0.5, 300).clip(0)
    return f"Surv(entry, time, dead) ~ {TERMS}", table.query("entry < time"), {}, 1.0


def sites(rng, count=10, size=20):
    """A positive stable frailty of index 0.8 keeps hazards proportional, at 0.8 of the effects."""
    x, site = rng.standard_normal((count * size, 4)), np.arange(count * size) // size
    x[:, 0] = rng.standard_normal(count)[site]
    angle, index = rng.uniform(0, np.pi, count), 0.8
    frailty = np.sin(index * angle) / np.sin(angle) ** (1 / index)
    frailty *= (np.sin((1 - index) * angle) / rng.exponential(size=count)) ** (1 / index - 1)
    table = cohort(rng, x, frailty=frailty[site]).assign(site=site)
    return FORMULA, table, {"cluster": "site"}, index


def survey(rng):
    """Those who had the event are three times as likely to be drawn."""
    table = cohort(rng, rng.standard_normal((500, 4)))
    table["weight"] = np.where(table.dead, 1 / 0.6, 1 / 0.2)
    return FORMULA, table[rng.random(500) < 1 / table.weight], {"sampling_weights": "weight"}, 1.0


def matched(rng):
    """40 sets of six, whose own odds vary widely."""
    x, group = rng.standard_normal((240, 4)), np.arange(240) // 6
    case = rng.logistic(size=240) < x @ EFFECTS + rng.standard_normal(40)[group]
    table = pd.DataFrame(x, columns=NAMES).assign(case=case, group=group)
    return f"case ~ {TERMS} + strata(group)", table, {}, 1.0


DESIGNS = {
    "200 rows": plain,
    "30 rows, about 12 events": few_events,
    "30 rows, about 22 events, 10 predictors": crowded,
    "late entry": late_entry,
    "10 sites of 20, one effect by site": sites,
    "a survey that favours events": survey,
    "40 matched sets": matched,
}


def one_simulation(design, rng):
    formula, table, options, scale = design(rng)
    models = sl.search(formula, table, **options, jobs=1)
    found, truth = models.tidy().head(len(EFFECTS)), scale * EFFECTS
    covered = list((found.conf_low <= truth) & (truth <= found.conf_high))
    if design in (matched, crowded) or table.time.max() < HORIZON:
        return [*covered, np.nan]
    new = pd.DataFrame([[1.0, 0, 0, 0]], columns=NAMES)
    risk = -np.expm1(-((HORIZON * np.exp(EFFECTS[0])) ** scale))
    bounds = models.predict(new, "confidence", horizon=HORIZON).iloc[0]
    return [*covered, bounds.conf_low <= risk <= bounds.conf_high]


def one_validation(rng):
    """Whether each cross-validated interval holds what the model earns on 20,000 new rows."""
    model, new = sl.fit(FORMULA, plain(rng)[1]), cohort(rng, rng.standard_normal((20_000, 4)))
    found, truth = (
        sl.cross_validate(model, **rows, horizon=HORIZON, jobs=1).tidy().set_index("metric")
        for rows in ({}, {"test": new})
    )
    return ((found.conf_low <= truth.estimate) & (truth.estimate <= found.conf_high))[VALIDATED]


def validation():
    rng = np.random.default_rng(0)
    shares = pd.DataFrame([one_validation(rng) for _ in range(VALIDATIONS)]).mean()
    heading("95% cross-validated intervals", *VALIDATED)
    row("200 rows", *(f"{share:.1%}" for share in shares))


def main():
    formula = "Surv(y, dead) ~ ."
    attempt(timed_table(16, 0.5, "sparse"), formula)  # compiles
    heading("1,000 rows", *(f"ρ = {rho:g}, {signal}" for rho, signal in CASES))
    row("30 predictors", *(attempt(timed_table(30, *case), formula) for case in CASES))

    print()
    heading("95% intervals after a search", "effects", "worst effect", "a risk")
    missed = False
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(0)
        shares = pd.DataFrame(
            [one_simulation(design, rng) for _ in range(SIMULATIONS)], dtype=float
        ).mean()
        effects, risk = shares.iloc[:-1], shares.iloc[-1]
        row(
            name,
            f"{effects.mean():.1%}",
            f"{effects.min():.1%}",
            f"{risk:.1%}" if risk >= 0 else "",
        )
        missed |= not TARGET[0] <= effects.mean() <= TARGET[1]
    print()
    validation()
    return missed


if __name__ == "__main__":
    sys.exit(main())
