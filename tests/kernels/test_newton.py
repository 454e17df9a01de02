"""The shared Newton driver, on a logistic likelihood that statsmodels can check."""

from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm

from shortlist.kernels.fitter import Accuracy
from shortlist.kernels.newton import NewtonFitter, objective
from shortlist.kernels.subsets import CONVERGED, SEPARATED


def logistic_loss(data, held, beta, gradient, hessian, curvature):
    x, y = data
    total = 0.0
    for j in range(len(held)):
        gradient[j] = 0.0
        for k in range(j + 1 if curvature else 0):
            hessian[j, k] = 0.0
    for i in range(len(y)):
        eta = 0.0
        for j in range(len(held)):
            eta += x[i, held[j]] * beta[j]
        mean = 1 / (1 + np.exp(-eta))
        total += np.logaddexp(0.0, -eta if y[i] else eta)
        for j in range(len(held)):
            gradient[j] += (mean - y[i]) * x[i, held[j]]
            for k in range(j + 1 if curvature else 0):
                hessian[j, k] += mean * (1 - mean) * x[i, held[j]] * x[i, held[k]]
    return total


class Logistic(NewtonFitter):
    descent = objective(logistic_loss)

    def __init__(self, x, y, has_hessian, updating):
        self.x, self.y = np.column_stack([np.ones(len(y)), x]), y
        self.has_hessian, self.updating = has_hessian, updating
        width, reach = self.x.shape[1], abs(self.x).max(axis=0)
        super().__init__(np.arange(width) - 1, len(y), np.zeros(width), reach, (x - x.mean(0)).T)

    def data(self):
        return self.x, self.y


MODES = pytest.mark.parametrize("mode", [(True, False), (True, True), (False, True)])
EVERY_MODEL = np.array(list(product([True, False], repeat=4)))


def sample(rows=200):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1))
    y = (rng.logistic(size=rows) < x @ [1.5, -1, 0.3, 0]).astype(float)
    return x * [1, 1e4, 1e-3, 1], y


@MODES
@pytest.mark.parametrize(("accuracy", "error"), list(zip(Accuracy, [1, 2e-2, 1e-6], strict=True)))
def test_fits_agree_with_statsmodels(mode, accuracy, error):
    x, y = sample()
    fitter = Logistic(x, y, *mode)
    fits = fitter.fork().fit(EVERY_MODEL, None, accuracy)
    assert (fits.status == CONVERGED).all()
    for k, held in enumerate(fitter.held(EVERY_MODEL)):
        right = sm.Logit(y, fitter.x[:, held]).fit(disp=False, tol=1e-12)
        assert fits.loss[k] == pytest.approx(-2 * right.llf, rel=1e-9)
        assert (abs(fits.coefficients[k, held] - right.params) < error * right.bse).all()
        assert fits.variances[k, held] == pytest.approx(right.bse**2, rel=error)


@MODES
def test_a_redundant_parameter_adds_nothing(mode):
    x, y = sample()
    x[:, 3] = 3 * x[:, 0] - x[:, 2] + 1
    fits = Logistic(x, y, *mode).fork().fit(EVERY_MODEL[:2], None, Accuracy.RANKING)
    assert fits.size.tolist() == [3, 3]
    assert fits.loss[0] == pytest.approx(fits.loss[1], rel=1e-9)
    assert fits.coefficients[0, 4] == fits.variances[0, 4] == 0


@MODES
def test_a_separated_fit_has_the_limit_of_its_loss(mode):
    x, y = sample()
    x[:, 3] = (y == 0) & (np.arange(len(y)) < 9)
    fitter = Logistic(x, y, *mode)
    fits = fitter.fork().fit(EVERY_MODEL, None, Accuracy.AVERAGING)
    assert (fits.status == np.where(EVERY_MODEL[:, 3], SEPARATED, CONVERGED)).all()
    assert fits.infinite[0].tolist() == [0, 0, 0, 0, -1]
    rest = x[:, 3] == 0
    right = sm.Logit(y[rest], fitter.x[rest, :4]).fit(disp=False, tol=1e-12)
    assert fits.loss[0] == pytest.approx(-2 * right.llf, rel=1e-9)
    assert fits.variances[0, :4] == pytest.approx(right.bse**2, rel=1e-5)
