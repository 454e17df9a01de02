"""Outliers that hide each other."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shortlist as sl
from shortlist.kinds.glm.diagnostics.influence import influence
from shortlist.kinds.glm.diagnostics.masking import hidden_group
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.tables.cells import format_value
from tests.inference.diagnostics.clean import clean_model


def with_giants(rows, giants, seed=0):
    """The first rows lie far along x and far below the line, as dinosaurs do among mammals."""
    rng = np.random.default_rng(seed)
    x = np.r_[rng.normal(4, 0.2, giants), rng.normal(size=rows - giants)]
    eta = 0.5 * x - 3 * (np.arange(rows) < giants)
    responses = {
        "y": eta + rng.normal(0, 0.3, rows),
        "count": rng.poisson(np.exp(3 + eta)),
        "clumped": rng.poisson(rng.gamma(20, np.exp(3 + eta) / 20)),
        "mass": rng.gamma(20, np.exp(eta)),
    }
    return pd.DataFrame({"x": x, "f": rng.choice(list("abc"), rows), **responses})


def flagged(model):
    return np.flatnonzero(model.diagnose().influence.flagged).tolist()


def test_the_group_is_named_with_the_estimate_without_it():
    data = with_giants(28, 3)
    model = sl.fit("y ~ x", data)
    assert not influence(Residuals(model.fit))[1].any()
    slope = np.polyfit(data.x[3:], data.y[3:], 1)[0]
    first = model.diagnose().findings[0]
    assert "rows 1, 2 and 3." in first.message and f"to {format_value(slope)}" in first.message
    assert {text.get_text() for text in model.plot("residuals").axes[3].texts} == {"1", "2", "3"}


def test_its_p_value_is_bonferronis():
    data = with_giants(28, 3)
    whole, rest = (np.polyfit(own.x, own.y, 1, full=True)[1][0] for own in (data, data[3:]))
    shifted = np.linalg.lstsq(np.c_[np.ones(28), data.x, np.arange(28) < 3], data.y)[1][0]
    each, common = (whole - rest) / 3 / (rest / 23), (whole - shifted) / (rest / 23)
    tail = 2 * min(stats.f.sf(each, 3, 23), stats.f.sf(common, 1, 23))
    group = hidden_group(Residuals(sl.fit("y ~ x", data).fit))
    assert group.p_value == pytest.approx(tail * comb(28, 3) * 6, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "response, family, link",
    [("count", "poisson", None), ("clumped", "negbin", None), ("mass", "gamma", "log")],
)
def test_other_families(response, family, link):
    model = sl.fit(f"{response} ~ x + f", with_giants(60, 6), family, link=link)
    assert flagged(model) == list(range(6))


def test_tall_data_with_a_redundant_column():
    model = sl.fit("y ~ x + I(2 * x) + f", with_giants(20_000, 2000))
    assert flagged(model) == list(range(2000))


def test_a_level_of_their_own_accounts_for_them():
    data = with_giants(28, 3).assign(f=["giant"] * 3 + ["other"] * 25)
    assert not flagged(sl.fit("y ~ x + f", data))


@pytest.mark.parametrize("kind", ["gaussian", "poisson", "gamma"])
def test_clean_data_rarely_have_a_group(kind):
    rng = np.random.default_rng(0)
    models = (clean_model(kind, rows, 3, rng) for rows in (15, 30, 200) * 7)
    assert np.mean([bool(hidden_group(Residuals(model.fit))) for model in models]) < 0.05
