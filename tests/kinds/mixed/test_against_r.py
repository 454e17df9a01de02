import numpy as np
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.kinds.mixed.definitions import STUDY, R


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["formula"])


@each(R["linear"])
def test_a_linear_fit_is_lmertests(case):
    model = sl.fit(case["formula"], STUDY, weights=case["weights"], robust=False)
    table, modes = model.tidy(), model.random_effects().query("group == 'site'")
    assert model.glance().loglik[0] == pytest.approx(case["loglik"], abs=1e-6)
    for column, tolerance in (("estimate", 1e-5), ("std_error", 1e-5), ("df", 1e-3)):
        assert_allclose(table[column], case[column], tolerance)
    assert_allclose(np.sort(model.variances().sd), case["sd"], 1e-5)
    assert_allclose([modes.estimate, modes.std_error], [case["modes"], case["mode_errors"]], 1e-4)
    assert_allclose(model.predict(STUDY.head(6)).estimate, case["fitted"], 1e-6)
    assert_allclose(model.fit.working.leverages[:6], case["leverage"], 1e-4)
    assert_allclose(model.drop1()[["statistic", "p_value"]].T, [case["f"], case["p"]], 2e-3)
    if case["profile"]:
        ends = model.variances()[["conf_low", "conf_high"]]
        assert_allclose(ends, case["profile"], 1e-3, 1e-3)


@each(R["laplace"])
def test_a_generalised_fit_is_glmmtmbs(case):
    model = sl.fit(case["formula"], STUDY, case["family"], link=case["link"], robust=False)
    table, glance = model.tidy(), model.glance().iloc[0]
    assert (glance.loglik, glance.k) == pytest.approx((case["loglik"], case["k"]), abs=1e-5)
    assert_allclose([table.estimate, table.std_error], [case["estimate"], case["std_error"]], 2e-3)
    assert_allclose(np.sort(model.variances().sd), case["sd"], 1e-3)
    assert_allclose(model.predict(STUDY.head(6)).estimate, case["fitted"], 1e-3)


def test_quadrature_is_glmers():
    model, case = sl.fit("event ~ x + (1 | site)", STUDY, quadrature=15), R["quadrature"]
    assert model.glance().loglik[0] == pytest.approx(case["loglik"], abs=1e-5)
    assert_allclose(
        [*model.tidy().estimate, model.fit.triangle[0, 0] ** 2],
        [*case["estimate"], case["sd"][0] ** 2],
        1e-3,
    )
