"""Effect sizes straight from a table, each with its interval."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shortlist.api.numbers import numbers, one_given
from shortlist.design.building import DesignOptions, build_design
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, confidence_level, listing
from shortlist.families.family import fractional
from shortlist.inference.coefficients import as_ratios, coefficient_table
from shortlist.inference.effects import conversions, risks
from shortlist.inference.effects.correlation import correlations
from shortlist.inference.effects.groups import groups_of, require_main_effects
from shortlist.inference.effects.means import pair_with_reference
from shortlist.inference.remarks import design_notes, fit_notes, overdispersion_notes
from shortlist.inference.uncertainty import Uncertainty
from shortlist.models.fitting import fit_design, require_spare_rows
from shortlist.results.result import with_notes

MEASUREMENTS = DesignOptions("gaussian")


def cohens_d(formula: str, data: Any, *, level: float = 0.95) -> pd.DataFrame:
    """The difference of means in pooled standard deviations, with a noncentral t interval.

    Args:
        formula: Such as "mass ~ sex". Each later level has a row: its mean less the first's.
        data: A pandas, polars or Arrow table, or the path of a file.
        level: The confidence level of the interval.
    """
    return _difference_of_means("cohens_d", formula, data, level, unbiased=False)


def hedges_g(formula: str, data: Any, *, level: float = 0.95) -> pd.DataFrame:
    """As `cohens_d`, less its bias in small samples."""
    return _difference_of_means("hedges_g", formula, data, level, unbiased=True)


def correlation(formula: str, data: Any, *, level: float = 0.95) -> pd.DataFrame:
    """Pearson's r for "y ~ x", with Fisher's interval. "y ~ x + z" gives partial correlations."""
    level, design = confidence_level(level), build_design(formula, data, MEASUREMENTS)
    require_main_effects(design, "correlation")
    partial = "Each is a partial correlation, given all the other terms."
    table = correlations(fit_design(design), level)
    return with_notes(table, [*design.notes, *[partial] * (len(design.terms) > 1)])


def odds_ratio(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: object = None,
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
    ratios = as_ratios(coefficient_table(Uncertainty(fit), level), fit.family)
    table = ratios[["term", "estimate", "conf_low", "conf_high", "p_value"]].iloc[1:]
    levels = design.encoding.layout.levels
    terms = [design.terms[place] for place in design.owner[1:]]
    table = table.assign(reference=[levels[term][0] if term in levels else None for term in terms])
    notes = [*design_notes(design), *(_against(name, each[0]) for name, each in levels.items())]
    if numeric := [term for term in design.terms if term not in levels]:
        notes.append(f"The odds ratio is for one unit more of {listing(numeric)}.")
    if len(design.terms) > 1:
        notes.append("Each odds ratio is adjusted for the other terms.")
    notes += [*fit_notes(fit), *overdispersion_notes(fit)]
    return with_notes(table.reset_index(drop=True), notes)


def risk_ratio(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: object = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Each level's risk over the first's, with a score interval. Options as for `odds_ratio`."""
    return _compare_risks(risks.risk_ratio, _events(formula, data, weights, event), level)


def risk_difference(
    formula: str,
    data: Any,
    *,
    weights: str | None = None,
    event: object = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Each level's risk less the first's, with a score interval. Options as for `odds_ratio`."""
    return _compare_risks(risks.risk_difference, _events(formula, data, weights, event), level)


def convert_effect(
    *, r: ArrayLike | None = None, d: ArrayLike | None = None, odds_ratio: ArrayLike | None = None
) -> pd.DataFrame:
    """r, d and the odds ratio, from any one of them. A list converts an interval's ends too."""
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
    function: str, formula: str, data: Any, level: float, unbiased: bool
) -> pd.DataFrame:
    level, design = confidence_level(level), build_design(formula, data, MEASUREMENTS)
    groups = groups_of(design, function)
    pairs = pair_with_reference(design, groups)
    table = groups.table([p.d_with_limits(level, p.unbiasing if unbiased else 1) for p in pairs])
    meaning = (
        f"A positive value means a higher mean than where {groups.name} is "
        f'"{groups.levels[0]}". The two groups are taken as independent, and equal in spread.'
    )
    return with_notes(table.assign(n=[int(p.df) + 2 for p in pairs]), [*design.notes, meaning])


def _events(formula: str, data: Any, weights: str | None, event: object) -> Design:
    design = build_design(formula, data, DesignOptions("binomial", None, weights, event))
    if (faulty := fractional(design.weights)).any():
        raise ShortlistError(
            f"The weight {weights} is not a whole number in {design.data.first(faulty)}. Here "
            "weights count observations; for other weights, use fit with robust=True."
        )
    return design


def _compare_risks(
    measure: Callable[[risks.Risk, risks.Risk, float], tuple[float, float, float]],
    design: Design,
    level: float,
) -> pd.DataFrame:
    level, groups = confidence_level(level), groups_of(design, measure.__name__)
    events, trials = (
        groups.totals(np.rint(design.weights * design.y)),
        groups.totals(design.weights),
    )
    reference, *others = map(risks.Risk, events.tolist(), trials.tolist())
    table = groups.table([measure(group, reference, level) for group in others])
    table = table.assign(risk=[group.share for group in others], reference_risk=reference.share)
    notes = [*design_notes(design), _against(groups.name, groups.levels[0])]
    if not events.all():
        empty = listing(f'"{groups.levels[code]}"' for code in np.flatnonzero(events == 0))
        notes.append(f"There is no event in {empty}. The score interval needs no correction.")
    if design.response.classes is None:
        notes += overdispersion_notes(fit_design(design))
    return with_notes(table, notes)


def _against(factor: str, reference: str) -> str:
    return f'The reference level of {factor} is "{reference}".'
