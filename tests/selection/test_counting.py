import itertools
from math import comb

import numpy as np
import pytest

import shortlist as sl
from shortlist.api.designs import build_design
from shortlist.selection import counting
from shortlist.selection.constraints import constraints_of
from tests.simulate import admissible, noise_table


def count(formula, columns, **options):
    return constraints_of(build_design(formula, noise_table(0, 5, columns)), **options).count


@pytest.mark.parametrize("seed", range(25))
def test_the_count_equals_a_listing(seed):
    rng, names = np.random.default_rng(seed), ["x0", "x1", "x2", "x3"]
    every = [":".join(term) for k in (1, 2, 3) for term in itertools.combinations(names, k)]
    terms = [every[k] for k in np.sort(rng.choice(len(every), 9, replace=False))]
    options = {
        "keep": terms[: rng.integers(2)],
        "max_terms": int(rng.integers(1, 11)),
        "exclusive": [
            tuple(map(str, rng.choice(terms, 2, replace=False))) for _ in range(rng.integers(3))
        ],
    }
    expected = len(list(admissible(terms, **options)))
    assert count("y ~ " + " + ".join(terms), 4, **options) == (expected, True)


def test_all_pairs_of_many_terms_are_counted_exactly():
    assert count("y ~ .^2", 20) == (sum(comb(20, k) * 2 ** comb(k, 2) for k in range(21)), True)


def test_a_tangled_set_gets_a_close_estimate(monkeypatch):
    exact = count("y ~ .^3", 5)
    monkeypatch.setattr(counting, "BUDGET", 0)
    estimate = count("y ~ .^3", 5)
    assert (exact.exact, estimate.exact) == (True, False)
    assert estimate.models == pytest.approx(exact.models, rel=0.15)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"keep": ["x9"]}, "no term of the formula"),
        ({"keep": "x1:x0", "max_terms": 2}, "Raise max_terms"),
        ({"keep": ["x0", "x1"], "exclusive": [("x0", "x1")]}, "kept and exclusive"),
        ({"exclusive": [("x0",)]}, "pairs"),
        ({"max_terms": -1}, "whole number"),
        ({"top": 0}, "whole number"),
        ({"criterion": "waic"}, "Unknown criterion"),
        ({"criterion": "qaic"}, "binomial and Poisson"),
        ({"method": "sideways"}, "Unknown method"),
        ({"time_limit": 0}, "above 0"),
        ({"level": 95}, "between 0 and 1"),
        ({"rule": "1se"}, '"cv"'),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(sl.ShortlistError, match=words):
        sl.search("y ~ x0 * x1", noise_table(0, 30, 2), **options)
