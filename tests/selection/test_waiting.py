"""Long searches: their limits, their notices and their ways out."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import shortlist as sl
from shortlist.cli.app import main
from shortlist.kernels.glm.fitter import GlmFitter
from shortlist.runtime.progress import checkpoint
from shortlist.runtime.workers import Workers
from shortlist.selection import global_model, plain_fits, stepwise, waiting
from shortlist.subsets import neighbours
from tests.simulate import mixed_table, noise_table


def interrupt_at_first_notice(monkeypatch):
    notice = waiting._Notice.__call__

    def then_interrupt(self, so_far):
        notice(self, so_far)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(waiting, "FIRST_NOTICE", 0.0)
    monkeypatch.setattr(waiting, "SHORT_WAIT", 0.05)
    monkeypatch.setattr(waiting._Notice, "__call__", then_interrupt)


@pytest.mark.parametrize("binary", [False, True])
def test_ctrl_c_prints_the_best_so_far(binary, monkeypatch, tmp_path, capsys):
    table = noise_table(0, 400, 80) if binary else noise_table(0, 200, 150)
    (table.assign(y=table.y > 0) if binary else table).to_csv(tmp_path / "a.csv", index=False)
    interrupt_at_first_notice(monkeypatch)
    usual = signal.getsignal(signal.SIGINT)
    assert main(["search", str(tmp_path / "a.csv"), "y ~ .", "--top", "3", "--jobs", "1"]) == 130
    out, err = (" ".join(text.split()) for text in capsys.readouterr())
    assert re.search(r"No proof after \d+ s. No model can beat .* --time-limit", err)
    assert "Ctrl-C stopped the search, so the ranking is not proven exact. No model can" in out
    assert signal.getsignal(signal.SIGINT) is usual


def test_in_python_ctrl_c_interrupts_as_usual(monkeypatch, capsys):
    interrupt_at_first_notice(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        sl.search("y ~ .", noise_table(0, 200, 150), top=3, jobs=1)
    assert "set time_limit" in capsys.readouterr().err


def test_a_global_fit_that_outlasts_the_limit_names_the_factor(monkeypatch):
    def endless(design):
        end = time.monotonic() + 10
        while time.monotonic() < end:
            checkpoint()
        pytest.fail("The time limit did not reach the global fit.")

    monkeypatch.setattr(global_model, "fit_design", endless)
    monkeypatch.setattr(waiting, "LEAST_PREPARATION", 0.0)
    table = mixed_table(0, 90, "poisson").assign(plot=[f"p{k % 80}" for k in range(90)])
    with pytest.raises(sl.ShortlistError, match=r"time limit of 0\.01 s.*plot has 79 coefficients"):
        sl.search("y ~ a + plot", table, "poisson", time_limit=0.01)


def test_what_is_asked_for_later_needs_no_executor():
    with ThreadPoolExecutor(1) as executor:
        models = sl.search("y ~ .", noise_table(0, 100, 26), top=2, executor=executor)
    assert models.importance().mc_error.notna().all()


def test_the_parts_of_a_search_share_its_limit():
    allowance = waiting.Allowance(100)
    for left, expected in (60, 60), (-1, 25):
        allowance.left = left
        with allowance.part(Workers()) as control:
            assert control.deadline - time.monotonic() == pytest.approx(expected, abs=1)


def test_plain_fits_search_any_number_of_models(monkeypatch):
    monkeypatch.setattr(plain_fits, "PYTHON_WORK", 1e9)
    table = noise_table(0, 60, 14).assign(f=list("abc") * 20, g=list("uv") * 30)
    models = sl.search("y ~ 0 + .", table, method="forward", top=1)
    assert models.n_models == 2**16
    assert models.candidates.scores[0] == pytest.approx(
        sl.fit(models.best.formula, table).glance().aicc[0]
    )


@pytest.fixture
def many_terms():
    table = noise_table(1, 300, 45)
    eta = table.iloc[:, 1:4].sum(axis=1) * 0.8 + np.random.default_rng(0).logistic(size=300)
    return table.assign(y=eta > 0, f=list("abcd") * 75)


@pytest.mark.parametrize("method", ["forward", "both"])
def test_many_terms_are_stepped_through_only_as_far_as_asked(method, many_terms):
    models = sl.search("y ~ .", many_terms, method=method, top=5, criterion="bic")
    table = models.table()
    assert models.candidates._walk.here.size[0] <= table.k[0] + 3 * stepwise.FRUITLESS_STEPS
    assert models.by_size()["size"].max() == 48
    assert models.table().equals(table)


@pytest.mark.parametrize("method", ["forward", "backward", "both"])
def test_screened_moves_take_the_same_steps_with_fewer_fits(method, many_terms, monkeypatch):
    fitted, fit = [], GlmFitter.fit

    def counting(self, inside, *rest):
        fitted[-1] += len(inside)
        return fit(self, inside, *rest)

    monkeypatch.setattr(GlmFitter, "fit", counting)
    answers = []
    for work in np.inf, 0:
        monkeypatch.setattr(neighbours, "SCREENED_WORK", work)
        fitted.append(0)
        answers.append(sl.search("y ~ .", many_terms, method=method, top=1).candidates.found.models)
    np.testing.assert_array_equal(answers[0].inside, answers[1].inside)
    assert fitted[1] < fitted[0] / 2
