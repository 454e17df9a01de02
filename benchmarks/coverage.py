"""How often nominal 95% intervals hold the true effect after a search."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import shortlist as sl
from benchmarks.measuring import heading, row

SIMULATIONS, IMPUTED_SIMULATIONS = 1000, 200
EFFECTS = np.array([0.25, -0.25, 0.15, -0.15, 0.1, 0, 0, 0])  # weak, so selection is unsure
NAMES = [f"x{j}" for j in range(len(EFFECTS))]
IMPUTING = {"incomplete": "impute", "imputations": 20}
TARGET = (0.93, 0.97)


def predictors(rng, rows):
    shared = rng.standard_normal((rows, 1))
    return 0.3**0.5 * shared + 0.7**0.5 * rng.standard_normal((rows, len(EFFECTS)))


def equal_variance(rng):
    x = predictors(rng, 100)
    return x, x @ EFFECTS + rng.standard_normal(100), {}


def unequal_variance(rng):
    x = predictors(rng, 100)
    return x, x @ EFFECTS + np.exp(0.6 * x[:, 0]) * rng.standard_normal(100), {}


def binary(rng):
    x = predictors(rng, 200)
    return x, 1 * (rng.logistic(size=200) < x @ EFFECTS), {}


def stratified_survey(rng):
    """Counts in 8 strata, each with 4 units of 10 rows."""
    x, site = predictors(rng, 320), np.arange(320) // 10
    y = rng.poisson(np.exp(x @ EFFECTS + 0.4 * rng.standard_normal(32)[site]))
    columns = {"w": rng.lognormal(5, 0.5, 32)[site], "stratum": site // 4}
    design = {"sampling_weights": "w", "sampling_strata": "stratum", "cluster": "site"}
    return x, y, design | {"family": "poisson", "columns": columns}


def clumped_counts(rng, rows=100, family="poisson"):
    x = predictors(rng, rows)
    return x, rng.poisson(np.exp(1.5 + x @ EFFECTS) * rng.gamma(2, 0.5, rows)), {"family": family}


def amounts(rng):
    x = predictors(rng, 30)
    return x, rng.gamma(1.5, np.exp(x @ EFFECTS)), {"family": "gamma", "link": "log"}


def clumped_counts_of_all_sizes(rng):
    """x0 spans a wide range, so the variance is far from proportional to the mean."""
    x = predictors(rng, 100)
    x[:, 0] *= 3
    return x, rng.poisson(np.exp(1.5 + x @ EFFECTS) * rng.gamma(2, 0.5, 100)), {"family": "poisson"}


def sites(rng):
    """x0 is measured once a site, and sites differ as much as rows within them do."""
    x, site = predictors(rng, 120), np.arange(120) // 10
    x[:, 0] = rng.standard_normal(12)[site]
    y = x @ EFFECTS + rng.standard_normal(12)[site] + rng.standard_normal(120)
    return x, y, {"cluster": "site"}


def few_events(rng):
    x = predictors(rng, 80)
    return x, 1 * (rng.logistic(size=80) < x @ EFFECTS - 1.5), {}


def survey(rng):
    """Those with the event and a high x0 are drawn five times as often as the others."""
    x = predictors(rng, 1000)
    y = 1 * (rng.logistic(size=1000) < x @ EFFECTS)
    chance = np.where(y * x[:, 0] > 0, 0.75, 0.15)
    drawn = rng.random(1000) < chance
    return x[drawn], y[drawn], {"sampling_weights": "w", "columns": {"w": 1 / chance[drawn]}}


def ratings(rng, rows=150):
    x = predictors(rng, rows)
    return x, np.digitize(x @ EFFECTS + rng.logistic(size=rows), [-1, 0, 1]), {"family": "ordinal"}


def categories(rng, rows=250):
    """The effects are those of the last level against the first."""
    x = predictors(rng, rows)
    utilities = np.outer(x @ EFFECTS, [0, -1, 1]) + rng.gumbel(size=(rows, 3))
    return x, utilities.argmax(axis=1), {"family": "multinomial"}


def shares(rng, rows=50, spread=0.0):
    x = predictors(rng, rows)
    mean, precision = expit(x @ EFFECTS), 12 * np.exp(spread * x[:, 0])
    y = rng.beta(precision * mean, precision * (1 - mean))
    return x, y.clip(1e-9, 1 - 1e-9), {"family": "beta"}


def shares_with_ends(rng):
    x, y, options = shares(rng, 100)
    end = np.digitize(x @ EFFECTS + rng.logistic(size=100), [-1.5, 2.5])
    return x, np.choose(end, [0, y, 1]), options


def with_zeros(rng, family, clumped):
    x = predictors(rng, 150)
    mean = np.exp(1.5 + x @ EFFECTS) * (rng.gamma(3, 1 / 3, 150) if clumped else 1)
    return x, rng.poisson(mean) * (rng.random(150) < 0.7), {"family": family}


def with_gaps(rng, x, high):
    """x0, x2 and x5 each lack about a quarter of their values, mostly where `high` is."""
    chances = expit(4 * pd.Series(high).rank(pct=True).to_numpy() - 3.3)
    return np.where(rng.random(x.shape) < np.outer(chances, [1, 0, 1, 0, 0, 1, 0, 0]), np.nan, x)


def imputed(case):
    def simulate(rng):
        x, y, options = case(rng)
        return with_gaps(rng, x, y), y, options | IMPUTING

    return simulate


def imputed_survival(rng):
    """A negative y is a censored time. Gaps are commonest in those who leave early."""
    x = predictors(rng, 200)
    event, censored = rng.exponential(np.exp(-x @ EFFECTS)), rng.exponential(2, 200)
    y = np.where(event < censored, event, -censored)
    return with_gaps(rng, x, -np.abs(y)), y, IMPUTING | {"formula": "Surv(abs(y), y > 0) ~ {}"}


def imputed_mixed(rng):
    """x0 varies both between sites and within them."""
    x, site = predictors(rng, 200), np.arange(200) // 10
    x[:, 0] += rng.standard_normal(20)[site]
    y = x @ EFFECTS + rng.standard_normal(20)[site] + rng.standard_normal(200)
    return with_gaps(rng, x, y), y, IMPUTING | {"formula": "y ~ {} + (1 | site)"}


CASES = {
    "Gaussian, equal variance, 100 rows": (equal_variance, NAMES),
    "Gaussian, unequal variance, 100 rows": (unequal_variance, NAMES),
    "binomial, 200 rows": (binary, NAMES),
    "overdispersed counts, 100 rows": (clumped_counts, NAMES),
    "the same, with means that span a hundredfold range": (clumped_counts_of_all_sizes, NAMES),
    "a site-level predictor, 12 sites of 10 rows": (sites, ["x0"]),
    "binomial, about 15 events in 80 rows": (few_events, NAMES),
    "a survey that favours events, about 300 rows": (survey, NAMES),
    "a stratified survey of counts, 32 units": (stratified_survey, NAMES),
    "few rows: 30 overdispersed counts": (partial(clumped_counts, rows=30), NAMES),
    "few rows: 30, negative binomial": (partial(clumped_counts, rows=30, family="negbin"), NAMES),
    "few rows: 30, gamma": (amounts, NAMES),
    "few rows: 30, ordinal": (partial(ratings, rows=30), NAMES),
    "few rows: 60, multinomial": (partial(categories, rows=60), NAMES),
    "ordinal, 150 rows": (ratings, NAMES),
    "multinomial, 250 rows": (categories, NAMES),
    "beta, 50 rows": (shares, NAMES),
    "beta with unequal precision, 100 rows": (partial(shares, rows=100, spread=0.6), NAMES),
    "ordered beta, 100 rows": (shares_with_ends, NAMES),
    **{
        f"{family}, {'clumped' if clumped else 'Poisson'} counts, 150 rows": (
            partial(with_zeros, family=family, clumped=clumped),
            NAMES,
        )
        for family, clumped in (
            ("zi_poisson", False),
            ("zi_poisson", True),
            ("zi_negbin", True),
            ("hurdle_poisson", False),
            ("hurdle_negbin", True),
        )
    },
    "imputed, Gaussian, 100 rows": (imputed(equal_variance), NAMES),
    "imputed, binomial, 200 rows": (imputed(binary), NAMES),
    "imputed, further: ordinal, 150 rows": (imputed(ratings), NAMES),
    "imputed, further: multinomial, 250 rows": (imputed(categories), NAMES),
    "imputed, further: beta, 100 rows": (imputed(partial(shares, rows=100)), NAMES),
    "imputed, further: zero-inflated, 150 rows": (
        imputed(partial(with_zeros, family="zi_poisson", clumped=False)),
        NAMES,
    ),
    "imputed, Cox, 200 rows": (imputed_survival, NAMES),
    "imputed, mixed, 20 sites of 10 rows": (imputed_mixed, NAMES),
}


def covers(table):
    """By term. A term that was left out is taken as exactly 0."""
    bounds = (
        table.drop_duplicates("term", keep="last")
        .set_index("term")
        .reindex(NAMES)[["conf_low", "conf_high"]]
        .fillna(0)
    )
    return (bounds.conf_low <= EFFECTS) & (bounds.conf_high >= EFFECTS)


def one_simulation(case, rng):
    x, y, options = case(rng)
    table = pd.DataFrame(x, columns=NAMES).assign(y=y, site=np.arange(len(y)) // 10)
    zero_part = " | 1" * options.get("family", "").startswith(("zi_", "hurdle_"))
    options = dict(options)
    table = table.assign(**options.pop("columns", {}))
    formula = options.pop("formula", "y ~ {}").format(" + ".join(NAMES))
    models = sl.search(formula + zero_part, table, **options, jobs=1)
    refitted = sl.fit(models.best.formula, table, options.get("family"), incomplete="drop")
    return covers(models.tidy()), covers(refitted.tidy())


def main(word="", runs=0):
    """Only the cases whose name holds this word, and perhaps with another number of runs."""
    heading("data", "shortlist", "worst term", "refitting the chosen model")
    missed = False
    for name, (case, terms) in CASES.items():
        if word not in name:
            continue
        rng = np.random.default_rng(0)
        count = int(runs) or (IMPUTED_SIMULATIONS if "imputed" in name else SIMULATIONS)
        found = [one_simulation(case, rng) for _ in range(count)]
        ours, refitted = (pd.DataFrame(part).mean()[terms] for part in zip(*found, strict=True))
        real = refitted[[term for term in terms if EFFECTS[NAMES.index(term)]]]
        row(name, f"{ours.mean():.1%}", f"{ours.min():.1%}", f"{real.mean():.1%}")
        missed |= not TARGET[0] <= ours.mean() <= TARGET[1]
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
