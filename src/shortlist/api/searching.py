"""Many models: a search among a formula's submodels, or a comparison of named ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from shortlist.api.designs import build_design
from shortlist.core.kind import kind_of, loss_scale_of, require_firth
from shortlist.criteria import ADJ_R2, CP, CRITERIA, CV
from shortlist.data.source import Source, as_training
from shortlist.design.building import bind, design_of
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.errors import ShortlistError, choice, counted, listing, number, whole_number
from shortlist.impute.rows import rows_for
from shortlist.inference.nested import check_alike
from shortlist.inference.retransforming import transform_of, untransformed
from shortlist.kinds.registry import choose_kind
from shortlist.options import ErrorOptions, ModelOptions, RankingOptions, RunOptions, SearchOptions
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.tuning import RULES
from shortlist.results.model_set import ModelSet
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Candidates, Plan
from shortlist.selection.comparison import Comparison, ComparisonPlan
from shortlist.selection.constraints import constraints_of
from shortlist.selection.hypotheses import Hypothesis, family_names, union
from shortlist.selection.scoring import check_suits
from shortlist.selection.search import METHODS, SearchPlan
from shortlist.signatures import public


@public("family", "criterion", "method", "top", "keep", "max_terms", "jobs")
def search(
    formula: str,
    data: Any,
    *,
    model: ModelOptions,
    ranking: RankingOptions,
    searching: SearchOptions,
    errors: ErrorOptions,
    top: int = 1000,
    folds: Any = None,
    running: RunOptions,
) -> ModelSet:
    """Rank the submodels of a formula.

    Factors enter whole, an interaction needs its margins, and a power needs its lower powers.

    Args:
        formula: In R's dialect, with every term that may be chosen.
        data: A pandas, polars or Arrow table, or the path of a file.
        top: How many of the best models to list. With 1, the search waits until it is asked for.
        folds: For the criterion cv, as in `cross_validate`.
    """
    source = as_training(data)
    design = build_design(formula, source, model, running)
    plan = search_plan(design, source, ranking, searching, errors, folds)
    return ModelSet(run(plan, design, whole_number("top", top, 1), running), source)


def search_plan(
    design: Design,
    source: Source,
    ranking: RankingOptions,
    searching: SearchOptions,
    errors: ErrorOptions,
    folds: object,
) -> SearchPlan:
    limit = searching.time_limit
    return SearchPlan(
        constraints=constraints_of(
            design, searching.keep, searching.max_terms, searching.exclusive
        ),
        method="exact" if searching.method is None else choice("method", searching.method, METHODS),
        time_limit=None if limit is None else number("time_limit", limit, 0),
        **_plan_options([design], source, ranking, errors, folds),
    )


@public("family", "criterion")
def compare(
    formulas: Mapping[str, str] | Sequence[str],
    data: Any,
    *,
    model: ModelOptions,
    ranking: RankingOptions,
    errors: ErrorOptions,
    folds: Any = None,
    running: RunOptions,
) -> ModelSet:
    """Rank a few hypotheses, on the rows that all of them can use. See `search` for the options.

    `family` and `link` may be one for all, or one for each, by name or in order.

    Args:
        formulas: By name, or a list.
    """
    if isinstance(formulas, str) or not isinstance(formulas, Mapping | Sequence) or not formulas:
        raise ShortlistError(
            'compare takes formulas by name, as in {"size": "y ~ x", "sex": "y ~ z"}.'
        )
    source = as_training(data)
    bound = bind(
        list(formulas.values() if isinstance(formulas, Mapping) else formulas), source, model
    )
    names = [str(name) for name in formulas] if isinstance(formulas, Mapping) else None
    families = _for_each("family", model.family, names, len(bound))
    links = _for_each("link", model.link, names, len(bound))
    _check_one_response(bound)
    rows = rows_for(bound, union(bound), source, model, choose_kind)
    designs = [
        rows.plain(formula, replace(model, family=family, link=link))
        for formula, family, link in zip(bound, families, links, strict=True)
    ]
    _check_comparable_families(designs, ranking.criterion)
    hypotheses = tuple(
        Hypothesis(name, design.encoding.layout, rows.reader(design))
        for name, design in zip(names or _default_names(designs), designs, strict=True)
    )
    options = _plan_options(designs, source, ranking, errors, folds)
    plan = ComparisonPlan(hypotheses=hypotheses, **options)
    whole = union([design.formula for design in designs])
    # Its kind must take every part, and have folds keep groups whole.
    fullest = max(designs, key=lambda own: (own.formula.two_part, bool(own.formula.structure)))
    design = design_of(whole, rows.shared, model, choose_kind, fullest.reader)
    design = rows.finished(design, running.seed, Workers.of(running.jobs, running.executor))
    comparison = cast(Comparison, run(plan, design, len(designs), running))
    return ModelSet(comparison.led_by_best(), source)


def _plan_options(
    designs: Sequence[Design],
    source: Source,
    ranking: RankingOptions,
    errors: ErrorOptions,
    folds: object,
) -> dict[str, Any]:
    name, rule = ranking.criterion, choice("rule", ranking.rule, RULES)
    criterion = None if name is None else CRITERIA[choice("criterion", name, CRITERIA)]
    options: dict[str, Any] = {"criterion": criterion, "rule": rule, "errors": errors}
    for design in designs:
        if errors.firth:
            require_firth(design)
        if criterion:
            check_suits(criterion, loss_scale_of(design), design.reader.name)
    if criterion is CV:
        return options | {"folds": scheme_for(folds, designs[0], source)}
    if folds is not None or rule != "min":
        raise ShortlistError(
            'The options folds and rule serve only the criterion "cv". Name it too.'
        )
    return options


def run(plan: Plan, design: Design, top: int, running: RunOptions) -> Candidates:
    candidates = plan.apply(design, running.seed, Workers.of(running.jobs, running.executor), top)
    _check_allows_for_imputing(candidates)
    candidates.start()
    # The executor may be closed before the rest is asked for.
    candidates.workers = Workers.of(running.jobs)
    return candidates


def _check_allows_for_imputing(candidates: Candidates) -> None:
    """A likelihood would take imputed values as observed, and favour the terms that have them."""
    if len(candidates.design.completions) == 1 or not candidates.design.terms:
        return  # before asking for the criterion, which may need a global fit and so a time limit
    if (criterion := candidates.criterion) is CV or candidates.adjusted:
        return
    why = ", since the global model lacks finite estimates or rows to spare" * bool(
        criterion.penalty
    )
    raise ShortlistError(
        f"{criterion.title} cannot allow for imputed values{why}. Leave out the option "
        'criterion, or use "cv".'
    )


def _for_each(option: str, given: Any, names: list[str] | None, count: int) -> list[str | None]:
    if isinstance(given, Mapping):
        by_name = {str(name): own for name, own in given.items()}
        known = set(names or ())
        if not by_name.keys() <= known or (option == "family" and by_name.keys() != known):
            raise ShortlistError(
                f"{option} must name each model, and no other: {listing(names or ['by position'])}."
            )
        return [by_name.get(name) for name in names or ()]
    if not isinstance(given, list | tuple):
        return [given] * count
    if len(given) != count:
        several = counted(len(given), option, "families" if option == "family" else None)
        raise ShortlistError(f"There are {several} for {count} formulas. Give one, or one each.")
    return list(given)


def _check_one_response(formulas: Sequence[Formula]) -> None:
    responses = list(dict.fromkeys(formula.response.label for formula in formulas))
    if len({untransformed(formula.response).label for formula in formulas}) > 1:
        raise ShortlistError(
            f"The responses differ: {listing(responses)}. Only models of one response can be "
            "compared: as it is, logged, or as a square root."
        )


def _check_comparable_families(designs: Sequence[Design], criterion: object) -> None:
    for design in designs:
        check_alike(designs[0], design)
    if len({kind_of(design).measure(design) for design in designs}) > 1:
        families = dict.fromkeys(design.reader.name for design in designs)
        raise ShortlistError(
            f"The likelihoods of the families {listing(families)} cannot be compared. Set poisson "
            "against negbin or a two-part family, or gaussian against gamma without weights."
        )
    if len({design.formula.response.label for design in designs}) > 1:
        transformed = [own for own in designs if transform_of(own.formula.response)]
        if any(kind_of(own).response_spread(own) is None for own in transformed):
            raise ShortlistError("Only a linear model's response can be compared across scales.")
        if str(criterion).strip().lower() in (CP.name, ADJ_R2.name):
            raise ShortlistError(f'{criterion} cannot compare scales. Use "aicc" or "cv".')


def _default_names(designs: Sequence[Design]) -> list[str]:
    families, responses = family_names(designs), {d.formula.response.label for d in designs}
    return [
        str(design.formula).split(" ~ ", len(responses) == 1)[-1]
        + f" ({family})" * (len(set(families)) > 1)
        for design, family in zip(designs, families, strict=True)
    ]
