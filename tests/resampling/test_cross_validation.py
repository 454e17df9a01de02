import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import shortlist as sl
from shortlist.resampling.probing import FOR_SMOOTH
from shortlist.resampling.procedure import Procedure
from shortlist.resampling.refit import Refit
from tests.simulate import mixed_table, noise_table

FOLDS = np.arange(60) % 4


def by_hand(make, table, folds=FOLDS):
    """Each fold's predictions from a result that was made on a table without it."""
    parts = [make(table[folds != fold]).predict(table[folds == fold]) for fold in set(folds)]
    return pd.concat(parts).sort_index().estimate


@pytest.mark.parametrize(
    "make",
    [
        lambda d: sl.fit("y ~ a + f + offset(t)", d, weights="w"),
        lambda d: sl.fit("y ~ ns(a, 3) + scale(b) + poly(c, 2) - 1", d),
        lambda d: sl.search("y ~ ns(a, 3) + b * g + c", d),
        lambda d: sl.search("y ~ a * f + b + c", d, method="forward", keep="c").best,
        lambda d: sl.search("I(y > 0) ~ a * g + b", d).average(),
        lambda d: sl.compare(["y ~ a", "y ~ ns(a, 2) + f", "y ~ b"], d).average(),
    ],
)
def test_everything_is_redone_without_the_held_out_rows(make):
    table = mixed_table(0)
    assert_allclose(
        sl.cross_validate(make(table), FOLDS).predictions().estimate,
        by_hand(make, table),
        atol=1e-8,
    )


def test_a_choice_by_cross_validation_is_nested():
    def make(rows):
        return sl.search("y ~ a + b + c + d", rows, criterion="cv", folds="fold", rule="1se")

    table = mixed_table(1).assign(fold=np.arange(60) % 3)
    assert_allclose(
        sl.cross_validate(make(table), FOLDS).predictions().estimate, by_hand(make, table)
    )


def test_the_cv_criterion_searches_within_each_fold():
    table, formula = mixed_table(2), "y ~ a + b + c + t"
    models = sl.search(formula, table, criterion="cv", folds=FOLDS)
    errors = []
    for size in range(5):

        def make(rows, size=size):
            return sl.fit(f"y ~ {sl.search(formula, rows).by_size().terms[size]}", rows)

        errors.append(((by_hand(make, table) - table.y) ** 2).groupby(FOLDS).mean())
    curve, spread = np.mean(errors, axis=1), np.std(errors, axis=1, ddof=1) / 2
    assert_allclose(models.by_size()[["cv", "cv_std_error"]].T, [curve, spread])
    assert models.table().k[0] == curve.argmin() + 2
    simplest = sl.search(formula, table, criterion="cv", folds=FOLDS, rule="1se")
    assert simplest.table().k[0] == np.argmax(curve <= curve.min() + spread[curve.argmin()]) + 2


@pytest.mark.parametrize("folds", ["loo", 5, sl.Holdout(), sl.Forward(), sl.KFold(3, repeats=2)])
def test_the_fast_path_equals_plain_refitting(folds, monkeypatch):
    table = mixed_table(3)
    table.loc[0, "g"] = "lone"
    model = sl.fit("y ~ a * f + d + g + offset(t)", table, weights="w")
    quick = sl.cross_validate(model, folds)
    monkeypatch.setattr(Refit, "predict_held_out", Procedure.predict_held_out)
    plain = sl.cross_validate(model, folds)
    assert_allclose(quick.predictions(), plain.predictions(), rtol=1e-7)
    assert_allclose(quick.tidy().iloc[:, 1:], plain.tidy().iloc[:, 1:], rtol=1e-6)
    assert quick.notes == plain.notes


def test_a_level_that_a_fold_lacks_is_predicted_as_the_average_and_noted():
    table = mixed_table(0)
    for lone in ("a first level", "z last level"):
        table.loc[0, "g"] = lone
        validated = sl.cross_validate(sl.fit("y ~ g", table), "loo")
        assert validated.predictions().estimate[0] == pytest.approx(table.y[1:].mean())
        assert f"g[{lone}]" in validated.notes[0]


def test_metrics_equal_scikit_learns():
    table = mixed_table(0, family="binomial")
    validated = sl.cross_validate(sl.fit("y ~ a + b", table, weights="w"), FOLDS, threshold=0.4)
    p, w, found = (
        validated.predictions().estimate,
        {"sample_weight": table.w},
        validated.tidy().set_index("metric"),
    )
    expected = {
        "log_loss": metrics.log_loss(table.y, p, **w),
        "brier": metrics.brier_score_loss(table.y, p, **w),
        "auc": metrics.roc_auc_score(table.y, p, **w),
        "accuracy": metrics.accuracy_score(table.y, p >= 0.4, **w),
        "sensitivity": metrics.recall_score(table.y, p >= 0.4, **w),
        "specificity": metrics.recall_score(table.y, p >= 0.4, pos_label=0, **w),
    }
    assert found.estimate[list(expected)].to_dict() == pytest.approx(expected)

    table = mixed_table(0, family="poisson")
    model = sl.fit("y ~ a + b", table, "poisson")
    validated = sl.cross_validate(model, FOLDS)
    p, found = validated.predictions().estimate, validated.tidy().set_index("metric")
    functions = (
        metrics.mean_poisson_deviance,
        metrics.mean_squared_error,
        metrics.root_mean_squared_error,
        metrics.mean_absolute_error,
        metrics.r2_score,
    )
    null = by_hand(lambda rows: sl.fit("y ~ 1", rows, "poisson"), table)
    for column, predictions in (
        ("estimate", p),
        ("apparent", model.predict().estimate),
        ("null", null),
    ):
        assert_allclose(found[column], [function(table.y, predictions) for function in functions])


def test_pure_noise_shows_apparent_skill_and_no_validated_skill():
    tables = [noise_table(seed, 60, 12) for seed in range(6)]
    found = pd.concat(
        sl.cross_validate(sl.search("y ~ .", each, criterion="aic")).tidy() for each in tables
    )
    r2 = found[found.metric == "r2"]
    assert r2.apparent.mean() > 0.05
    assert r2.estimate.mean() < 0
    assert (r2.conf_low < 0).all()


def test_procedures_are_compared_on_the_same_folds():
    table = mixed_table(0)
    models = sl.search("y ~ a + b + c + f", table)
    together = sl.cross_validate(models, against=["global", "stepwise", "average", "lasso"], seed=3)
    assert together.procedures == [
        "best subset",
        "global model",
        "stepwise (both)",
        "average",
        "lasso",
    ]
    errors = {}
    for name, result in (("global model", models.global_model), ("average", models.average())):
        errors[name] = (sl.cross_validate(result, seed=3).predictions().estimate - table.y) ** 2
    paired = (
        together.differences("global model")
        .set_index(["procedure", "metric"])
        .loc["average", "mse"]
    )
    difference = errors["average"] - errors["global model"]
    assert paired.estimate == pytest.approx(difference.mean())
    assert "compare ways of making a model" in str(together)


def test_a_standard_error_adds_the_jackknife_of_the_folds_models():
    table = mixed_table(0)
    makers = {"a": lambda d: sl.search("y ~ a + b + c", d), "b": lambda d: sl.fit("y ~ f", d)}
    validated = sl.cross_validate({name: make(table) for name, make in makers.items()}, FOLDS)
    a, b = (
        np.array(
            [(make(table[k != FOLDS]).predict(table).estimate - table.y) ** 2 for k in range(4)]
        )
        for make in makers.values()
    )
    for losses, found in ((a, validated.tidy()), (a - b, validated.differences("b"))):
        testing = losses[FOLDS, np.arange(60)].var(ddof=1) / 60
        training = 4 * (losses - losses.mean(axis=1, keepdims=True)).var(axis=0).mean() / 60
        assert found.std_error[0] == pytest.approx(np.sqrt(testing + FOR_SMOOTH * training))


def test_an_outside_table_is_scored_with_the_models_own_event():
    table, other = (mixed_table(seed, family="binomial") for seed in (0, 1))
    table["y"], other["y"] = (each.y.map({0: "control", 1: "case"}) for each in (table, other))
    models = sl.search("y ~ a + b", table)
    found = sl.cross_validate(models, test=other).tidy().set_index("metric").estimate
    assert found["auc"] == pytest.approx(
        metrics.roc_auc_score(other.y == "case", models.predict(other).estimate)
    )
    with pytest.raises(sl.ShortlistError, match='no column "a"'):
        sl.cross_validate(models, test=other.drop(columns="a"))


def test_an_outside_table_needs_only_what_the_final_model_uses():
    table, other = mixed_table(0, 200), mixed_table(1)
    models = sl.search("y ~ a + c + f", table, criterion="bic", keep="f")
    assert models.table().terms[0] == "a + f"
    other.loc[0, "f"], other.loc[1, "c"] = "new", np.nan
    average = np.mean([models.predict(other[:1].assign(f=f)).estimate[0] for f in table.f])
    for test in (other, other.drop(columns="c")):
        validated = sl.cross_validate(models, test=test)
        expected = [average, *models.predict(other[1:]).estimate]
        assert_allclose(validated.predictions().estimate, expected)
        assert "lack the level f[new]" in validated.notes[-1]
    with pytest.raises(sl.ShortlistError, match="unseen level"):
        models.predict(other)


def test_folds_that_fail_are_counted_and_left_out():
    table = mixed_table(0).assign(few=[0.0] * 58 + [1, 2])
    validated = sl.cross_validate(sl.fit("y ~ poly(few, 2)", table), FOLDS)
    assert validated.predictions().estimate.isna().sum() == 30
    assert "failed in 2 of 4 folds" in validated.notes[0]


def test_a_frequency_table_is_resampled_as_its_individuals():
    rows = mixed_table(0, 400, "binomial").sort_values(["f", "g", "y"], ignore_index=True)
    cells = rows.groupby(["f", "g", "y"], as_index=False).size()
    counted, listed = sl.fit("y ~ f + g", cells, weights="size"), sl.fit("y ~ f + g", rows)
    for redo in (sl.cross_validate, lambda model: sl.bootstrap(model, 50)):
        ours, expected = (redo(model).tidy().iloc[:, 1:] for model in (counted, listed))
        assert_allclose(ours, expected, rtol=1e-5, atol=1e-9)
    shrunk = sl.shrink("y ~ f + g", cells, weights="size"), sl.shrink("y ~ f + g", rows)
    assert_allclose(*(each.path().cv_error for each in shrunk))
    given = sl.shrink("y ~ f + g", cells, weights="size", penalty=0.01)
    assert_allclose(given.path().cv_error, shrunk[1].path().cv_error)
    report = sl.report("y ~ f + g", cells, weights="size", replicates=5)
    reported = report.tables["performance"].query("procedure == 'best subset'")
    assert_allclose(reported.estimate, sl.cross_validate(report.models).tidy().estimate)
    assert "10-fold" in str(sl.search("y ~ f + g", cells, weights="size", criterion="cv"))
    assert counted.glance().nagelkerke_r2[0] == pytest.approx(listed.glance().nagelkerke_r2[0])
    assert "400 individuals in 12 rows" in str(sl.cross_validate(counted))


def test_folds_that_split_clusters_are_pointed_out():
    model = sl.fit("y ~ a", mixed_table(0), cluster="w")
    for options in ({"folds": FOLDS}, {"groups": "known"}):
        assert "split clusters of w" in sl.cross_validate(model, **options).method.sentences
    assert "prediction for new ones" in sl.cross_validate(model, repeats=2).method.sentences


@pytest.mark.parametrize("options", [{"groups": "known"}, {}, {"folds": "site"}, "test"])
def test_counted_rows_in_clusters_or_a_test_table_are_scored_as_individuals(options):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.integers(2, size=600), "site": rng.integers(4, size=600)})
    rows["y"] = rng.binomial(1, 0.35 + 0.3 * rows.x)
    cells = rows.value_counts().rename("n").reset_index()
    found = []
    for table, counts in ((cells, "n"), (cells.loc[cells.index.repeat(cells.n)], None)):
        model = sl.fit("y ~ x", table, counts=counts, cluster="site")
        own = {"test": table} if options == "test" else options
        found.append(sl.cross_validate(model, jobs=1, **own))
    pd.testing.assert_frame_equal(found[0].tidy(), found[1].tidy(), atol=1e-6)
    assert found[0].by_site().n.equals(found[1].by_site().n)
