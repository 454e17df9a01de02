"""Defaults, refusals, comparisons, validation and advice, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import shortlist as sl
from tests.kinds.responses import written_out
from tests.kinds.responses.written_out import DATA

WORDS = ["poor", "fair", "good", "best"]
TABLE = DATA.assign(
    word=np.array(WORDS)[DATA.rating - 1],
    answer=np.where(DATA.index == 6, "yse", np.where(DATA.rating > 2, "yes", "no")),
    percent=100 * DATA.cover,
)


def test_labels_choose_the_family_and_keep_their_order():
    expected = sl.fit("rating ~ x", TABLE, "ordinal").tidy()
    ordered = TABLE.assign(word=pd.Categorical(TABLE.word, WORDS, ordered=True))
    listed = 'factor(word, levels = c("poor", "fair", "good", "best")) ~ x'
    for model in (sl.fit("word ~ x", ordered), sl.fit(listed, TABLE, "ordinal")):
        assert model.tidy().term.tolist() == ["poor|fair", "fair|good", "good|best", "x"]
        assert_allclose(model.tidy().estimate, expected.estimate)
    assert sl.fit("word ~ x", TABLE).tidy().part.tolist() == ["fair", "good", "poor"] * 2
    assert len(sl.fit("answer ~ x", TABLE, "multinomial").predict().columns) == 3


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("percent ~ x", {"family": "beta"}, r"above 1 in row \d+.*I\(percent / 100\)"),
        ("I(share - 0.5) ~ x", {"family": "beta"}, "negative in row"),
        ("I(1 * (x > 0)) ~ z", {"family": "beta"}, "binomial"),
        ("word ~ x", {"family": "ordinal"}, r"no order.*factor\(word, levels = c\("),
        ("share ~ x", {"family": "ordinal"}, r"whole numbers.*ordered\(share\)"),
        ("answer ~ x", {}, '"yse" there, first in row 7'),
        ("I(count + 1) ~ x", {"family": "zi_negbin"}, 'no zeros.*"negbin"'),
        ("I(count + 1) ~ x", {"family": "hurdle_poisson"}, 'no zeros.*"poisson"'),
        ("I(1 * (count > 0)) ~ x", {"family": "zi_poisson"}, "only ever 0 or 1"),
        ("share ~ x", {"family": "hurdle_negbin"}, "fractional"),
        ("word ~ x", {"family": "zi_poisson"}, "needs numbers"),
        ("count ~ x | z", {"family": "poisson"}, "takes no bar.*zi_negbin"),
        ("rating ~ x | z", {"family": "ordinal"}, "takes no bar"),
        ("share ~ x | z", {"family": "beta"}, "takes no bar"),
        ("choice ~ x + (1 | site)", {}, "no random effects.*cluster"),
        ("choice ~ x + offset(z)", {}, "no offset"),
        ("x ~ z", {"family": "multinomial"}, "limit"),
        ("rating ~ x", {"family": "ordinal", "link": "log"}, "logit, probit or cloglog"),
        ("rating ~ x", {"family": "ordinal", "firth": True}, "Firth"),
        ("rating ~ x", {"family": "ordinal", "subset": "rating == 2"}, "constant"),
    ],
)
def test_bad_input_is_refused_with_the_way_out(formula, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, TABLE, **options)


FORMULAS = {
    "poisson": "count ~ x",
    "negbin": "count ~ x + f",
    "zi_poisson": "count ~ x",
    "zi_negbin": "count ~ x + f | z",
    "hurdle_negbin": "count ~ x | z",
}


def test_one_call_compares_counts_of_one_and_two_parts():
    models = sl.compare(FORMULAS, DATA, {name: name for name in FORMULAS})
    alone = {name: sl.fit(formula, DATA, name) for name, formula in FORMULAS.items()}
    table = models.table()
    assert_allclose(table.aicc, [alone[name].glance().aicc[0] for name in table.model])
    mixed = sum(row.weight * alone[row.model].predict() for row in table.itertuples())
    assert_allclose(models.average().predict(), mixed)
    assert set(models.tidy().part) == {"count", "zero"}
    assert "nan" not in models.render().split()
    for options in ({"criterion": "cv", "folds": 3}, {"cluster": "site"}):
        other = sl.compare(FORMULAS, DATA, list(FORMULAS), **options)
        assert other.table().model.iloc[-1] == "poisson"


def test_a_comparison_that_one_part_wins_is_still_validated():
    rng = np.random.default_rng(0)
    table = DATA.assign(count=rng.poisson(np.exp(DATA.x / 2)))
    models = sl.compare(["count ~ x", "count ~ x | z"], table, ["poisson", "hurdle_poisson"])
    assert models.best.formula == "count ~ x"
    scores = sl.cross_validate(models, test=table).tidy().set_index("metric").estimate
    assert scores.log_loss == pytest.approx(-models.best.glance().loglik[0] / len(table))


@pytest.mark.parametrize("family", ["zi_negbin", "hurdle_negbin"])
def test_averaged_predictions_are_close_to_those_of_each_models_own_theta(family):
    """One level has no zeros, so that half the models have an infinite coefficient."""
    table = DATA.assign(count=DATA["count"].mask((DATA.f == "c") & (DATA["count"] == 0), 2))
    searched = sl.search("count ~ x + f | f", table, family, keep="x")
    formulas = [f"count ~ {count} | {zero}" for count in ("x", "x + f") for zero in "1f"]
    ours, exact = searched.average(), sl.compare(formulas, table, family).average()
    assert_allclose(ours.predict(), exact.predict(), rtol=5e-3)
    losses = [sl.cross_validate(each, test=table).tidy().estimate[0] for each in (ours, exact)]
    assert losses[0] == pytest.approx(losses[1], abs=1e-3)


def test_nesting_goes_part_by_part():
    small, large, other = (
        sl.fit(f"count ~ {terms}", DATA, "zi_negbin")
        for terms in ("x | z", "x + f | z", "x + z | 1")
    )
    rise = 2 * (large.glance().loglik - small.glance().loglik)[0]
    assert sl.anova(small, large).statistic[1] == pytest.approx(rise)
    with pytest.raises(sl.ShortlistError, match="not nested"):
        sl.anova(other, large)


@pytest.mark.parametrize("family", ["zi_negbin", "hurdle_poisson"])
def test_log_loss_is_the_likelihood_of_unseen_counts(family):
    train, test = DATA[:120], DATA[120:]
    model = sl.fit("count ~ x", train, family)
    own = written_out.two_part(test["count"], test[["x"]], model.fit.point, family)
    scores = sl.cross_validate(model, test=test).tidy().set_index("metric").estimate
    assert scores.log_loss == pytest.approx(-own.mean())


def test_ratings_are_validated_by_their_chances():
    train, test = DATA[:120], DATA[120:]
    model = sl.fit("rating ~ x + f", train, "ordinal")
    chances, seen = model.predict(test).to_numpy(), np.eye(4)[test.rating - 1]
    validated = sl.cross_validate(model, test=test)
    scores = validated.tidy().set_index("metric").estimate
    assert scores.log_loss == pytest.approx(-np.log(chances[seen == 1]).mean())
    assert scores.rps == pytest.approx(((chances - seen).cumsum(axis=1)[:, :3] ** 2).mean())
    counts = validated.confusion().set_index("observed").to_numpy()
    assert scores.accuracy == pytest.approx(np.trace(counts) / 60)
    assert (
        model.confusion().iloc[:, 1:].sum(axis=1).tolist() == np.bincount(train.rating)[1:].tolist()
    )
    folds = sl.cross_validate(model, 5).predictions()
    assert np.ptp(pd.crosstab(folds.fold, folds.observed).to_numpy(), axis=0).max() <= 1


def simulated(seed, rows=400):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    mean, kept = expit(1.5 * x), rng.random(rows) < 0.65
    share = rng.beta(5 * mean, 5 - 5 * mean).clip(1e-9, 1 - 1e-9)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "rating": 1 + np.digitize(x + rng.logistic(size=rows), [-2, -0.5, 0.5, 2]),
            "fanned": 1 + np.digitize(np.exp(x) * rng.logistic(size=rows), [-1.5, 0, 1.5]),
            "bent": 1 + np.digitize(z**2 + rng.logistic(size=rows), [0, 1, 2]),
            "y": share,
            "score": 100 * share,
            "plain": rng.poisson(np.exp(0.3 + x / 2)),
            "zeros": rng.poisson(np.exp(1.8 + x / 3)) * kept,
            "clumps": rng.poisson(np.exp(2.5 + x / 3) * rng.gamma(4, 0.25, rows)) * kept,
        }
    )


@pytest.mark.parametrize(
    ("formula", "family", "attempt", "advised"),
    [
        ("rating ~ x", None, "rating ~ x", "ordinal"),
        ("y ~ x", None, "y ~ x", "beta"),
        ("score ~ x", None, "I(score/100) ~ x", "beta"),
        ("plain ~ x", None, "plain ~ x", "poisson"),
        ("zeros ~ x", "poisson", "zeros ~ x | 1", "zi_poisson"),
        ("clumps ~ x", "poisson", "clumps ~ x | 1", "zi_negbin"),
        ("clumps ~ x", "negbin", "clumps ~ x | 1", "zi_negbin"),
        ("clumps ~ x", "hurdle_poisson", "clumps ~ x | x", "hurdle_negbin"),
        ("fanned ~ x + z", "ordinal", "fanned ~ x + z", "multinomial"),
        ("bent ~ x + z", "ordinal", "bent ~ x + z + I(z^2)", None),
    ],
)
def test_advice_names_a_model_that_runs_and_has_no_such_fault(formula, family, attempt, advised):
    table = simulated(0)
    finding = sl.fit(formula, table, family).diagnose().tidy().iloc[0]
    assert finding.formula.replace(" ", "") == attempt.replace(" ", "")
    assert (finding.family if isinstance(finding.family, str) else None) == advised
    again = sl.fit(finding.formula, table, advised or family).diagnose().tidy()
    assert finding.check not in set(again.check)


@pytest.mark.parametrize(
    ("response", "family"),
    [("rating", "ordinal"), ("y", "beta"), ("zeros", "zi_poisson"), ("clumps", "zi_negbin")],
)
def test_a_right_model_has_normal_residuals_no_findings_and_true_intervals(response, family):
    model, new = sl.fit(f"{response} ~ x + z", simulated(1), family), simulated(2, 1000)
    assert model.diagnose().tidy().empty
    assert not model.uncertainty.robust
    normal = model.residuals("quantile")
    assert (normal.mean(), normal.std()) == (pytest.approx(0, abs=0.1), pytest.approx(1, abs=0.1))
    if family != "ordinal":
        bounds = model.predict(new, "prediction", 0.8)
        assert 0.76 < new[response].between(bounds.conf_low, bounds.conf_high).mean() < 0.95


def test_overdispersed_counts_get_robust_errors_and_a_quasi_criterion():
    model = sl.fit("clumps ~ x | 1", simulated(0), "zi_poisson")
    classical = sl.fit("clumps ~ x | 1", simulated(0), "zi_poisson", robust=False)
    assert model.tidy().std_error[2] > 1.6 * classical.tidy().std_error[2]
    assert "overdispersed" in model.notes[0]
    assert sl.search("clumps ~ x + z | 1", simulated(0), "zi_poisson").criterion == "qaicc"


def test_a_factor_too_large_to_profile_says_so(monkeypatch):
    monkeypatch.setattr("shortlist.inference.profiling.MOST_WORK", 1)
    rows = pd.DataFrame({"y": [1, 2, 3] * 6 + [3] * 3, "f": list("aaabbb") * 3 + ["c"] * 3})
    model = sl.fit("y ~ f", rows, "ordinal")
    assert "too many to profile" in " ".join(model.notes)
    assert np.isnan(model.tidy().conf_low.iloc[-1]) and np.isinf(model.tidy().estimate.iloc[-1])
