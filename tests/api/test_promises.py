"""What holds for every call: indexes, privacy, options, and flags on doubtful predictions."""

import inspect
import pickle
from concurrent.futures import Executor, Future

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from tests.simulate import mixed_table

MAKERS = [sl.fit, sl.search, sl.shrink, lambda *given: sl.search(*given).average()]


@pytest.mark.parametrize("make", MAKERS)
def test_predictions_carry_the_frames_index(make):
    table = mixed_table(0).set_axis([f"plot {k}" for k in range(60)]).query("g == 'v'").copy()
    table.loc[table.index[3], "b"] = np.nan
    result = make("y ~ a + b", table)
    pd.testing.assert_frame_equal(result.predict(), result.predict(table).drop(table.index[3]))


def test_residuals_and_influence_line_up_with_a_filtered_frame():
    table = mixed_table(0).query("a > 0")
    model = sl.fit("y ~ b", table)
    line = np.polyval(np.polyfit(table.b, table.y, 1), table.b)
    assert_allclose(table.assign(r=model.residuals("response")).r, table.y - line)
    assert model.diagnose().influence.index.equals(table.index)


@pytest.mark.parametrize("make", MAKERS)
def test_a_pickle_or_a_task_holds_no_unused_column(make):
    class Watched(Executor):
        def submit(self, task):
            sent.append(pickle.dumps(task))
            (done := Future()).set_result(task())
            return done

    names, sent = [f"SECRET{k}" for k in range(60)], []
    result = make("y ~ a + f", mixed_table(0).assign(who=names).set_axis(names))
    with Watched() as executor:
        sl.bootstrap(result, 4, executor=executor)
    assert sent
    assert not any(b"SECRET" in each for each in [*sent, pickle.dumps(result)])


def test_every_function_and_method_refuses_an_option_that_it_lacks():
    models = sl.search("y ~ a", mixed_table(0))
    calls = [getattr(sl, name) for name in sl.__all__ if name.islower()]
    calls += [models.tidy, models.predict, models.plot, models.global_model.effect_sizes]
    for call in calls:
        with pytest.raises(sl.ShortlistError, match="no option bogus"):
            call(bogus=1)
    with pytest.raises(sl.ShortlistError, match='Did you mean "cluster"'):
        sl.fit("y ~ a", mixed_table(0), clusters="f")
    with pytest.raises(sl.ShortlistError, match="horizon"):
        models.predict(horizon=3)


def test_options_keep_their_places():
    assert list(inspect.signature(sl.fit).parameters)[:6] == [
        *("formula", "data", "family", "weights", "event", "cluster")
    ]
    assert sl.search("y ~ a + b", mixed_table(0), None, "bic", "exact", 2).table().shape[0] == 2


def test_a_response_of_two_codes_is_refused_until_its_meaning_is_given():
    table = mixed_table(0, 60, "binomial").eval("status = y + 1")
    with pytest.raises(sl.ShortlistError, match=r"event=2.*family"):
        sl.fit("status ~ a", table)
    assert_allclose(
        sl.fit("status ~ a", table, event=2).tidy().estimate, sl.fit("y ~ a", table).tidy().estimate
    )
    assert "r2" in sl.fit("status ~ a", table, "gaussian").glance()


def test_a_value_far_outside_the_training_range_is_flagged():
    table = mixed_table(0)
    model = sl.fit("y ~ a + log(t)", table)
    assert not model.predict(table.assign(a=1.2 * table.a)).attrs["notes"]
    (note,) = model.predict(table.head(3).assign(t=[1.5, 450, 1.5])).attrs["notes"]
    assert "t is 450 in new row 2" in note


def test_a_refusal_of_unseen_levels_names_them_all():
    table = mixed_table(0)
    with pytest.raises(sl.ShortlistError, match=r'"x".*"z"'):
        sl.fit("y ~ f", table).predict(pd.DataFrame({"f": ["p", "x", "z"]}))


def test_an_interval_after_a_search_holds_its_own_estimate():
    table = mixed_table(0, 400)
    band = sl.search("y ~ a + f + b * g", table, max_terms=1).predict(table, "confidence")
    assert band.estimate.between(band.conf_low, band.conf_high).all()
    assert (band.estimate == band.conf_low).any()


def test_the_summary_opens_with_the_reason_for_other_errors():
    table = mixed_table(0, 200)
    table["y"] += 3 * np.exp(table.b) * np.random.default_rng(1).normal(size=200)
    usual, classical = (sl.fit("y ~ a + b", table, robust=robust) for robust in (None, False))
    assert "clearly unequal" in usual.summary().blocks[0]
    assert_allclose(
        usual.tidy().std_error, sl.fit("y ~ a + b", table, robust=True).tidy().std_error
    )
    assert classical.tidy().std_error[2] < 0.7 * usual.tidy().std_error[2]
