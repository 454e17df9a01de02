import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.core.kind import kind_of

FORMULA = "Surv(time, dead) ~ ."


def crowded(seed, rows=30, columns=15):
    """Only x0 matters."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(time=rng.exponential(np.exp(-table.x0)), dead=rng.random(rows) < 0.8)


def test_noise_varies_no_more_than_a_searchs_errors_say():
    squares = []
    for seed in range(25):
        fit = sl.fit(FORMULA, crowded(seed), firth=True).fit
        errors = (kind_of(fit.design).uncertainty(fit, robust, True) for robust in (None, False))
        squares.append([((fit.solution / each.std_errors)[1:] ** 2).mean() for each in errors])
    widened, usual = np.mean(squares, axis=0)
    assert 0.55 < widened < 1.1 < 1.4 < usual


def test_intervals_and_tests_are_widened_alike():
    table = crowded(0, 20, 4)
    models, usual = (sl.search(FORMULA, table, robust=robust) for robust in (None, False))
    assert (models.tidy().conf_high > usual.tidy().conf_high).all()
    assert any("times the usual ones" in note for note in models.notes)
    whole = models.global_model
    assert whole.drop1().p_value.to_numpy() == pytest.approx(models.tidy().p_value, rel=1e-4)
    edge = whole.tidy(level=1 - whole.tidy().p_value[1])
    assert min(abs(edge.conf_low[1]), abs(edge.conf_high[1])) < 1e-4
