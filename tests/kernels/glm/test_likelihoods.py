from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from shortlist.families.registry import family_named
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.rows import CURVATURE, ETA, EXCESS, SCORE
from tests.kernels.glm.cases import NAMES, make_problem

LOSSES = {  # of a row, above its least
    ("binomial/logit", 0): lambda eta: -special.log_expit(-eta),
    ("binomial/logit", 1): lambda eta: -special.log_expit(eta),
    ("binomial/probit", 0): lambda eta: -special.log_ndtr(-eta),
    ("binomial/probit", 1): lambda eta: -special.log_ndtr(eta),
    ("binomial/cloglog", 0): np.exp,
    ("binomial/cloglog", 1): lambda eta: -np.log(-np.expm1(-np.exp(eta))),
    ("poisson/log", 3): lambda eta: special.kl_div(3, np.exp(eta)),
    ("gamma/log", 1): lambda eta: np.expm1(-eta) + eta,
    ("gamma/inverse", 1): lambda eta: eta - 1 - np.log(eta),
}


def table_at(name, y, eta):
    data = Prepared(make_problem(name, np.ones((len(eta), 1)), np.full(len(eta), y)), True)
    table = data.losses.table()
    table[ETA] = eta
    data.evaluate(table)
    return table


@pytest.mark.parametrize(("name", "y"), LOSSES)
def test_a_row_function_is_right_far_into_the_tails(name, y):
    eta, h = np.linspace(0.3 if "inverse" in name else -60, 60, 2401), 1e-5
    below, table, above = (table_at(name, y, eta + shift) for shift in (-h, 0, h))
    assert_allclose(table[EXCESS], LOSSES[name, y](eta), 1e-13, 1e-14)
    assert_allclose(table[SCORE], (below[EXCESS] - above[EXCESS]) / (2 * h), 1e-6, 1e-9)
    assert_allclose(table[CURVATURE], (below[SCORE] - above[SCORE]) / (2 * h), 1e-6, 1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_each_derivative_is_the_slope_of_the_one_before(name):
    family, h = replace(family_named(*name.split("/")), theta=2.5), 1e-5
    eta = np.linspace(0.3 if "inverse" in name else -3, 2.5, 40)
    y = np.resize([0.2, 0.9, 1.0], len(eta))
    below, here, above = (family.derivatives(y, eta + shift) for shift in (-h, 0, h))
    slopes = [(high - low) / (2 * h) for low, high in zip(below, above, strict=True)]
    for found, wanted in (1, -slopes[0]), (2, -slopes[1]), (4, slopes[2]), (5, slopes[3]):
        assert_allclose(here[found], wanted, 1e-6, 1e-8)
    assert_allclose(here[3], family.link.slope(eta) ** 2 / family.variance(family.link.mean(eta)))


@pytest.mark.parametrize(("name", "y"), LOSSES)
def test_a_curvature_has_one_peak_as_the_floor_assumes(name, y):
    changes = np.diff(
        table_at(name, y, np.linspace(0.3 if "inverse" in name else -30, 30, 601))[CURVATURE]
    )
    assert (np.diff(np.sign(changes[abs(changes) > 1e-12])) <= 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_no_loss_falls_below_its_least_at_a_wild_eta(name):
    assert (table_at(name, 1, np.array([-1e9, -1e3, 1e3, 1e9]))[EXCESS] > -1e-12).all()
