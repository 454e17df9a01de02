"""What stands behind the predictions, and on which scales."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.data.origin import Origin
from tests.plots.reading import all_text, line
from tests.simulate import mixed_table, noise_table


def test_logged_variables_are_in_their_own_units_on_log_axes():
    data = np.exp(3 * noise_table(0, 50, 1))
    data.attrs = Origin(titles={"x0": "Body (kg)", "y": "Brain (g)"}).as_attrs()
    model = sl.fit("log(y) ~ log(x0)", data)
    figure = model.plot("predictions", labels={"y": "Brain mass (g)"})
    axes = figure.axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert axes.get_xlabel() == "Body (kg), on a log scale" and "Brain mass (g)" in all_text(figure)
    assert_allclose(line(figure, "o").get_xydata(), data[["x0", "y"]])
    x, y = axes.lines[0].get_data()
    slope, intercept = np.polyfit(np.log(data.x0), np.log(data.y), 1)
    assert_allclose(y, np.exp(intercept) * x**slope)


def test_counts_are_rescaled_to_the_exposure_of_the_line():
    data = mixed_table(0, 61, "poisson")
    figure = sl.fit("y ~ a + offset(log(t))", data, "poisson").plot("predictions")
    assert_allclose(line(figure, "o").get_ydata(), data.y / data.t * data.t.median())
    assert "Observed, rescaled" in all_text(figure)


def test_a_binary_response_is_shown_as_shares_and_two_rugs():
    data = mixed_table(0, 60, "binomial")
    numbers, levels = sl.fit("y ~ a + f", data).plot("predictions").axes
    bins = data.groupby(pd.qcut(data.a, 3), observed=True)[["a", "y"]].mean()
    assert_allclose(numbers.lines[-1].get_xydata(), bins)
    assert_allclose(numbers.lines[2].get_xdata(), np.sort(data.a[data.y == 1]))
    assert_allclose(levels.lines[-1].get_ydata(), data.groupby("f").y.mean())


def test_rows_go_with_their_own_line_and_lost_levels_are_told():
    data = noise_table(0, 140, 1).assign(site=np.resize(list("abcdefg"), 140))
    figure = sl.fit("y ~ x0 * site", data).plot("predictions")
    assert "site (5 of 7 levels)" in all_text(figure)
    for marks, site in zip(figure.axes[0].lines[5:], "abcde", strict=True):
        assert_allclose(marks.get_xydata(), data[data.site == site][["x0", "y"]])


def test_tall_data_are_thinned_and_a_stray_row_does_not_flatten_the_line():
    data = noise_table(0, 5000, 1)
    figure = sl.fit("y ~ x0", data).plot("predictions")
    assert len(line(figure, "o").get_xdata()) == 1000 and "of 5,000" in all_text(figure)
    data.loc[3, "y"] = 100
    figure = sl.fit("y ~ x0", data[:500]).plot("predictions")
    assert figure.axes[0].get_ylim()[1] < 10 and line(figure, "^").get_xdata() == data.x0[3]


def test_levels_have_the_labels_that_the_formula_gives():
    model = sl.fit(
        "y ~ factor(w, levels = c(1, 2, 3), labels = c('one', 'two', 'three'))", mixed_table(0)
    )
    for kind in ("predictions", "data"):
        ticks = model.plot(kind).axes[0].get_xticklabels()
        assert [tick.get_text() for tick in ticks] == ["one", "two", "three"]
