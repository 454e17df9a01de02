"""From a table to a report."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from shortlist.api.datasets import PENGUINS_CREDIT, is_penguins
from shortlist.api.designs import build_design
from shortlist.api.fitting import fit
from shortlist.api.searching import compare, run, search_plan
from shortlist.criteria import CV
from shortlist.data.source import Source, as_source, as_training
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.errors import ShortlistError, counted, listing, several, whole_number
from shortlist.inference.marginal.settings import find_variable
from shortlist.inference.variables.listing import Variable, columns_of, variables_in
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    PredictOptions,
    RankingOptions,
    RunOptions,
    SearchOptions,
)
from shortlist.reports.analysis import Analysis, Brief, Planned, Shrunk
from shortlist.reports.call import Call, Data, as_read
from shortlist.reports.effort import feasible_search, is_wide, separating_size, term_limit
from shortlist.reports.report import Report
from shortlist.reports.selections import Compared, Searched
from shortlist.resampling.folds import scheme_for
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.model import Model
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Result, Trained
from shortlist.results.shrinkage import Shrinkage
from shortlist.runtime.workers import Workers
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import Search
from shortlist.signatures import public
from shortlist.version import __version__

USUAL_TOP = 1000


@public("family", "weights", "event", "cluster")
def report(
    formula: str | Mapping[str, str] | Sequence[str] | Trained,
    data: Any = None,
    *,
    model: ModelOptions,
    ranking: RankingOptions,
    searching: SearchOptions,
    errors: ErrorOptions,
    predicting: PredictOptions,
    planned: bool = False,
    exposure: str | None = None,
    test: Any = None,
    labels: Mapping[str, str] | None = None,
    top: int = USUAL_TOP,
    folds: Any = None,
    replicates: int | None = None,
    running: RunOptions,
) -> Report:
    """Fit, check, size and validate, and say what it all means. `.save()` writes the report.

    By default the search is exact, or stepwise where the models are too many for that. With more
    columns than rows, a model has at most a term for every ten rows.

    Args:
        formula: One formula, whose terms are searched; hypotheses by name, as `compare` takes
            them; or the result of `fit`, `search`, `compare` or `shrink`, without `data`.
        planned: Report the one formula as it stands, and search nothing.
        exposure: The variable that the study is about. It stays in every model.
        test: An outside table on which to validate the model.
        labels: Readable names and units by column, as in {"bwt": "Birth weight (g)"}.
        folds: For validation, and for the criterion cv, as in `cross_validate`. The default is
            10, or fewer for a large problem.
        replicates: The number of bootstrap draws. A search's default is 500, or fewer for a large
            problem. Other studies have none unless it is given.
    """
    keep, exclusive = (
        _spelled_out(terms) or None for terms in (searching.keep, searching.exclusive)
    )
    searching, choices = replace(searching, keep=keep, exclusive=exclusive), list[str]()
    workers, seed = Workers.of(running.jobs, running.executor), running.seed
    replicates = None if replicates is None else whole_number("replicates", replicates, 2)
    Naming().with_labels(labels)  # refuses bad ones before the long work
    outside = None if test is None else as_source(test)
    of_fit, of_search = model.given() | errors.given(), searching.given()
    of_search |= {"top": top} if top != USUAL_TOP else {}
    tuning = folds if _by_cv(ranking) else None

    if isinstance(formula, Result):
        made = of_fit | ranking.given() | of_search | ({} if data is None else {"data": data})
        _refuse(made, "a result has its data and options already")
        result = _reportable(formula, planned)
    elif data is None:
        raise ShortlistError("report needs data to go with the formula: a table, or a file's path.")
    elif isinstance(formula, Mapping | list | tuple):
        _refuse(of_search, "named hypotheses are not searched")
        result = compare(
            formula, data, **of_fit, **ranking.given(), folds=tuning, **running.given()
        )
    elif planned:
        _refuse(ranking.given() | of_search, "a planned model is not searched")
        result = fit(formula, data, **of_fit, **running.given())
    else:
        source = as_training(data)
        design = build_design(formula, source, model, running)
        _ = folds is None or scheme_for(folds, design, source)  # refused before the search
        own, work_limit, choices = _feasible(design, _keeping(design, searching, exposure), ranking)
        plan = replace(
            search_plan(design, source, ranking, own, errors, tuning), work_limit=work_limit
        )
        found = run(plan, design, whole_number("top", top, 1), running)
        result = ModelSet(found, source)

    result.predictor.with_options(predicting)  # refuses them, before the long work
    design, source = result.design, result.source
    asked: dict[str, Any] = {"planned": planned or None, "exposure": exposure, "labels": labels}
    asked |= {"test": outside and _provenance(test, outside, "test")}
    asked |= {"folds": folds, "replicates": replicates, **predicting.given(), "seed": seed}
    options = (
        of_fit | ranking.given() | of_search | {n: v for n, v in asked.items() if v is not None}
    )
    formulas = None if isinstance(formula, Result) else formula
    brief = Brief(
        call=Call(formulas, _provenance(data, source, "data"), options, __version__),
        naming=design.naming.with_labels(labels),
        exposure=None if exposure is None else _exposure(design, exposure).name,
        test=outside,
        folds=None if folds is None else scheme_for(folds, design, source),
        replicates=replicates,
        predicting=predicting,
        seed=seed,
        workers=workers,
        credit=PENGUINS_CREDIT * is_penguins(source.path),
        choices=choices,
    )
    return Report(_analysis(result, brief))


def _refuse(options: Mapping[str, object], why: str) -> None:
    if options:
        raise ShortlistError(f"Leave out {listing(options)}: {why}.")


def _reportable(result: Result, planned: bool) -> Trained:
    result = result.models if isinstance(result, ChosenModel | Average) else result
    if not isinstance(result, Model | ModelSet | Shrinkage):
        raise ShortlistError(
            "report takes the result of fit, search, compare or shrink. For a saved model on new "
            "rows, use cross_validate with test."
        )
    if planned and not isinstance(result, Model):
        raise ShortlistError("Leave out planned: this result was chosen by its data.")
    return result


def _analysis(result: Trained, brief: Brief) -> Analysis:
    if isinstance(result, ModelSet):
        return (Searched if isinstance(result.candidates, Search) else Compared)(result, brief)
    if isinstance(result, Model):
        return Planned(result, brief)
    if brief.exposure:
        raise ShortlistError(
            "A shrunken effect has no interval. For an exposure, give report the formula itself."
        )
    return Shrunk(result, brief)


def _exposure(design: Design, given: object) -> Variable:
    """By a column's name, or by a term that stands for it."""
    variables = variables_in(design.formula)
    if str(given) in variables:
        return variables[str(given)]
    column = find_variable(design, given)
    terms = design.formula.terms
    return variables.get(column) or next(
        each for each in variables.values() if column in columns_of(terms[each.terms[0]])
    )


def _keeping(design: Design, searching: SearchOptions, exposure: str | None) -> SearchOptions:
    if exposure is None:
        return searching
    own = compress(design.terms, _exposure(design, exposure).unshared(design.formula))
    return replace(searching, keep=[*map(str, several(searching.keep, "keep")), *own])


def _spelled_out(terms: Any) -> Any:
    """As lists, since an iterator can be read only once."""
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        return terms
    return [_spelled_out(term) for term in terms]


def _by_cv(ranking: RankingOptions) -> bool:
    return str(ranking.criterion).strip().lower() == CV.name


def _feasible(
    design: Design, searching: SearchOptions, ranking: RankingOptions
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
        method, work_limit = feasible_search(design, constraints, _by_cv(ranking))
        if method != "exact":
            choices.append("The search was stepwise, since an exact one could take too long.")
            if max_terms is None and (max_terms := separating_size(design, len(constraints.kept))):
                choices.append(f"For so few events, models were limited to {max_terms} terms.")
    return replace(searching, method=method, max_terms=max_terms), work_limit, choices


def _provenance(data: object, source: Source, name: str) -> Data:
    if isinstance(data, str | os.PathLike):
        return (
            Data.in_file(source.path, {}) if source.path and source.path.is_file() else Data(name)
        )
    found = as_read(data)
    if found is None:
        return Data(name)
    return Data("sl.penguins()") if is_penguins(found[0]) else Data.in_file(*found)
