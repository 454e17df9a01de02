"""From a table to a report."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from shortlist import __version__
from shortlist.api.datasets import PENGUINS_CREDIT, is_penguins
from shortlist.api.designs import build_design
from shortlist.api.searching import run, search_plan
from shortlist.criteria import CV
from shortlist.data.source import Source, as_training
from shortlist.design.design import Design
from shortlist.errors import counted, whole_number
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    PredictOptions,
    RankingOptions,
    SearchOptions,
)
from shortlist.reports.analysis import Analysis
from shortlist.reports.call import Call, Data, as_read
from shortlist.reports.effort import effort_for, feasible_search, is_wide, term_limit
from shortlist.reports.report import Report
from shortlist.resampling.folds import scheme_for
from shortlist.results.model_set import ModelSet
from shortlist.runtime.workers import Workers
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import Search
from shortlist.signatures import public


@public("family", "weights", "event", "cluster")
def report(
    formula: str,
    data: Any,
    *,
    model: ModelOptions,
    ranking: RankingOptions,
    searching: SearchOptions,
    errors: ErrorOptions,
    predicting: PredictOptions,
    top: int = 1000,
    folds: Any = None,
    replicates: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
) -> Report:
    """Search, check, size and validate, and say what it all means. `.save()` writes the report.

    By default the search is exact, or stepwise where the models are too many for that. With more
    columns than rows, a model has at most a term for every ten rows.

    Args:
        folds: For validation, and for the criterion cv, as in `cross_validate`. The default is
            10, or fewer for a large problem.
        replicates: The number of bootstrap draws. The default is 500, or fewer for a large problem.
    """
    keep, exclusive = (
        _spelled_out(terms) or None for terms in (searching.keep, searching.exclusive)
    )
    searching = replace(searching, keep=keep, exclusive=exclusive)
    given = model.given() | ranking.given() | searching.given() | errors.given()
    workers, source = Workers.of(jobs, executor), as_training(data)
    replicates = None if replicates is None else whole_number("replicates", replicates, 2)

    design = build_design(formula, source, model, seed, workers)
    scheme = None if folds is None else scheme_for(folds, design, source)
    by_cv = str(ranking.criterion).strip().lower() == CV.name
    searching, work_limit, choices = _feasible(design, searching, by_cv)
    plan = search_plan(design, source, ranking, searching, errors, folds if by_cv else None)
    plan = replace(plan, work_limit=work_limit)
    search = run(plan, design, whole_number("top", top, 1), seed, jobs, executor)
    assert isinstance(search, Search)
    models = ModelSet(search, source)
    own = {"top": None if top == 1000 else top, "folds": folds, "replicates": replicates}
    given |= {name: value for name, value in own.items() if value is not None}
    given |= predicting.given()
    models.best.outcome.predictor.with_options(predicting)  # refuses them, before the long work

    call = Call(formula, _provenance(data, source), given | {"seed": seed}, __version__)
    credit = PENGUINS_CREDIT * is_penguins(source.path)
    effort = effort_for(search)
    settings = effort, scheme, replicates, choices, credit, workers, predicting
    return Report(Analysis(models, plan, call, *settings))


def _spelled_out(terms: Any) -> Any:
    """As lists, since an iterator can be read only once."""
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        return terms
    return [_spelled_out(term) for term in terms]


def _feasible(
    design: Design, searching: SearchOptions, by_cv: bool
) -> tuple[SearchOptions, float, list[str]]:
    """The options and a limit on work where the caller left them open, and sentences on why."""
    keep, exclusive, max_terms = searching.keep, searching.exclusive, searching.max_terms
    method, work_limit = searching.method, math.inf
    choices, constraints = [], constraints_of(design, keep, max_terms, exclusive)
    if max_terms is None and is_wide(design):
        limit = term_limit(design, len(constraints.kept))
        if limit < len(design.terms):
            max_terms, constraints = limit, constraints_of(design, keep, limit, exclusive)
            choices.append(
                f"With {counted(len(design.columns), 'column')} and only "
                f"{counted(design.n, 'row')}, models were limited to {limit} terms."
            )
    if method is None and not searching.time_limit:
        method, work_limit = feasible_search(design, constraints, by_cv)
        if method != "exact":
            choices.append("The search was stepwise, since an exact one could take too long.")
    return replace(searching, method=method, max_terms=max_terms), work_limit, choices


def _provenance(data: object, source: Source) -> Data:
    if isinstance(data, str | os.PathLike):
        return Data.in_file(source.path, {}) if source.path and source.path.is_file() else Data()
    found = as_read(data)
    if found is None:
        return Data()
    return Data("sl.penguins()") if is_penguins(found[0]) else Data.in_file(*found)
