"""Effect sizes straight from a table, each with its interval."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shortlist.api.designs import build_design
from shortlist.api.numbers import numbers, one_given
from shortlist.core.kind import fit_design, kind_of, require_spare_rows
from shortlist.data.source import as_source
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, confidence_level, listing
from shortlist.families.family import fractional
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.effects import conversions, risks
from shortlist.inference.effects.correlation import correlations
from shortlist.inference.effects.groups import groups_of, require_main_effects
from shortlist.inference.effects.means import pair_with_reference, pair_within_subjects
from shortlist.inference.remarks import design_notes, fit_notes
from shortlist.options import ModelOptions
from shortlist.results.result import with_notes
from shortlist.signatures import public

MEASUREMENTS = ModelOptions("gaussian", incomplete="drop")


@public()
def cohens_d(
    formula: str, data: Any, *, paired: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    """The difference of means in pooled standard deviations, with a noncentral t interval.

    Args:
        formula: Such as "mass ~ sex". Each later level has a row: its mean less the first's.
        data: A pandas, polars or Arrow table, or the path of a file.
        paired: The column of subjects, if each was measured at every level. The standard
            deviation is then that of their differences.
        level: The confidence level of the interval.
    """
    return _difference_of_means("cohens_d", formula, data, paired, level, unbiased=False)


@public()
def hedges_g(
    formula: str, data: Any, *, paired: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    """As `cohens_d`, less its bias in small samples."""
    return _difference_of_means("hedges_g", formula, data, paired, level, unbiased=True)


@public()
def correlation(formula: str, data: Any, *, level: float = 0.95) -> pd.DataFrame:
    """Pearson's r for "y ~ x", with Fisher's interval. "y ~ x + z" gives partial correlations."""
    level, design = confidence_level(level), build_design(formula, data, MEASUREMENTS)
    require_main_effects(design, "correlation")
    partial = "Each is a partial correlation, given all the other terms."
    table = correlations(fit_design(design), level)
    return with_notes(table, [*design.notes, *[partial] * (len(design.terms) > 1)])


@public()
def odds_ratio(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: Any = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Odds ratios with profile likelihood intervals. With several terms, each is adjusted.

    Args:
        formula: Such as "ill ~ exposed", or "cbind(ill, well) ~ exposed".
        data: A pandas, polars or Arrow table, or the path of a file.
        weights: The column that says how many observations each row stands for.
        event: The label of the response that counts as the event.
        level: The confidence level of the interval.
    """
    level, design = confidence_level(level), _events(formula, data, weights, event)
    require_main_effects(design, "odds_ratio")
    fit = fit_design(design)
    require_spare_rows(fit)
    uncertainty = kind_of(design).uncertainty(fit, None, searched=False)
    ratios = as_ratios(uncertainty.table(level), design)
    table = ratios[["term", "estimate", "conf_low", "conf_high", "p_value"]].iloc[1:]
    levels = design.encoding.layout.levels
    terms = [design.terms[place] for place in design.owner[1:]]
    table = table.assign(reference=[levels[term][0] if term in levels else None for term in terms])
    notes = [*design_notes(design), *(_against(name, each[0]) for name, each in levels.items())]
    if numeric := [term for term in design.terms if term not in levels]:
        notes.append(f"The odds ratio is for one unit more of {listing(numeric)}.")
    if len(design.terms) > 1:
        notes.append("Each odds ratio is adjusted for the other terms.")
    notes += [*fit_notes(fit), *filter(None, [uncertainty.lead])]
    return with_notes(table.reset_index(drop=True), notes)


@public()
def risk_ratio(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: Any = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Each level's risk over the first's. Options as for `odds_ratio`.

    The interval is Miettinen and Nurminen's score interval, widened for clear overdispersion.
    """
    return _compare_risks(risks.risk_ratio, _events(formula, data, weights, event), level)


@public()
def risk_difference(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: Any = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Each level's risk less the first's, with a score interval. Options as for `odds_ratio`."""
    return _compare_risks(risks.risk_difference, _events(formula, data, weights, event), level)


@public()
def convert_effect(
    *, r: ArrayLike | None = None, d: ArrayLike | None = None, odds_ratio: ArrayLike | None = None
) -> pd.DataFrame:
    """r, d and the odds ratio, from any one of them. A list converts an interval's ends too.

    r = d / √(d² + 4) assumes groups of equal size, and ln(odds ratio) = d·π/√3 assumes a logistic
    trait cut in two.
    """
    name, value = one_given("convert_effect", r=r, d=d, odds_ratio=odds_ratio)
    if name == "r":
        given = numbers(name, value, -1, 1)
        ds = conversions.r_to_d(given)
    elif name == "odds_ratio":
        given = numbers(name, value, 0, np.inf)
        ds = conversions.odds_ratio_to_d(given)
    else:
        given = ds = numbers(name, value)
    sizes = {"r": conversions.d_to_r(ds), "d": ds, "odds_ratio": conversions.d_to_odds_ratio(ds)}
    note = "r assumes two groups of equal size, and the odds ratio a logistic trait cut in two."
    return with_notes(pd.DataFrame(sizes | {name: given}), [note])


def _difference_of_means(
    function: str, formula: str, data: Any, paired: str | None, level: float, unbiased: bool
) -> pd.DataFrame:
    level = confidence_level(level)
    design = build_design(formula, data, replace(MEASUREMENTS, cluster=paired))
    groups = groups_of(design, function)
    pairs = (pair_within_subjects if paired else pair_with_reference)(design, groups)
    table = groups.table([p.d_with_limits(level, p.unbiasing if unbiased else 1) for p in pairs])
    meaning = (
        f'A positive value means a higher mean than where {groups.name} is "{groups.levels[0]}". '
    )
    if paired:
        meaning += (
            f"It is in standard deviations of the differences within {paired}; n counts pairs."
        )
    else:
        meaning += "The two groups are taken as independent, and equal in spread."
    counts = [int(pair.df) + (1 if paired else 2) for pair in pairs]
    return with_notes(table.assign(n=counts), [*design.notes, meaning])


def _events(formula: str, data: Any, weights: str | None, event: Any) -> Design:
    source, options = as_source(data), ModelOptions("binomial", event=event, incomplete="drop")
    if weights is not None:  # they count individuals, or else the trials of a proportion
        binary = build_design(
            formula, source, replace(options, family="quasibinomial")
        ).response.classes
        options = replace(options, counts=weights) if binary else replace(options, weights=weights)
    design = build_design(formula, source, options)
    if (faulty := fractional(design.weights)).any():
        raise ShortlistError(
            f"The weight {weights} is not a whole number in {design.data.first(faulty)}. Here "
            "weights count observations; for a survey, use fit with sampling_weights."
        )
    return design


def _compare_risks(
    measure: Callable[[risks.Risk, risks.Risk, float], tuple[float, float, float]],
    design: Design,
    level: float,
) -> pd.DataFrame:
    level, groups = confidence_level(level), groups_of(design, measure.__name__)
    events = groups.totals(np.rint(design.weights * design.y))
    trials = groups.totals(design.weights)
    c_hat = 1.0 if design.response.classes else kind_of(design).overdispersion(fit_design(design))
    reference, *others = map(risks.Risk, (events / c_hat).tolist(), (trials / c_hat).tolist())
    table = groups.table([measure(group, reference, level) for group in others])
    table = table.assign(risk=[group.share for group in others], reference_risk=reference.share)
    notes = [*design_notes(design), _against(groups.name, groups.levels[0])]
    if c_hat > 1:
        notes.append(f"The data are overdispersed (ĉ = {c_hat:.2f}), so the interval is widened.")
    if not events.all():
        empty = listing(f'"{groups.levels[code]}"' for code in np.flatnonzero(events == 0))
        notes.append(f"There is no event in {empty}. The score interval needs no correction.")
    return with_notes(table, notes)


def _against(factor: str, reference: str) -> str:
    return f'The reference level of {factor} is "{reference}".'
