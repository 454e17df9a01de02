"""Many models: a search among a formula's submodels, or a comparison of named ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from shortlist.criteria import CRITERIA, CV
from shortlist.data.source import Source, as_source
from shortlist.design.building import DesignOptions, SharedRows, bind, build_design, design_of
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.errors import ShortlistError, choice, confidence_level, listing, number, whole_number
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.tuning import RULES
from shortlist.results.model_set import ModelSet
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Plan
from shortlist.selection.comparison import ComparisonPlan, Hypothesis, union
from shortlist.selection.constraints import constraints_of
from shortlist.selection.search import METHODS, SearchPlan
from shortlist.selection.yardstick import check_suits


def search(
    formula: str,
    data: Any,
    family: str | None = None,
    criterion: str | None = None,
    method: str = "exact",
    top: int = 1000,
    keep: str | Iterable[str] = (),
    max_terms: int | None = None,
    jobs: int | None = None,
    *,
    weights: str | None = None,
    event: object = None,
    cluster: str | None = None,
    link: str | None = None,
    exclusive: Iterable[Sequence[str]] = (),
    time_limit: float | None = None,
    folds: Any = None,
    rule: str = "min",
    level: float = 0.95,
    seed: int = 0,
    executor: Any = None,
) -> ModelSet:
    """Rank the submodels of a formula. See `fit` for the options that it shares.

    Factors enter whole, an interaction needs its margins, and a power needs its lower powers.

    Args:
        criterion: aic, aicc, bic, qaic, qaicc, cp, adj_r2 or cv. The default is AICc, or QAICc
            for clearly overdispersed counts and proportions.
        method: exact, or the stepwise forward, backward or both.
        top: How many of the best models to list.
        keep: Terms that every model holds.
        max_terms: The most terms in a model, kept ones included.
        jobs: The number of threads; all cores by default.
        exclusive: Pairs, or larger groups, of terms that may not appear together.
        time_limit: Seconds after which the best so far is returned, marked as not proven.
        folds: For the criterion cv, as in `cross_validate`.
        rule: For the criterion cv: "min", or "1se" for the simplest within one standard error.
        seed: For random folds, and for MCMC where the models are too many to enumerate.
        executor: A concurrent.futures.Executor or a Dask Client, in place of threads.
    """
    source = as_source(data)
    design = build_design(formula, source, DesignOptions(family, link, weights, event, cluster))
    plan = SearchPlan(
        constraints=constraints_of(design, keep, max_terms, exclusive),
        method=choice("method", method, METHODS),
        time_limit=None if time_limit is None else number("time_limit", time_limit, 0),
        **_ranking_options([design], source, criterion, folds, rule),
    )
    return _run(plan, design, source, whole_number("top", top, 1), level, seed, jobs, executor)


def compare(
    formulas: Mapping[str, str] | Sequence[str],
    data: Any,
    family: str | Mapping[str, str] | Sequence[str] | None = None,
    criterion: str | None = None,
    *,
    weights: str | None = None,
    event: object = None,
    cluster: str | None = None,
    link: str | None = None,
    folds: Any = None,
    rule: str = "min",
    level: float = 0.95,
    seed: int = 0,
    jobs: int | None = None,
    executor: Any = None,
) -> ModelSet:
    """Rank a few hypotheses, on the rows that all of them can use. See `search` for the options.

    Args:
        formulas: By name, or a list.
        family: One for all, or one for each, by name or in order: "poisson" against "negbin", say.
    """
    source, options = as_source(data), DesignOptions(None, link, weights, event, cluster)
    if isinstance(formulas, str) or not isinstance(formulas, Mapping | Sequence) or not formulas:
        raise ShortlistError(
            'compare takes formulas by name, as in {"size": "y ~ x", "sex": "y ~ z"}.'
        )
    texts = list(formulas.values() if isinstance(formulas, Mapping) else formulas)
    bound = bind(texts, source, options)
    names = [str(name) for name in formulas] if isinstance(formulas, Mapping) else None
    families = _family_of_each(family, names, len(bound))
    _check_one_response(bound)
    shared = SharedRows.of(bound, source, options)
    designs = [
        design_of(f, shared, replace(options, family=own))
        for f, own in zip(bound, families, strict=True)
    ]
    _check_comparable_families(designs)
    # The global model takes the family that allows for the most.
    widest = max(designs, key=lambda design: design.family.extra_parameters).family.name
    whole = design_of(union(bound), shared, replace(options, family=widest))
    hypotheses = tuple(
        Hypothesis(name, design.encoding.layout, design.family)
        for name, design in zip(names or _default_names(designs), designs, strict=True)
    )
    plan = ComparisonPlan(
        hypotheses=hypotheses, **_ranking_options(designs, source, criterion, folds, rule)
    )
    return _run(plan, whole, source, len(hypotheses), level, seed, jobs, executor)


def _ranking_options(
    designs: Sequence[Design], source: Source, name: object, folds: object, rule: object
) -> dict[str, Any]:
    criterion = None if name is None else CRITERIA[choice("criterion", name, CRITERIA)]
    options: dict[str, Any] = {"criterion": criterion, "rule": choice("rule", rule, RULES)}
    if criterion is CV:
        return options | {"folds": scheme_for(folds, designs[0], source)}
    if folds is not None or options["rule"] != "min":
        raise ShortlistError(
            'The options folds and rule serve only the criterion "cv". Name it too.'
        )
    if criterion:
        for design in designs:
            check_suits(criterion, design.family)
    return options


def _run(
    plan: Plan,
    design: Design,
    source: Source,
    top: int,
    level: float,
    seed: int,
    jobs: int | None,
    executor: Any,
) -> ModelSet:
    level = confidence_level(level)
    candidates = plan.apply(design, whole_number("seed", seed), Workers.of(jobs, executor), top)
    candidates.start()
    candidates.workers = Workers.of(jobs)  # the executor may be closed before the rest is asked for
    return ModelSet(candidates, source, level)


def _family_of_each(family: Any, names: list[str] | None, count: int) -> list[str | None]:
    if isinstance(family, Mapping):
        by_name = {str(name): own for name, own in family.items()}
        if by_name.keys() != set(names or ()):
            raise ShortlistError(
                f"family must name each model, and no other: {listing(names or ['by position'])}."
            )
        return [by_name[name] for name in names or ()]
    if not isinstance(family, list | tuple):
        return [family] * count
    if len(family) != count:
        raise ShortlistError(
            f"There are {len(family)} families for {count} formulas. Give one, or one each."
        )
    return list(family)


def _check_one_response(formulas: Sequence[Formula]) -> None:
    responses = list(dict.fromkeys(formula.response.label for formula in formulas))
    if len(responses) > 1:
        raise ShortlistError(
            f"The responses differ: {listing(responses)}. Their likelihoods are on different "
            "scales, so no criterion can compare them. Use one response throughout."
        )


def _check_comparable_families(designs: Sequence[Design]) -> None:
    families = {design.family.name: design.family for design in designs}
    kinds = {(f.discrete, f.proportions) for f in families.values()}
    shares_trials = designs[0].family.discrete or designs[0].unequal_weights is None
    if len(families) > 1 and (
        len(kinds) > 1 or any(f.quasi for f in families.values()) or not shares_trials
    ):
        raise ShortlistError(
            f"The likelihoods of the families {listing(families)} cannot be compared. Set poisson "
            "against negbin, or gaussian against gamma without weights."
        )


def _default_names(designs: Sequence[Design]) -> list[str]:
    mixed = len({design.family.name for design in designs}) > 1
    return [
        str(design.formula).partition(" ~ ")[2] + f" ({design.family.name})" * mixed
        for design in designs
    ]
