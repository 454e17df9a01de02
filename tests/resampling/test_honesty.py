"""Quick forms of the simulations in benchmarks/validated_coverage.py, and the verdicts."""

import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from benchmarks.validated_coverage import Case, one_simulation, table_of
from tests.simulate import noise_table


def test_intervals_hold_for_an_overfitted_model_and_its_differences():
    """Held-out rows alone cover about 80% here."""
    case, rng = Case(30, procedure="fit", noise_columns=4), np.random.default_rng(0)
    new = table_of(case, 2000, rng)
    covered = pd.DataFrame([one_simulation(case, new, rng) for _ in range(60)]).mean()
    assert covered.min() >= 0.9


def test_ties_are_seldom_called_clear_and_real_gaps_are():
    def called(seed, effect):
        table = noise_table(seed, 150, 4)
        table["y"] += effect * table.x0
        rivals = {"a": sl.fit("y ~ x0 + x1", table), "b": sl.fit("y ~ x2 + x3", table)}
        return 'clearly better than "b"' in sl.cross_validate(rivals).verdict()

    assert sum(called(seed, 0) for seed in range(30)) <= 1
    assert all(called(seed, 1) for seed in range(5))


def test_the_roc_curve_of_a_fit_is_validated_first():
    fits = [sl.fit("I(y > 0) ~ .", noise_table(seed, 100, 8)) for seed in range(8)]
    assert sum(sl.roc(fit).glance().conf_low[0] > 0.5 for fit in fits) == 0
    assert sum(sl.roc(fit, apparent=True).glance().conf_low[0] > 0.5 for fit in fits) >= 5
    with pytest.raises(sl.ShortlistError, match="apparent=True"):
        sl.roc(sl.fit("I(y > 1.8) ~ x0", noise_table(0, 60, 1)))


@pytest.mark.parametrize("averaged", [False, True])
def test_one_separated_fold_does_not_wreck_the_scores(averaged):
    table = pd.DataFrame({"x": np.linspace(-2, 2, 40), "z": np.resize([0, 1, 3], 40)})
    table["y"] = (table.x > 0) | (table.index == 12)
    result = sl.search("y ~ x + z", table).average() if averaged else sl.fit("y ~ x", table)
    validated = sl.cross_validate(result)
    found = validated.tidy().set_index("metric").estimate
    assert "separates in" in validated.notes[-1]
    assert found.log_loss < 0.35
    assert found.calibration_slope > 0.4
    assert sl.bootstrap(result, 10).performance().estimate[0] < 0.35


def test_poor_calibration_reaches_the_conclusion():
    table = noise_table(0, 1200, 1)
    table["y"] = 1.6 * table.y < table.x0 + 0.8 * (table.x0**2 - 1)
    assert "poorly calibrated" in " ".join(str(sl.report("y ~ x0", table, replicates=2)).split())


def test_a_survey_is_drawn_within_its_strata():
    """With two units a stratum, the variance of a mean has a closed form."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"stratum": np.arange(120) // 10, "unit": np.arange(120) // 5 % 2, "w": 1.5}
    )
    table["y"] = 3 * table.stratum + rng.normal(size=120)
    design = {"sampling_weights": "w", "sampling_strata": "stratum", "cluster": "unit"}
    totals = table.groupby(["stratum", "unit"]).y.sum().unstack()
    expected = np.linalg.norm(totals[0] - totals[1]) / 120
    drawn = sl.bootstrap(sl.fit("y ~ 1", table, **design), 1000)
    assert drawn.tidy().std_error[0] == pytest.approx(expected, rel=0.08)
