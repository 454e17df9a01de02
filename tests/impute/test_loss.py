"""What happens to incomplete rows when the user has not said."""

import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.results.missing import Missing

RNG = np.random.default_rng(0)
X, Z, NOISE, CHANCE = *RNG.normal(size=(3, 400)), RNG.random(400)
FULL = pd.DataFrame({"y": X + Z + NOISE, "x": X, "z": Z})


def lacking(rows):
    return FULL.assign(x=FULL.x.mask(rows))


@pytest.mark.parametrize("call", [sl.fit, sl.search, sl.shrink, sl.report])
def test_a_heavy_loss_is_refused(call):
    with pytest.raises(
        sl.ShortlistError, match=r'240 of 400 rows .* x \(240\).* incomplete="impute"'
    ):
        call("y ~ x + z", lacking(np.arange(400) < 240))


def test_rows_without_a_response_do_not_count():
    data = lacking(np.arange(400) % 20 == 0).assign(y=FULL.y.mask(np.arange(400) < 300))
    assert sl.fit("y ~ x + z", data).glance().n[0] == 95
    assert sl.fit("y ~ x + z", data, incomplete="impute").glance().n[0] == 100


def test_a_loss_that_follows_the_response_is_refused_until_the_user_chooses():
    data = lacking((FULL.y > 0) & (CHANCE < 0.5))
    with pytest.raises(sl.ShortlistError, match="clearly differ from the others in y"):
        sl.compare(["y ~ x", "y ~ z"], data)
    assert sl.fit("y ~ x + z", data, incomplete="drop").glance().n[0] == data.x.count()


@pytest.mark.parametrize("call", [sl.fit, sl.search, sl.shrink])
def test_a_loss_that_follows_a_predictor_is_harmless_and_is_told_first(call):
    summary = call("y ~ x + z", lacking(Z > 0.5)).summary()
    assert (
        f"{(Z > 0.5).mean():.0%} of the rows were left out, for missing values in x"
        in summary.blocks[0]
    )


def test_dropped_rows_are_set_against_kept_ones():
    model = sl.fit("y ~ x + z", lacking(Z > 0.5))
    table = Missing.of(model.design, model.source).differences().set_index("variable")
    assert table.loc["z", ["complete", "incomplete"]].tolist() == pytest.approx(
        [Z[Z <= 0.5].mean(), Z[Z > 0.5].mean()]
    )
    assert model.missing().missing.tolist() == [(Z > 0.5).sum()]


def test_a_refusal_that_follows_from_dropped_rows_says_so():
    data = lacking(np.arange(400) < 20).assign(y=1 * (np.arange(400) < 20))
    with pytest.raises(sl.ShortlistError, match=r"constant.* The cause is that 20 of 400 rows"):
        sl.fit("y ~ x + z", data)


def test_a_mostly_empty_column_is_not_imputed_in_silence():
    model = sl.fit("y ~ x + z", lacking(np.arange(400) < 320), imputations=3)
    assert "x (80% missing) is mostly empty" in model.summary().blocks[0]
    assert any("With only 3 imputations" in note for note in model.notes)


@pytest.mark.parametrize(("rows", "count"), [(20, 20), (130, 33)])
def test_the_imputations_follow_the_share_of_incomplete_rows(rows, count):
    model = sl.fit("y ~ x", lacking(np.arange(400) < rows), incomplete="impute")
    assert len(model.imputations()) == count


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (9, {"incomplete": "mean"}, "Unknown incomplete"),
        (9, {"incomplete": "drop", "imputations": 5}, "serves only"),
        (9, {"imputations": 1}, "2 or more"),
        (9, {"imputations": 10**6}, "limit"),
        (9, {"auxiliary": ["y"]}, "is the response"),
        (9, {"auxiliary": ["w"]}, '"w"'),
        (398, {"incomplete": "impute"}, "only 2 values"),
        (400, {"incomplete": "impute"}, "x has no value"),
    ],
)
def test_bad_options_are_refused(rows, options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit("y ~ x", lacking(np.arange(400) < rows), **options)


def test_a_status_is_compared_by_its_codes_and_not_their_mean():
    rows = np.arange(60)
    data = pd.DataFrame(
        {"t": rows + 1, "status": rows % 3, "x": np.where(rows < 54, rows % 7, np.nan)}
    )
    model = sl.fit("Surv(t, status == 2) ~ x", data)
    found = Missing.of(model.design, model.source).differences().set_index("variable")
    assert found.incomplete["status[2]"] == pytest.approx(1 / 3)
