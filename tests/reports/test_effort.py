"""The rule that bounds a report's work."""

import math

import numpy as np
import pytest

import shortlist as sl
from shortlist.api.designs import build_design
from shortlist.reports import effort as rule
from shortlist.reports.effort import effort_for, feasible_search, separating_size, term_limit
from shortlist.resampling.folds import sample_of
from shortlist.runtime.workers import Workers
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import Search, SearchPlan
from tests.simulate import noise_table


def design_of(rows, terms, binary=False):
    data = noise_table(0, rows, terms)
    return build_design("y ~ .", data.assign(y=data.y > 0) if binary else data)


@pytest.mark.parametrize(
    ("rows", "terms", "binary", "draws", "folds"),
    [
        (300, 10, False, 500, "10-fold"),
        (300, 30, False, 500, "10-fold"),
        (25_000, 10, False, 500, "10-fold"),
        (100_000, 10, False, 100, "hold-out"),
        (300, 10, True, 500, "10-fold"),
        (20_000, 10, True, 50, "5-fold"),
        (100_000, 10, True, 20, "hold-out"),
    ],
)
def test_resampling_scales_down(rows, terms, binary, draws, folds):
    design = design_of(rows, terms, binary)
    effort = effort_for(SearchPlan(constraints=constraints_of(design)).apply(design, 0, Workers()))
    assert effort.draws == draws and folds in effort.folds.describe(sample_of(design))
    assert effort.fewer_folds == (folds != "10-fold")


@pytest.mark.parametrize(
    ("terms", "binary", "expected"),
    [
        (40, False, ("exact", math.inf)),
        (100, False, ("exact", 6)),
        (101, False, ("both", math.inf)),
        (24, True, ("exact", math.inf)),
        (35, True, ("exact", 6)),
        (36, True, ("both", math.inf)),
    ],
)
def test_the_default_search(terms, binary, expected):
    design = design_of(200, terms, binary)
    assert feasible_search(design, constraints_of(design), False) == expected


def test_a_limit_on_work_stops_a_search_at_the_same_place_on_any_cores():
    design = design_of(110, 100)
    plan = SearchPlan(constraints=constraints_of(design), work_limit=0.25)
    one, three = (plan.apply(design, 0, Workers(count), top=3) for count in (1, 3))
    assert not one.found.proven and 0 < one.gap == three.gap
    assert one.meter == three.meter


def test_models_too_slow_to_weigh_are_never_weighed(monkeypatch):
    weighed = []
    monkeypatch.setattr(rule, "WEIGHING_SECONDS", 0)
    monkeypatch.setattr(Search, "weigh", weighed.append)
    report = sl.report("y ~ .", noise_table(0, 120, 25), replicates=2, folds=2, top=20, jobs=1)
    assert not weighed
    assert any("would take too long" in note for note in report.notes)


def test_the_limit_for_wide_data():
    assert [term_limit(design_of(rows, 3), 0) for rows in (12, 65, 500)] == [2, 6, 10]
    assert term_limit(design_of(100, 3, binary=True), kept=2) == 2 + 4


def test_a_long_stepwise_search_of_events_stops_short_of_separation():
    table = noise_table(0, 400, 60)
    events = build_design("y ~ .", table.assign(y=np.arange(400) % 4 == 0))
    assert separating_size(events, kept=2) == 2 + 100 // 5
    assert separating_size(build_design("y ~ .", table), kept=0) is None
