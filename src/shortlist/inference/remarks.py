"""What a fit's notes say: redundancy, separation, convergence and other doubts."""

import numpy as np

from shortlist.arrays import Flags
from shortlist.design.design import Design
from shortlist.errors import counted, listing
from shortlist.families.negbin import THETA_RANGE, NegativeBinomial
from shortlist.inference.goodness import total_squares
from shortlist.inference.overdispersion import overdispersion
from shortlist.models.fit import Fit

PERFECT = 1e-20  # a residual sum of squares below this share of the total is rounding


def design_notes(design: Design) -> list[str]:
    event = design.response.event
    return [*design.notes, *([f"The event is {event}."] if event else [])]


def fit_notes(fit: Fit, model: str = "the model") -> list[str]:
    notes = [*_redundancy(fit, model), *_separation(fit, model)]
    if not fit.converged:
        notes.append(
            f"The fit of {model} did not converge, so its numbers are unreliable. "
            "Try fewer terms, or another link."
        )
    if fit.family.least_squares and fit.deviance <= PERFECT * total_squares(fit.design):
        notes.append(
            f"The fit of {model} is perfect, so its errors and likelihood reflect only rounding. "
            "Check whether a term is the response in another form."
        )
    if isinstance(fit.family, NegativeBinomial) and fit.family.theta >= THETA_RANGE[1]:
        notes.append(f"In {model} the counts vary no more than Poisson counts, so θ is unbounded.")
    return notes


def overdispersion_notes(fit: Fit) -> list[str]:
    excess = overdispersion(fit)
    if not (excess and excess.is_clear):
        return []
    others = '"quasibinomial"' if fit.family.proportions else '"negbin" or "quasipoisson"'
    return [
        f"The data are overdispersed (ĉ = {excess.c_hat:.2f}), so this family's intervals are too "
        f"narrow and its p-values too small. Use the family {others}."
    ]


def _names(fit: Fit, columns: Flags) -> str:
    return listing(np.array(fit.design.columns)[columns])


def _redundancy(fit: Fit, model: str) -> list[str]:
    if not fit.redundant.any():
        return []
    partners = fit.entangled & ~fit.redundant & (fit.design.owner >= 0)
    cause = f"collinear with {_names(fit, partners)}" if partners.any() else "constant or empty"
    return [
        f"Redundant in {model}, and so not estimated: {_names(fit, fit.redundant)} ({cause}). "
        "k counts only the other coefficients."
    ]


def _separation(fit: Fit, model: str) -> list[str]:
    if not fit.separation:
        return []
    design, separation = fit.design, fit.separation
    infinite = np.isinf(fit.coefficients)
    blamed = infinite if (infinite & (design.owner >= 0)).any() else separation.unbounded
    terms = [design.terms[place] for place in np.unique(design.owner[blamed]) if place >= 0]
    note = (
        f"Separation in {model}: {counted(int(separation.rows.sum()), 'row')} can be predicted "
        f"perfectly from {listing(terms) or 'the intercept'}."
    )
    if infinite.any():
        note += (
            f" The estimate is infinite for {_names(fit, infinite)}, with a one-sided interval "
            "and a likelihood-ratio test."
        )
    if (undetermined := separation.unbounded & ~infinite).any():
        note += f" Any value fits equally well for {_names(fit, undetermined)}."
    return [
        f"{note} For finite estimates use Firth's penalised fit: fit with firth=True (--firth)."
    ]
