import numpy as np
import pandas as pd
import pytest

import shortlist as sl


@pytest.mark.parametrize(
    ("labels", "event", "expected"),
    [
        (("control", "Case"), None, "Case"),
        (("present", "absent"), None, "present"),
        (("alive", "dead"), None, "dead"),
        (("alive", "dead"), "Alive", "alive"),
        ((False, True), None, "TRUE"),
        ((False, True), False, "FALSE"),
        ((0, 1), 0, "0"),
        ((1, 2), 2, "2"),
    ],
)
def test_the_event_is_chosen_and_named(labels, event, expected, table):
    table["outcome"] = [labels[k] for k in table.event]
    model = sl.fit("outcome ~ 1", table, event=event)
    assert f"The event is outcome = {expected}." in model.notes
    share = np.mean([str(value).casefold() == expected.casefold() for value in table.outcome])
    assert model.predict().estimate.iloc[0] == pytest.approx(share)


@pytest.mark.parametrize(
    ("formula", "family", "change", "words"),
    [
        ("count ~ x", "poisson", ("count", -1), "negative in row 7"),
        ("count ~ x", "negbin", ("count", 2.5), "fractional in row 7"),
        ("cbind(hits, trials - hits) ~ x", None, ("hits", 99), "row 7.*exceed the trials"),
        ("cbind(hits, trials) ~ x", None, ("hits", 0.5), "row 7.*fractional"),
        ("event ~ x", "binomial", ("event", 2), "above 1 in row 7"),
        ("event ~ x", "binomial", ("event", 0.5), "row 7.*weights"),
        ("mass ~ x", "gamma", ("mass", 0), "zero or negative in row 7"),
        ("g ~ x", None, ("g", "maybe"), "3 labels.*maybe.*row 7"),
        ("y ~ x", None, ("y", np.inf), "row 7"),
        ("I(z > 0) ~ x", None, ("x", 0), "one class"),
        ("I(0 * z + 3) ~ x", None, ("x", 0), "constant"),
        ("g ~ x", "gaussian", ("x", 0), "needs numbers"),
        ("y ~ x", "normal", ("x", 0), "Unknown family"),
    ],
)
def test_a_bad_response_is_refused_with_its_first_row(formula, family, change, words, table):
    column, value = change
    table[column] = [*table[column][:6], value, *table[column][7:]]
    with pytest.raises(sl.ShortlistError, match=words):
        sl.fit(formula, table, family)


def test_incomplete_rows_go_once_and_each_variable_is_charged(table):
    table.loc[[0, 1, 2], "x"] = np.nan
    table.loc[[2, 3], "g"] = None
    models = sl.search("y ~ x + g + poly(z, 2)", table)
    assert "Left out 4 of 60 rows, for missing values in x (3) and g (2)." in models.notes
    clean = sl.search("y ~ x + g + poly(z, 2)", table.dropna())
    np.testing.assert_allclose(models.table().aicc, clean.table().aicc)
    np.testing.assert_allclose(models.tidy().estimate, clean.tidy().estimate)


def test_rows_of_no_weight_do_not_count_and_negative_weights_are_refused(table):
    table.loc[:9, "w"] = 0
    model, rest = (sl.fit("y ~ x", rows, weights="w") for rows in (table, table[10:]))
    assert model.glance().equals(rest.glance())
    with pytest.raises(sl.ShortlistError, match="row 1"):
        sl.fit("y ~ x", table.assign(w=table.w - 1), weights="w")


def test_a_slip_among_two_labels_is_not_offered_as_the_event():
    table = pd.DataFrame({"y": ["no", "no", "no", "yes", "yes", "yse"], "x": range(6)})
    with pytest.raises(sl.ShortlistError, match=r'rarest, "yse".*I\(y == "yes"\)'):
        sl.fit("y ~ x", table, "binomial")
