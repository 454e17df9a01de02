"""The quadratic floor, and the two screens that search it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shortlist.kernels.fitter import Accuracy
from shortlist.kernels.subsets import Control
from shortlist.subsets import branching, screening
from tests.kernels.gaussian.brute_force import space_of
from tests.kernels.glm import oracle
from tests.kernels.glm.cases import NAMES, aic, engine_of, numeric_case

FLOORED = [name for name in NAMES if name != "negbin/log"]


@pytest.mark.parametrize("name", FLOORED)
@pytest.mark.parametrize("free", [None, np.ones(5, bool)])
def test_the_floor_rules_out_only_submodels_that_miss_their_limit(name, free):
    ruled_out = missing = 0
    for seed, rows in enumerate([40, 100, 400]):
        problem, space = numeric_case(name, rows, 5, seed, signal=0.15)
        fitter, every = engine_of(problem, space).fitter, np.array(list(oracle.admissible(space)))
        losses = np.array([oracle.fit(problem, space, inside).loss for inside in every])
        whole = fitter.fit(np.ones((1, 5), bool), None, Accuracy.RANKING)
        for lead in np.linspace(-5, 5, 21):
            limits = whole.loss[0] + lead + 2.0 * np.arange(6)
            floor = fitter.floor(np.ones(5, bool), whole, limits, free)
            for inside, loss in zip(every, losses, strict=True):
                out, dropped = np.r_[False, ~inside], np.count_nonzero(~inside)
                cost = floor.b[out] @ np.linalg.solve(floor.v[out][:, out], floor.b[out])
                assert cost <= floor.allowance[dropped] + 1e-7 or loss > limits[dropped]
                ruled_out += cost > floor.allowance[dropped]
                missing += loss > limits[dropped]
    assert ruled_out > 0.5 * missing


@pytest.mark.parametrize("name", FLOORED)
@pytest.mark.parametrize("sharp_from", [0, 99])
def test_screened_searches_equal_enumeration(name, sharp_from, monkeypatch):
    monkeypatch.setattr(screening, "SHARP_SEARCH_TERMS", sharp_from)
    monkeypatch.setattr(screening, "SHARP_NODE_TERMS", 2)
    monkeypatch.setattr(branching, "MORE_FITS", 0)
    for seed in range(6):
        rng = np.random.default_rng(seed)
        widths = rng.choice([1, 1, 2, 3], 9)
        problem, _ = numeric_case(name, int(rng.choice([80, 300])), widths.sum(), seed, 0.04 * seed)
        pairs = [sorted(rng.choice(9, 2, replace=False))[::-1] for _ in range(5)]
        rules = {"needs": pairs[:3], "clashes": pairs[3:], "keep": [0], "max_terms": 5}
        space = space_of(widths, **{key: rule for key, rule in rules.items() if rng.random() < 0.4})
        engine, ranking = engine_of(problem, space), aic(len(space.owner), rng.choice([1.0, 2, 5]))
        every = engine.enumerate(ranking, 512, Control())[0].models
        assert_array_equal(engine.best(ranking, 7, Control()).models.inside, every.inside[:7])
        first_of_size = np.unique(every.size, return_index=True)[1]
        by_size = engine.best_by_size(len(space.owner), Control()).models
        assert_array_equal(by_size.inside, every.inside[first_of_size])
