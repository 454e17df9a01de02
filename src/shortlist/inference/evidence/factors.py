"""Bayes factors between two nested models, and the table that shows any of them."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of, loss_scale_of
from shortlist.errors import ShortlistError
from shortlist.inference.evidence.jzs import log_jzs
from shortlist.inference.nested import check_nested

# Jeffreys's grades, by the factor at which each begins.
GRADES = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate", 1: "weak"}


def factor_table(logs: Floats, one: str, zero: str) -> pd.DataFrame:
    """`one` and `zero` name the hypotheses that large and small factors favour."""
    with np.errstate(over="ignore"):
        factors = {"bf10": np.exp(logs), "bf01": np.exp(-logs), "log_bf10": logs}
    strengths = [
        next(word for start, word in GRADES.items() if abs(log) >= np.log(start)) for log in logs
    ]
    return pd.DataFrame(
        {**factors, "favours": np.where(logs > 0, one, zero), "evidence": strengths}
    )


def range_notes(table: pd.DataFrame) -> list[str]:
    beyond = np.isinf(table[["bf10", "bf01"]].to_numpy()).any()
    return ["A factor beyond 10³⁰⁸ shows as infinite; log_bf10 holds its value."] * bool(beyond)


def bayes_factors(small: Fit, large: Fit, scale: float) -> tuple[pd.DataFrame, list[str]]:
    """A row for each method, and notes on how to read them."""
    _check_likelihoods(small, large)
    design, ratio = large.design, max(large.loglik - small.loglik, 0.0)
    losses = loss_scale_of(design)
    logs = {"likelihood": ratio, "bic": ratio - (large.k - small.k) * np.log(losses.n) / 2}
    notes = [
        f'bf10 above 1 favours the larger model, "{design.formula.brief}", and bf01 above 1 the '
        f'smaller, "{small.design.formula.brief}".',
        "The likelihood ratio is only a ceiling on the evidence for the larger model. Its bf01 is "
        "the minimum Bayes factor.",
    ]
    if losses.squares:
        shared = small.design.formula.intercept and design.formula.intercept
        if shared and np.array_equal(small.design.offset, design.offset):
            one, zero = (
                _against_intercept(f, losses.squares.total(), scale) for f in (large, small)
            )
            logs["jzs"] = one - zero
            notes.append(f"JZS has a Zellner–Siow prior of scale {scale:.3g} on all the slopes.")
        else:
            notes.append("No JZS factor: it needs an intercept and the same offset in both models.")
    table = factor_table(np.array([*logs.values()]), "larger", "smaller")
    table.loc[0, ["favours", "evidence"]] = "larger", f"at most {table.evidence[0]}"
    table.insert(0, "method", list(logs))
    return table, notes + range_notes(table)


def _against_intercept(fit: Fit, total: float, scale: float) -> float:
    n = fit.design.n
    unexplained = min(fit.deviance / total, 1.0)
    return log_jzs(n, fit.rank - 1, unexplained, n * scale**2)


def _check_likelihoods(small: Fit, large: Fit) -> None:
    check_nested(small, large)
    if loss_scale_of(large.design).quasi:
        raise ShortlistError(
            f"The {large.design.reader.name} family has no likelihood, and so no Bayes factor. "
            'Use anova, or for counts the family "negbin".'
        )
    if any(kind_of(fit.design).ranks_by_wald(fit.design) for fit in (small, large)):
        raise ShortlistError(
            "A Bayes factor takes the rows as independent, so with clusters or "
            "a survey it would overstate the evidence. Use anova, which allows for them."
        )
    if (c_hat := kind_of(large.design).overdispersion(large)) > 1:
        raise ShortlistError(
            f"The data are overdispersed (ĉ = {c_hat:.2f}), so a Bayes factor would overstate the "
            'evidence. Use anova, or for counts the family "negbin".'
        )
    if small.firth or large.firth:
        raise ShortlistError("A Bayes factor needs the plain likelihood. Fit without firth.")
    if small.k == large.k:
        raise ShortlistError(
            f'"{small.design.formula.brief}" and "{large.design.formula.brief}" are the same '
            "model. Give one that adds a term to the other."
        )
    if large.is_perfect:
        raise ShortlistError(
            f'"{large.design.formula.brief}" fits perfectly, so its likelihood reflects only '
            "rounding. Check whether a term is the response in another form."
        )
