import numpy as np
import pytest

import shortlist as sl
from shortlist.core.kind import objective_of
from shortlist.kinds.cox.fit import sets_of
from tests.kinds.cox.definitions import R

SHAPES = pytest.mark.parametrize(
    "formula",
    ["Surv(entry, time, dead) ~ x + z + f + strata(ward)", "case ~ x + z + f + strata(pair)"],
)


@pytest.mark.parametrize("case", R["penalised"], ids=lambda case: str(case["alpha"]))
def test_a_penalised_fit_is_glmnets(patients, case):
    options = {"alpha": case["alpha"], "penalty": case["penalty"]}
    shrunk = sl.shrink("Surv(time, dead) ~ x + z + w + share", patients, **options)
    assert shrunk.tidy().estimate.to_numpy() == pytest.approx(case["estimate"], abs=1e-5)


@SHAPES
def test_the_solver_is_given_the_likelihood_and_its_derivatives(patients, formula):
    design = sl.fit(formula, patients).design
    eta, changes = np.split(np.random.default_rng(0).normal(size=(3, design.n)), [1])
    loss, point = (
        objective_of(design).loss(design.weights, design.offset),
        sets_of(design).at(eta[0]),
    )
    assert loss.evaluate(eta[0]) == pytest.approx(2 * point.loss)
    assert loss.scores == pytest.approx(point.residuals)
    assert loss.bent(changes) == pytest.approx(point.curved(changes.T).T)


@SHAPES
def test_a_tuned_lasso_keeps_the_real_effect_and_a_slight_one_changes_nothing(patients, formula):
    plain = sl.fit(formula, patients)
    slight = sl.shrink(formula, patients, penalty=1e-9)
    assert slight.tidy().estimate.to_numpy() == pytest.approx(plain.tidy().estimate, abs=1e-5)
    assert slight.predict(patients).estimate.to_numpy() == pytest.approx(
        plain.predict().estimate, rel=1e-4
    )
    assert 0 < sl.shrink(formula, patients).tidy().estimate[0] < plain.tidy().estimate[0]
