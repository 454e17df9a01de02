"""What a formula learns from rows, it learns from the individuals that they count."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl

RNG = np.random.default_rng(0)
CELLS = pd.DataFrame({"x": RNG.normal(size=40), "g": list("aaabbcd" + "a") * 5})
CELLS = CELLS.assign(y=RNG.poisson(3, 40), n=RNG.integers(1, 4, 40) * (1 + 4 * (CELLS.x > 0)))
CELLS.loc[CELLS.g == "d", "n"] = 30
ROWS = CELLS.loc[CELLS.index.repeat(CELLS.n)]


@pytest.mark.parametrize("terms", ["x * g", "scale(x)", "poly(x, 2)", "ns(x, 3)", "fct_lump(g, 1)"])
def test_counts_give_the_effects_of_the_repeated_rows(terms):
    counted = sl.search(f"y ~ {terms}", CELLS, "poisson", counts="n", jobs=1).tidy()
    plain = sl.search(f"y ~ {terms}", ROWS, "poisson", jobs=1).tidy()
    assert list(counted.term) == list(plain.term)
    assert_allclose(counted.estimate, plain.estimate, atol=1e-6)


def test_quartiles_levels_and_folds_are_of_individuals():
    counted = sl.fit("y ~ ns(x, 2) + g", CELLS, "poisson", counts="n")
    plain = sl.fit("y ~ ns(x, 2) + g", ROWS, "poisson")
    assert_allclose(counted.means("x"), plain.means("x"), rtol=1e-5)
    rarest = [
        m.diagnose().checks.set_index("check").statistic["rare levels"] for m in (counted, plain)
    ]
    assert rarest[0] == rarest[1]
    errors = [sl.cross_validate(each, 3, jobs=1).tidy().estimate for each in (counted, plain)]
    assert_allclose(*errors, rtol=1e-5)
