"""The rule that docs/report.md states."""

import pytest

from shortlist.api.designs import build_design
from shortlist.reports.effort import effort_for, feasible_method, term_limit
from shortlist.resampling.folds import sample_of
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import SearchPlan
from tests.simulate import noise_table


def design_of(rows, terms, binary=False):
    data = noise_table(0, rows, terms)
    return build_design("y ~ .", data.assign(y=data.y > 0) if binary else data)


@pytest.mark.parametrize(
    ("rows", "terms", "binary", "draws", "folds"),
    [
        (300, 10, False, 500, "10-fold"),
        (300, 30, False, 500, "5-fold"),
        (100_000, 10, False, 100, "10-fold"),
        (300, 10, True, 500, "10-fold"),
        (20_000, 10, True, 100, "5-fold"),
        (100_000, 10, True, 20, "hold-out"),
    ],
)
def test_resampling_scales_down(rows, terms, binary, draws, folds):
    design = design_of(rows, terms, binary)
    effort = effort_for(design, SearchPlan(constraints=constraints_of(design)), True)
    assert effort.draws == draws and folds in effort.folds.describe(sample_of(design))
    assert effort.fewer_folds == (folds != "10-fold")


@pytest.mark.parametrize(
    ("terms", "binary", "method"),
    [(40, False, "exact"), (41, False, "both"), (24, True, "exact"), (25, True, "both")],
)
def test_the_default_search(terms, binary, method):
    design = design_of(200, terms, binary)
    assert feasible_method(design, constraints_of(design)) == method


def test_the_limit_for_wide_data():
    assert [term_limit(design_of(rows, 3), 0) for rows in (12, 65, 500)] == [2, 6, 10]
    assert term_limit(design_of(100, 3, binary=True), kept=2) == 2 + 4
