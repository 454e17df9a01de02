"""Each mark of a forest plot is the change in prediction that its row names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.kinds.cases import table
from tests.plots.reading import all_text, line, row_names, stays_on_page
from tests.simulate import mixed_table

LABELS = {"age": "Age (years)", "mass": "Body mass (kg)", "smoke": "Smoking", "y": "Yield (t)"}


@pytest.fixture(scope="module")
def data():
    rows = mixed_table(0, 120, "poisson")
    return rows.assign(age=50 + 10 * rows.a, mass=np.exp(rows.b), smoke=1 * (rows.g == "v"))


def test_ratios_on_a_log_axis_with_references_and_steps(data):
    model = sl.fit("y ~ age + log10(mass) + smoke + f", data, "poisson")
    figure = model.plot("effects", labels=LABELS)
    names = ["Age, per 10 years", "Body mass, per doubling", "Smoking, 1 vs 0", "f", "p", "q", "r"]
    assert row_names(figure) == names
    base = {"age": 40, "mass": 3, "smoke": 0, "f": "p"}
    changes = [{}, {"age": 50}, {"mass": 6}, {"smoke": 1}, {"f": "q"}, {"f": "r"}]
    means = model.predict(pd.DataFrame([base | own for own in changes])).estimate.to_numpy()
    assert_allclose(line(figure, "o").get_xdata(), means[1:] / means[0])
    axes, smoking = figure.axes[0], model.tidy(exponentiate=True).set_index("term").loc["smoke"]
    ends = axes.collections[0].get_segments()[2][:, 0]
    assert_allclose(ends, [smoking.conf_low, smoking.conf_high])
    assert axes.get_xscale() == "log" and {1, 2} <= set(axes.get_xticks())
    assert line(figure, "s").get_xydata().tolist() == [[1, axes.get_yticks()[names.index("p")]]]


def test_a_logged_response_gives_ratios(data):
    model = sl.fit("log10(mass) ~ smoke", data)
    logs = np.log(data.mass).groupby(data.smoke).mean()
    figure = model.plot(labels=LABELS)
    assert_allclose(line(figure, "o").get_xdata(), np.exp(logs[1] - logs[0]))
    assert figure.axes[0].get_xlabel() == "Ratio of Body mass, on a log scale"


@pytest.mark.parametrize("curve", ["ns(age, 3)", "poly(age, 2)", "age + I(age^2)"])
def test_a_curve_has_no_marks(data, curve):
    figure = sl.fit(f"y ~ {curve} + smoke", data).plot()
    assert sorted(row_names(figure)) == ["age", "smoke, 1 vs 0"]
    assert len(line(figure, "o").get_xdata()) == 1 and "plot of predictions" in all_text(figure)
    alone = sl.fit(f"y ~ {curve}", data)
    assert alone.plot_kinds[0] == "predictions" and row_names(alone.plot("effects")) == ["age"]


def test_a_main_effect_says_where_it_holds(data):
    model = sl.fit("y ~ age * g", data)
    figure = model.plot()
    assert row_names(figure)[:2] == ["age, per 10 (at g = u)", "g (averaged over age)"]
    assert_allclose(line(figure, "o").get_xdata()[1], model.contrasts("g").estimate[0])


def test_parts_are_grouped():
    model = sl.fit("choice ~ a + f", table())
    figure, tidy = model.plot(), model.tidy(exponentiate=True)
    names = row_names(figure)
    assert names[0].endswith("car against bus") and names[6].endswith("walk against bus")
    assert names[1:6] == names[7:] == ["a, per unit", "f", "p", "q", "r"]
    expected = tidy[tidy.term != "(Intercept)"].sort_values("part", kind="stable").estimate
    assert_allclose(line(figure, "o").get_xdata(), expected)


def test_labels_are_plain_text_and_stay_on_the_page(data):
    long = "Cost in $ of what the $x^2$ survey calls a very long question about daily life (US$)"
    model = sl.fit("y ~ age * f + mass", data)
    for kind in ("effects", "predictions", "data"):
        figure = model.plot(kind, labels={"age": long, "y": long, "f": long})
        assert stays_on_page(figure) and "Cost in $ of what" in all_text(figure)
