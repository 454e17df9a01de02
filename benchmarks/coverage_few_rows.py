"""How often 95% intervals hold where rows are few: debiased effects, and CV+ predictions."""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import shortlist as sl
from benchmarks.measuring import heading, row

SIMULATIONS = 200, 100  # of the plain Gaussian cases, and of the others
PREDICTIONS = 40  # simulations, each with NEW_ROWS to predict
NEW_ROWS = 200
FEW = (0.8, -0.5, 0.5, 0.3, 0.3)
MILD = tuple(0.6 * effect for effect in FEW)
LEAST = 0.92


def counts(rng, eta, _):
    return rng.poisson(np.exp(1 + eta) * rng.gamma(2, 0.5, len(eta)))


# Each takes the linear predictor and the predictors, and comes with its options.
RESPONSES = {
    "normal": (lambda rng, eta, x: rng.normal(eta), {}),
    "unequal": (lambda rng, eta, x: rng.normal(eta, np.exp(0.6 * x[:, 0])), {}),
    "sites": (
        lambda rng, eta, x: rng.normal(eta + 0.7 * rng.normal(size=len(x) // 5).repeat(5), 0.7),
        {"cluster": "site"},
    ),
    "binary": (lambda rng, eta, x: rng.logistic(size=len(eta)) < eta, {}),
    "poisson": (lambda rng, eta, x: rng.poisson(np.exp(1 + eta)), {"family": "poisson"}),
    "overdispersed": (counts, {"family": "poisson"}),
    "negbin": (counts, {"family": "negbin"}),
    "gamma": (lambda rng, eta, x: rng.gamma(3, np.exp(eta)), {"family": "gamma", "link": "log"}),
}


@dataclass(frozen=True)
class Case:
    rows: int
    columns: int
    effects: tuple[float, ...] = FEW
    response: str = "normal"
    factors: int = 0  # of four levels; the first two matter
    summed: bool = False  # whether x0 is mostly the sum of the next twenty

    def draw(self, rng, rows):
        """A table, the options for it, and the true effects."""
        x = rng.normal(size=(rows, self.columns))
        if self.summed:
            x[:, 0] = 0.2 * x[:, 1:21].sum(axis=1) + 0.44 * x[:, 0]
        else:
            x = 0.7**0.5 * x + 0.3**0.5 * rng.normal(size=(rows, 1))
        if self.response == "sites":
            x[:, 0] = x[::5, 0].repeat(5)
        truth = np.r_[self.effects, np.zeros(self.columns - len(self.effects))]
        table, eta = pd.DataFrame(x).add_prefix("x"), x @ truth
        for factor in range(self.factors):
            levels = rng.permutation(np.arange(rows) % 4)
            effects = np.array([0, 1, -0.7, 0.4]) * (factor < 2)
            table[f"f{factor}"] = np.array(list("abcd"))[levels]
            eta, truth = eta + effects[levels], np.r_[truth, effects[1:]]
        respond, options = RESPONSES[self.response]
        if "cluster" in options:
            table["site"] = np.arange(rows) // 5
        return table.assign(y=respond(rng, eta, x)), options, truth


EFFECTS = {
    "Gaussian": Case(50, 40),
    "Gaussian, near two rows a coefficient": Case(60, 32),
    "Gaussian, wide": Case(100, 150),
    "Gaussian, 20 rows": Case(20, 30),
    "every effect real": Case(50, 40, (0.5, -0.5) * 20),
    "unequal variance": Case(50, 40, response="unequal"),
    "ten factors": Case(60, 15, factors=10),
    "16 sites, x0 by site": Case(80, 60, response="sites"),
    "binomial": Case(100, 70, response="binary"),
    "binomial, log odds ratios up to 2": Case(100, 70, (2, -1.5, 1), "binary"),
    "Poisson": Case(60, 50, MILD, "poisson"),
    "overdispersed counts as Poisson": Case(60, 40, MILD, "overdispersed"),
    "negative binomial": Case(60, 40, MILD, "negbin"),
    "gamma": Case(60, 40, MILD, "gamma"),
    "x0 sums 20 real effects, and has none": Case(50, 40, (0, *[0.3] * 20), summed=True),
    "the same, wide": Case(60, 100, (0, *[0.3] * 20), summed=True),
}
PREDICTED = {
    "lasso": (Case(60, 100), sl.shrink, {}),
    "ridge": (Case(60, 100), sl.shrink, {"alpha": 0}),
    "relaxed lasso, 30 rows": (Case(30, 50), sl.shrink, {"relax": True, "n_penalties": 20}),
    "search for 2 terms": (Case(60, 100), sl.search, {"max_terms": 2, "top": 1}),
    "lasso, unequal variance": (Case(60, 100, response="unequal"), sl.shrink, {}),
    "lasso, 12 sites": (Case(60, 100, response="sites"), sl.shrink, {}),
    "lasso, overdispersed counts": (Case(60, 100, MILD, "overdispersed"), sl.shrink, {}),
}


def widths(effects):
    return (effects.conf_high - effects.conf_low).median()


def one_search(case, rng):
    table, options, truth = case.draw(rng, case.rows)
    # The intervals do not depend on the search, so the smallest will do.
    models = sl.search("y ~ .", table, **options, max_terms=0, top=1, jobs=1, criterion="aicc")
    effects, ratio = models.judged[1:], np.nan
    if models.uncertainty and "family" not in options and case.response != "binary":
        ratio = widths(effects) / widths(models.global_model.tidy()[1:])
    false = effects.clear[truth == 0].sum() / max(effects.clear.sum(), 1)
    covered = (effects.conf_low <= truth) & (truth <= effects.conf_high)
    return covered.to_numpy(), false, ratio, models.approximate


def one_prediction(case, fit, own, rng):
    table, options, _ = case.draw(rng, case.rows + NEW_ROWS)
    new = table[case.rows :]
    band = fit("y ~ .", table[: case.rows], **options, **own, jobs=1).predict(new, "prediction")
    covered = new.y.between(band.conf_low, band.conf_high)
    return covered.mean(), covered[new.x0 > new.x0.quantile(0.9)].mean()


def effects_table(cases=EFFECTS):
    heading("data", "rows", "effects", "debiased", "covered", "worst", "false discoveries", "width")
    for name, case in cases.items():
        rng = np.random.default_rng(0)
        plain = case.response in ("normal", "unequal") and not (case.factors or case.summed)
        runs = [one_search(case, rng) for _ in range(SIMULATIONS[not plain])]
        covered, false, ratio, debiased = (np.mean(part, 0) for part in zip(*runs, strict=True))
        shares = (f"{share:.1%}" for share in (debiased, covered.mean(), covered.min(), false))
        row(name, case.rows, len(covered), *shares, "" if np.isnan(ratio) else f"{ratio:.2f}")
        yield covered.mean()


def predictions_table(cases=PREDICTED):
    heading("fit", "covered", "in the tenth with the largest x0")
    for name, setting in cases.items():
        rng = np.random.default_rng(0)
        overall, extreme = np.mean([one_prediction(*setting, rng) for _ in range(PREDICTIONS)], 0)
        row(name, f"{overall:.1%}", f"{extreme:.1%}")
        yield overall


def main():
    covered = list(effects_table())
    print()
    return min(covered + list(predictions_table())) < LEAST


if __name__ == "__main__":
    sys.exit(main())
