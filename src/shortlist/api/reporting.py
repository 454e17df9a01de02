"""From a table to a report."""

import inspect
import os
from collections.abc import Iterable, Sequence
from typing import Any

from shortlist import __version__
from shortlist.api.datasets import PENGUINS_CREDIT, is_penguins
from shortlist.api.searching import search
from shortlist.criteria import CV
from shortlist.data.source import Source, as_source
from shortlist.design.building import DesignOptions, build_design
from shortlist.design.design import Design
from shortlist.errors import counted, whole_number
from shortlist.reports.analysis import Analysis
from shortlist.reports.call import Call, Data, as_read
from shortlist.reports.effort import effort_for, feasible_method, is_wide, term_limit
from shortlist.reports.report import Report
from shortlist.resampling.folds import scheme_for
from shortlist.runtime.workers import Workers
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import SearchPlan

NOT_REPEATED = ("formula", "data", "jobs", "executor")  # as options of the call that repeats it


def report(
    formula: str,
    data: Any,
    family: str | None = None,
    weights: str | None = None,
    event: object = None,
    cluster: str | None = None,
    *,
    link: str | None = None,
    criterion: str | None = None,
    rule: str = "min",
    method: str | None = None,
    top: int = 1000,
    keep: str | Iterable[str] = (),
    max_terms: int | None = None,
    exclusive: Iterable[Sequence[str]] = (),
    time_limit: float | None = None,
    folds: Any = None,
    replicates: int | None = None,
    level: float = 0.95,
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
) -> Report:
    """Search, check, size and validate, and say what it all means. `.save()` writes the report.

    See `fit` and `search` for the options that it shares.

    Args:
        method: By default exact, or stepwise where the models are too many for that.
        max_terms: With more columns than rows, the default is a term for every ten rows.
        folds: For validation, and for the criterion cv, as in `cross_validate`. The default is
            10, or fewer for a large problem.
        replicates: The number of bootstrap draws. The default is 500, or fewer for a large problem.
    """
    keep, exclusive = _spelled_out(keep), _spelled_out(exclusive)
    given = _not_default(locals())
    workers, source = Workers.of(jobs, executor), as_source(data)
    replicates = None if replicates is None else whole_number("replicates", replicates, 2)

    design = build_design(formula, source, DesignOptions(family, link, weights, event, cluster))
    scheme = None if folds is None else scheme_for(folds, design, source)
    options, choices = _feasible(design, keep, exclusive, method, max_terms, time_limit)
    del design  # the search builds its own, and tall data should not be held twice
    options = given | options | {"jobs": jobs, "executor": executor}
    options.pop("replicates", None)
    if str(criterion).strip().lower() != CV.name:
        options.pop("folds", None)
    models = search(formula, source, **options)

    plan = models.candidates.plan
    assert isinstance(plan, SearchPlan)
    call = Call(formula, _provenance(data, source), given | {"seed": seed}, __version__)
    credit = PENGUINS_CREDIT * is_penguins(source.path)
    effort = effort_for(models.design, plan, models.uncertainty is not None)
    return Report(
        Analysis(models, plan, call, effort, scheme, replicates, choices, credit, workers)
    )


def _spelled_out(terms: Any) -> Any:
    """As lists, since an iterator can be read only once."""
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        return terms
    return [_spelled_out(term) for term in terms]


def _not_default(arguments: dict[str, Any]) -> dict[str, Any]:
    def is_default(value: object, default: object) -> bool:
        if isinstance(value, list) and default == ():
            return not value
        return value is None or (isinstance(value, str | int | float) and value == default)

    return {
        name: arguments[name]
        for name, parameter in inspect.signature(report).parameters.items()
        if name not in NOT_REPEATED and not is_default(arguments[name], parameter.default)
    }


def _feasible(
    design: Design,
    keep: object,
    exclusive: object,
    method: str | None,
    max_terms: int | None,
    time_limit: float | None,
) -> tuple[dict[str, Any], list[str]]:
    """The method and the limit where the caller left them open, and sentences on why."""
    choices, constraints = [], constraints_of(design, keep, max_terms, exclusive)
    if max_terms is None and is_wide(design):
        limit = term_limit(design, len(constraints.kept))
        if limit < len(design.terms):
            max_terms, constraints = limit, constraints_of(design, keep, limit, exclusive)
            choices.append(
                f"With {counted(len(design.columns), 'column')} and only "
                f"{counted(design.n, 'row')}, models were limited to {limit} terms."
            )
    if method is None:
        method = "exact" if time_limit else feasible_method(design, constraints)
        if method != "exact":
            choices.append("The search was stepwise, since an exact one could take too long.")
    return {"method": method, "max_terms": max_terms}, choices


def _provenance(data: object, source: Source) -> Data:
    if isinstance(data, str | os.PathLike):
        return Data.in_file(source.path, {}) if source.path and source.path.is_file() else Data()
    found = as_read(data)
    if found is None:
        return Data()
    return Data("sl.penguins()") if is_penguins(found[0]) else Data.in_file(*found)
