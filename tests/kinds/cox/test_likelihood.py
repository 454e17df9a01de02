from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import nchypergeom_fisher

from shortlist.kernels.fitter import Accuracy
from shortlist.kernels.subsets import NOT_CONVERGED
from shortlist.kinds.cox.concordance import concordance
from shortlist.kinds.cox.estimate import estimate
from shortlist.kinds.cox.fitter import fitter_for
from shortlist.kinds.cox.matched_sets import MatchedSets
from shortlist.kinds.cox.profile import Profile
from shortlist.kinds.cox.risk_sets import RiskSets
from tests.kinds.cox.definitions import cohort, harrell, loss, matched_sets, slopes

SHAPES = pytest.mark.parametrize(
    "draw", [cohort, lambda rng, rows: cohort(rng, rows, late=False), matched_sets]
)


@SHAPES
@pytest.mark.parametrize("spread", [1, 30, 3000])
def test_the_loss_is_its_definition_however_far_apart_the_hazards(draw, spread):
    rng = np.random.default_rng(0)
    for rows in (1, 2, 5, 9, 20, 40):
        sets, eta = draw(rng, rows), spread * rng.normal(size=rows)
        assert sets.at(eta).loss == pytest.approx(loss(sets, eta), rel=1e-10, abs=1e-10)


@SHAPES
def test_slopes_and_curvature_are_those_of_the_loss(draw):
    rng = np.random.default_rng(1)
    sets, x, beta = draw(rng, 40), rng.normal(size=(40, 3)), rng.normal(size=3)
    point = sets.at(x @ beta)
    gradient = slopes(lambda b: -sets.at(x @ b).loss, beta)
    hessian = slopes(lambda b: -sets.at(x @ b).residuals @ x, beta)
    assert point.losses.sum() == pytest.approx(point.loss)
    assert point.residuals @ x == pytest.approx(gradient)
    assert point.scores(x).sum(axis=0) == pytest.approx(gradient)
    assert point.information(x) == pytest.approx(hessian)
    assert x.T @ point.curved(x) == pytest.approx(hessian)


def test_a_large_matched_set_has_the_noncentral_hypergeometric_likelihood():
    exposed, cases = np.arange(3000) < 1200, np.arange(3000) % 12 < np.repeat([7, 5], [1200, 1800])
    sets = MatchedSets(cases, np.ones(3000), np.zeros(3000, int))
    chances = [nchypergeom_fisher(3000, 1200, cases.sum(), odds).logpmf(700) for odds in (1.5, 2)]
    losses = [sets.at(np.log(odds) * exposed).loss for odds in (1.5, 2)]
    assert losses[0] - losses[1] == pytest.approx(chances[1] - chances[0], rel=1e-7)


@SHAPES
def test_firths_fit_maximises_the_penalised_likelihood(draw):
    rng = np.random.default_rng(2)
    sets, x = draw(rng, 30), rng.normal(size=(30, 2))
    x[:, 1] = ~sets.events & (x[:, 1] > 0)

    def penalised(beta):
        point = sets.at(x @ beta)
        return point.loss - np.linalg.slogdet(point.information(x))[1] / 2

    found = estimate(sets, x, np.zeros(30), firth=True)
    assert found.best.converged and not found.separation
    assert slopes(penalised, found.solution) == pytest.approx([0, 0], abs=1e-5)
    for bound in Profile(found).interval(1, found.solution[1], 3.84):
        least = minimize(lambda free, b=bound: penalised(np.r_[free, b]), [0.0]).fun
        assert 2 * (least - penalised(found.solution)) == pytest.approx(3.84, abs=1e-4)


@SHAPES
def test_small_samples_reach_the_least_loss_or_its_limit(draw):
    rng, separated = np.random.default_rng(3), 0
    models = np.array(list(product([True, False], repeat=3)))
    for rows in rng.integers(3, 16, 25):
        sets, x = draw(rng, rows), rng.normal(size=(rows, 3))
        x[:, 1:] = x[:, 1:] > 0.5
        found = estimate(sets, x, np.zeros(rows))
        least, separated = found.best.point.loss, separated + bool(found.separation)
        assert found.best.converged
        assert loss(sets, x @ found.solution) == pytest.approx(least, abs=1e-6)
        assert sets.at(x @ found.solution).residuals @ x == pytest.approx([0] * 3, abs=1e-6)
        assert (np.abs(found.root) < 1e3).all()  # what is called finite is so
        fitter = fitter_for(sets, x, np.zeros(rows), np.arange(3)).fork()
        fits = fitter.fit(models, None, Accuracy.AVERAGING)
        assert (fits.status != NOT_CONVERGED).all()
        for model in (0, 2, 5, 7):
            alone = estimate(sets, x * models[model], np.zeros(rows))
            limits = alone.separation.limits if alone.separation else np.zeros(3)
            assert fits.loss[model] == pytest.approx(2 * alone.best.point.loss, abs=1e-6)
            assert fits.size[model] == alone.whole.basis.independent.sum()
            np.testing.assert_array_equal(fits.infinite[model], np.sign(limits))
    assert 5 < separated < 25


def test_a_predictor_that_is_the_time_itself_runs_off():
    rng = np.random.default_rng(4)
    time = rng.exponential(size=500)
    sets = RiskSets(None, time, np.ones(500, bool), np.ones(500), np.zeros(500, int))
    found = estimate(sets, time[:, None], np.zeros(500))
    assert found.separation.limits.tolist() == [-np.inf]
    assert found.best.point.loss == 0


@pytest.mark.parametrize("late", [False, True])
def test_concordance_counts_the_pairs(late):
    rng = np.random.default_rng(5)
    for rows in (1, 6, 25, 80):
        sets, risk = cohort(rng, rows, late), rng.integers(6, size=rows).astype(float)
        assert concordance(sets, risk)[0] == pytest.approx(harrell(sets, risk), nan_ok=True)
