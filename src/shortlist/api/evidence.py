"""Bayes factors, and what they do to prior odds."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from shortlist.api.designs import build_design
from shortlist.api.numbers import numbers, one_given
from shortlist.core.kind import kind_of
from shortlist.errors import ShortlistError, listing, number
from shortlist.impute.design import imputations_of
from shortlist.inference.effects.groups import groups_of
from shortlist.inference.effects.means import pair_with_reference
from shortlist.inference.evidence import bounds, jzs
from shortlist.inference.evidence.factors import bayes_factors, factor_table, range_notes
from shortlist.options import ModelOptions
from shortlist.results.model import Model, require_models
from shortlist.results.result import with_notes
from shortlist.signatures import public

SCALES = (1e-6, 1e6)
LARGEST_Z = 1e150  # its square is finite
UNDERSTATED = 2.0  # the true variance of the added effects, over the likelihood's


@public()
def bayes_factor(
    small: Model, large: Model, *, scale: float = jzs.REGRESSION_SCALE
) -> pd.DataFrame:
    """The evidence for the larger of two nested models from `fit`, given in either order.

    There is a row for the likelihood ratio, the BIC approximation and, for Gaussian models, JZS
    with a prior of this `scale`. `bf10` above 1 favours the larger model. `evidence` is weak below
    3, then moderate, strong from 10, very strong from 30 and extreme from 100. `log_bf10` stays
    finite where `bf10` overflows.
    """
    small, large = sorted(require_models("bayes_factor", small, large), key=lambda m: m.fit.rank)
    if imputations_of(small.design) or imputations_of(large.design):
        raise ShortlistError(
            "A Bayes factor would take imputed values as observed. Use anova, or compare."
        )
    table, notes = bayes_factors(small.fit, large.fit, number("scale", scale, *SCALES))
    _check_variance(small, large)
    if small.uncertainty.robust or large.uncertainty.robust:
        notes.append("Bayes factors assume the family's own variance, whatever robust says.")
    return with_notes(table, [*notes, *large.notes])


def _check_variance(small: Model, large: Model) -> None:
    """The likelihood may be wrong about the rows' variance, so long as it matters little here."""
    parameters, errors = large.fit.parameters, large.uncertainty
    added = ~parameters.of_terms(np.isin(large.design.terms, small.design.terms))
    if not (errors.departs and added.any()):
        return
    classical = kind_of(large.design).uncertainty(large.fit, False, searched=False)
    ratios = (errors.std_errors / classical.std_errors)[added]
    if np.mean(np.nan_to_num(ratios, nan=1.0) ** 2) > UNDERSTATED:
        raise ShortlistError(
            f"{errors.lead} A Bayes factor cannot allow for that, and would overstate the evidence "
            f"for {listing(parameters.named(added))}. Use anova, which does."
        )


@public()
def bayes_factor_t(formula: str, data: Any, *, scale: float = jzs.T_TEST_SCALE) -> pd.DataFrame:
    """The JZS evidence that two groups' means differ, for a formula such as "mass ~ sex".

    The prior on Cohen's d is a Cauchy of this `scale`. Each later level is set against the first.
    """
    scale = number("scale", scale, *SCALES)
    design = build_design(formula, data, ModelOptions("gaussian", incomplete="drop"))
    groups = groups_of(design, "bayes_factor_t")
    pairs = pair_with_reference(design, groups)
    logs = np.array([jzs.log_jzs_of_t(pair.t, pair.df, pair.size, scale) for pair in pairs])
    table = factor_table(logs, "a difference", "no difference").assign(reference=groups.levels[0])
    table.insert(0, "term", groups.terms)
    meaning = (
        f'bf10 above 1 favours a difference from the mean where {groups.name} is "'
        f"{groups.levels[0]}\", and bf01 above 1 none. The prior on Cohen's d is a Cauchy of "
        f"scale {scale:.3g}."
    )
    return with_notes(table, [*design.notes, meaning, *range_notes(table)])


@public()
def minimum_bayes_factor(*, z: ArrayLike | None = None, p: ArrayLike | None = None) -> pd.DataFrame:
    """The strongest evidence against the null that a z or a two-sided p-value can hold.

    `bf01` is exp(−z²/2), and `bf01_sellke` is −e·p·ln p, or 1 from p = 1/e up.
    """
    name, value = one_given("minimum_bayes_factor", z=z, p=p)
    if name == "z":
        scores = numbers(name, value, -LARGEST_Z, LARGEST_Z)
    elif (p_values := numbers(name, value, 0, 1)).all():
        scores = bounds.z_of(p_values)
    else:
        raise ShortlistError("A p-value of 0 has been rounded. Give more digits, or give z.")
    meaning = (
        "bf01 is the least that the data can favour the null: below 1 is evidence against it. "
        "bf01_sellke is the same bound over realistic alternatives only."
    )
    return with_notes(bounds.minimum_bayes_factors(scores), [meaning])


@public()
def posterior_probability(
    bf10: ArrayLike | None = None, prior_odds: ArrayLike = 1.0, *, log_bf10: ArrayLike | None = None
) -> pd.DataFrame:
    """The probability of the hypothesis that `bf10` speaks for, from the prior odds on it."""
    name, value = one_given("posterior_probability", bf10=bf10, log_bf10=log_bf10)
    odds = numbers("prior_odds", prior_odds, 0, np.inf)
    if not (odds.all() and np.isfinite(odds).all()):
        raise ShortlistError("prior_odds must be above 0 and finite: no evidence moves certainty.")
    with np.errstate(divide="ignore"):
        logs = np.log(numbers(name, value, 0, np.inf)) if name == "bf10" else numbers(name, value)
    if 1 not in (len(logs), len(odds)) and len(logs) != len(odds):
        raise ShortlistError(
            f"{name} has {len(logs)} values and prior_odds {len(odds)}. Give as many of each, or "
            "a single value of either."
        )
    logs, log_odds = np.broadcast_arrays(logs, np.log(odds))
    columns = {
        "log_bf10": logs,
        "prior_probability": expit(log_odds),
        "probability": expit(log_odds + logs),
        "null_probability": expit(-log_odds - logs),
    }
    meaning = "probability is that of the alternative or larger model, if one of the two is true."
    return with_notes(pd.DataFrame(columns), [meaning])
