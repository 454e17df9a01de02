"""The generic engine against brute force, over fitters that are written out here."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shortlist.kernels.fitter import Fits, Fitter
from shortlist.kernels.subsets import Control, Ranking
from shortlist.runtime.progress import checkpoint
from shortlist.subsets import branching, engine, enumeration, search, seeding
from shortlist.subsets.engine import SubsetEngine
from tests.kernels.gaussian.brute_force import KINDS, admissible, criterion, fit_one, solved
from tests.kernels.gaussian.brute_force import space_of as make_space
from tests.kernels.glm.cases import aic


class LeastSquares(Fitter):
    least_squares = always_accurate = True

    def __init__(self, case):
        super().__init__(case.space.owner, len(case.y))
        self.case, self.known = case, {}

    def fit(self, inside, starts, accuracy):
        fits = Fits.blank(len(inside), len(self.owner))
        for k, model in enumerate(inside):
            if model.tobytes() not in self.known:
                self.known[model.tobytes()] = fit_one(self.case, model)
            fit = self.known[model.tobytes()]
            fits.size[k], fits.loss[k], fits.coefficients[k], fits.variances[k] = fit
        return fits


class Tabulated(Fitter):
    """Each model has the loss at its number in a table."""

    def __init__(self, space, losses, **traits):
        super().__init__(space.owner, 100)
        self.losses, self.fitted = losses, 0
        vars(self).update(traits)

    def loss(self, inside):
        return self.losses[inside @ (1 << np.arange(inside.shape[1]))]

    def fit(self, inside, starts, accuracy):
        fits, self.fitted = Fits.blank(len(inside), len(self.owner)), self.fitted + len(inside)
        fits.size[:], fits.loss[:] = self.held(inside)[:, self.owner >= 0].sum(1), self.loss(inside)
        return fits


def nested_losses(rng, terms, ties):
    """Any losses that never fall when a term is dropped."""
    losses = rng.integers(0, 3, 2**terms) * 2.0 if ties else rng.exponential(3, 2**terms)
    for model in range(2**terms - 2, -1, -1):
        losses[model] += max(losses[model | 1 << t] for t in range(terms) if not model >> t & 1)
    return losses


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Makes a small search branch and split into tasks as a large one does."""
    monkeypatch.setattr(branching, "FEW_FITS", 2)
    monkeypatch.setattr(branching, "MORE_FITS", 0)
    monkeypatch.setattr(seeding, "LEAST_TERMS", 4)
    monkeypatch.setattr(search, "TASK_WORK", 1e7)
    monkeypatch.setattr(enumeration, "MOST_MODELS_PER_TASK", 10)
    monkeypatch.setattr(engine, "FEW_MODELS", 0)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "wide"])
def test_least_squares_equals_brute_force(kind):
    for seed in range(6):
        case, truth = solved(seed, kind)
        searcher, ranking = SubsetEngine(LeastSquares(case), case.space), criterion(case)
        truth.check_best(searcher.best(ranking, 4, Control()), ranking, 4)
        truth.check_by_size(searcher.best_by_size(5, Control()), 5)
        found, moments = searcher.enumerate(ranking, 4, Control())
        truth.check_best(found, ranking, 4)
        truth.check_moments(moments, ranking)


@pytest.mark.parametrize("shape", ["nested", "tied", "arbitrary"])
def test_any_losses_are_ranked_as_by_sorting_them_all(shape):
    for seed in range(40):
        rng, space = np.random.default_rng(seed), solved(seed % 8, "factors")[0].space
        losses = nested_losses(rng, len(space.keep), shape == "tied")
        if shape == "arbitrary":
            rng.shuffle(losses)
        fitter, every = Tabulated(space, losses, nested=shape != "arbitrary"), admissible(space)
        ranking, top = aic(len(space.owner)), int(rng.choice([1, 3, 20]))
        fits = fitter.fit(every, None, 0)
        # Ties go to fewer terms, and then to earlier ones.
        ties = *(~every).T[::-1], every.sum(axis=1)
        found = SubsetEngine(fitter, space).best(ranking, top, Control())
        assert found.proven
        assert_array_equal(
            found.models.inside, every[np.lexsort((*ties, fits.loss + 2 * fits.size))[:top]]
        )
        by_size = SubsetEngine(fitter, space).best_by_size(len(space.owner), Control()).models
        order = np.lexsort((*ties, fits.loss, fits.size))
        first = np.unique(fits.size[order], return_index=True)[1]
        assert_array_equal(by_size.inside, every[order[first]])


def test_local_optima_prove_nothing_unless_every_model_is_fitted(monkeypatch):
    space, losses = make_space([1] * 8), nested_losses(np.random.default_rng(0), 8, False)
    sure = SubsetEngine(Tabulated(space, losses), space).best(aic(9), 3, Control())
    local = SubsetEngine(Tabulated(space, losses, global_optima=False), space)
    pruned = local.best(aic(9), 3, Control())
    assert_array_equal(pruned.models.inside, sure.models.inside)
    assert sure.proven and not pruned.proven and pruned.bound is None
    monkeypatch.setattr(engine, "FEW_MODELS", 256)
    assert local.best(aic(9), 3, Control()).proven


def test_a_model_without_a_likelihood_is_never_listed_and_bounds_nothing():
    space, losses = make_space([1] * 6), nested_losses(np.random.default_rng(1), 6, False)
    losses[[63, 62, 31]] = np.inf
    fitter, every = Tabulated(space, losses), admissible(space)
    found = SubsetEngine(fitter, space).best(aic(7), 100, Control())
    scores = np.sort(fitter.loss(every) + 2 * every.sum(axis=1))[:61]
    assert_allclose(found.models.loss + 2 * found.models.size, scores)


def test_the_deadline_stops_a_fit_that_would_never_end():
    class Stalling(Tabulated):
        def fit(self, inside, starts, accuracy):
            while inside.any():
                checkpoint()
            return super().fit(inside, starts, accuracy)

    space = make_space([1] * 5)
    searcher = SubsetEngine(Stalling(space, np.zeros(32)), space)
    found = searcher.best(aic(6), 3, Control(time.monotonic() + 0.02))
    assert not found.proven and found.models.size.tolist() == [0]
    assert searcher.enumerate(aic(6), 3, Control(time.monotonic() + 0.02))[1] is None


def test_a_long_search_shows_its_answer_so_far():
    space, losses = make_space([1] * 9), nested_losses(np.random.default_rng(2), 9, False)
    seen, ranking = [], Ranking(np.ones(11), 4.0 * np.arange(11))
    control = Control(watch=lambda so_far: seen.append(so_far()))
    final = SubsetEngine(Tabulated(space, losses), space).best(ranking, 1, control).models
    assert seen and not any(found.proven for found in seen)
    assert max(found.bound[0] for found in seen) <= ranking.scores(final.size, final.loss)[0]
