import pickle

import numpy as np
import polars as pl
import pytest

import shortlist as sl
from tests.simulate import mixed_table


@pytest.mark.parametrize(
    "make",
    [
        lambda d: sl.fit("y ~ ns(a, 2) + f", d, cluster="w"),
        lambda d: sl.search("y ~ a * f + b", d),
        lambda d: sl.search("I(y > 0) ~ a + f", pl.from_pandas(d)).average(),
        lambda d: sl.shrink("y ~ a + f", d),
        lambda d: sl.bootstrap(sl.search("y ~ a + f", d), 10),
    ],
)
def test_a_result_pickles_and_shows_in_a_notebook(make):
    result = make(mixed_table(0))
    shown = str(result)
    assert str(pickle.loads(pickle.dumps(result))) == shown
    assert "<table" in result._repr_html_()


TERMS = ["a", "f", "same", "twice", "a:f", "f * g", "a * b", "poly(c, 2)", "offset(log(t))", "0"]
FAMILIES = ["gaussian", "binomial", "poisson", "negbin", "gamma", "quasipoisson"]


@pytest.mark.parametrize("family", FAMILIES)
def test_awkward_small_problems_give_an_answer_or_a_refusal(family):
    answered = [is_answered(seed, family) for seed in range(FAMILIES.index(family), 36, 6)]
    assert sum(answered) >= 3


def is_answered(seed, family):
    rng = np.random.default_rng(seed)
    table = mixed_table(seed, rng.choice([4, 8, 20]), family).assign(
        same=1, twice=lambda d: 2 * d.a
    )
    formula = "y ~ " + " + ".join(rng.choice(TERMS, rng.integers(1, 4), replace=False))
    options = {
        "method": str(rng.choice(["exact", "forward", "backward", "both"])),
        "cluster": "w" if rng.random() < 0.3 else None,
    }
    try:
        models = sl.search(formula, table, family, **options)
        assert models.table().weight.sum() <= 1 + 1e-6
        shown = [str(each) for each in (models, models.best, sl.cross_validate(models, 2))]
    except sl.ShortlistError as error:
        shown = [str(error)]
    assert not any("nan" in text.split() for text in shown)
    return len(shown) > 1
