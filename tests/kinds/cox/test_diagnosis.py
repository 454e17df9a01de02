import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.kinds.cox import curves

FORMULA = "Surv(time, dead) ~ x + z + g"


def simulated(seed, rows=300, bend=0.0, shape=1.0):
    """Where g is 1, times are Weibull's of this shape."""
    rng = np.random.default_rng(seed)
    x, z, g = *rng.normal(size=(2, rows)), rng.integers(2, size=rows)
    event = rng.exponential(np.exp(-0.7 * x - bend * z**2)) ** np.where(g, 1 / shape, 1)
    censored = rng.exponential(3, rows)
    times = {"time": np.minimum(event, censored), "dead": event < censored}
    return pd.DataFrame({"x": x, "z": z, "g": g, "site": np.arange(rows) % 30, **times})


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}])
@pytest.mark.parametrize(
    ("fault", "check", "advice"),
    [({"shape": 2.5}, "proportional hazards", "strata(g)"), ({"bend": 0.5}, "curvature", "I(z^2)")],
)
def test_a_fault_is_found_and_its_advice_mends_it(fault, check, advice, options):
    table = simulated(0, **fault)
    finding = next(
        f for f in sl.fit(FORMULA, table, **options).diagnose().findings if f.check == check
    )
    assert advice in finding.formula
    assert check not in {f.check for f in sl.fit(finding.formula, table).diagnose().findings}


def test_a_mistyped_row_is_pointed_to():
    table = simulated(0)
    row = table.time.idxmax()
    table.loc[row, "x"] = 9
    influence = sl.fit(FORMULA, table).diagnose().influence
    assert influence.index[influence.flagged].tolist() == [row]


def test_clean_data_raise_few_alarms():
    tables = (simulated(seed, rows) for seed in range(30) for rows in (60, 200))
    assert sum(bool(sl.fit(FORMULA, table).diagnose().findings) for table in tables) <= 3


def test_a_set_checks_the_global_model(patients):
    formula = "Surv(time, dead) ~ x + z"
    assert (
        sl.search(formula, patients)
        .proportional_hazards()
        .equals(sl.fit(formula, patients).proportional_hazards())
    )


def test_the_curves_are_the_models(patients):
    model = sl.fit("Surv(time, dead) ~ x + f + strata(ward)", patients)
    for curve in curves.Adjusted(model.design, model.fit.predictor).along("f"):
        risks = model.predict(patients.assign(f=curve.name), horizon=curve.times[10]).estimate
        assert 1 - curve.survival[10] == pytest.approx(risks.mean(), abs=0.003)
    everyone = np.ones(len(patients), bool)
    expected = curves.expected(model.design, model.fit.eta, "", everyone)
    observed = curves.kaplan_meier(model.design, "", everyone)
    assert expected.survival == pytest.approx(
        observed.survival[np.isin(observed.times, expected.times)]
    )
