"""Where a proof stops being practical: the ten best models by AICc, on one thread."""

import numpy as np

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, timed

LIMIT = 20  # seconds
CASES = (
    (0.0, "noise"),
    (0.5, "sparse"),
    (0.5, "dense"),
    (0.8, "sparse"),
    (0.8, "dense"),
    (0.95, "sparse"),
)
SHAPES = (
    (1000, 80),
    (1000, 100),
    (1000, 130),
    (1000, 160),
    (10_000, 200),
    (200, 60),
    (200, 80),
    (100, 60),
)


def attempt(table, formula="y ~ .", **options):
    """The time of a proof, or how far from the optimum the answer can be when time runs out."""
    seconds, models = timed(
        lambda: sl.search(formula, table, top=10, time_limit=LIMIT, jobs=1, **options)
    )
    return duration(seconds) if models.exact else f"gap {models.gap:.1f}"


def with_factors(count):
    """Every second predictor is cut into four levels."""
    table = simulate(1000, count)
    cut = {
        name: np.array(list("abcd"))[np.digitize(table[name], [-0.7, 0, 0.7])]
        for name in table.columns[1::2]
    }
    return table.assign(**cut)


def clumped(table):
    """Counts whose log mean is half the linear response, noise and all."""
    return table.assign(y=np.random.default_rng(0).poisson(np.exp(1 + table.y / 2)))


def main():
    for family, count in ("gaussian", 16), ("binomial", 16), ("binomial", 36):
        attempt(simulate(1000, count, family=family))  # compiles
    heading("rows × predictors", *(f"ρ = {rho:g}, {signal}" for rho, signal in CASES))
    for rows, count in SHAPES:
        row(f"{rows:,} × {count}", *(attempt(simulate(rows, count, *case)) for case in CASES))
    for count in (25, 35, 45, 55, 70):
        tables = (simulate(1000, count, *case, family="binomial") for case in CASES)
        row(f"1,000 × {count}, logistic", *map(attempt, tables))
    attempt(clumped(simulate(200, 16)), family="negbin")  # compiles
    for count in (30, 40):
        tables = (clumped(simulate(1000, count, *case)) for case in CASES)
        row(f"1,000 × {count}, negative binomial", *(attempt(t, family="negbin") for t in tables))

    print()
    heading("1,000 rows, ρ = 0.5, sparse", "time")
    for count in (40, 60, 80):
        row(f"{count} terms, half of them factors of 4 levels", attempt(with_factors(count)))
    for count in (8, 11, 14):
        terms = count * (count + 1) // 2
        row(
            f"{count} predictors and all their pairs ({terms} terms)",
            attempt(simulate(1000, count), "y ~ .^2"),
        )
    row("160 predictors, by BIC", attempt(simulate(1000, 160), criterion="bic"))
    row("160 predictors, at most 10 terms", attempt(simulate(1000, 160), max_terms=10))
    table = simulate(1000, 300, family="binomial")
    seconds, _ = timed(lambda: sl.search("y ~ .", table, method="both", jobs=1))
    row("300 predictors, logistic, stepwise", duration(seconds))


if __name__ == "__main__":
    main()
