"""What a fit's notes say: redundancy, separation, convergence and other doubts."""

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of
from shortlist.design.design import Design
from shortlist.errors import counted, listing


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
    if fit.is_perfect:
        notes.append(
            f"The fit of {model} is perfect, so its errors and likelihood reflect only rounding. "
            "Check whether a term is the response in another form."
        )
    return [*notes, *kind_of(fit.design).notes(fit, model)]


def _names(fit: Fit, columns: Flags) -> str:
    return listing(fit.parameters.named(columns))


def _redundancy(fit: Fit, model: str) -> list[str]:
    if not fit.redundant.any():
        return []
    partners = fit.entangled & ~fit.redundant & fit.parameters.effects
    cause = f"collinear with {_names(fit, partners)}" if partners.any() else "constant or empty"
    return [
        f"Redundant in {model}, and so not estimated: {_names(fit, fit.redundant)} ({cause}). "
        "k counts only the other coefficients."
    ]


def separating_terms(fit: Fit) -> str:
    assert fit.separation
    infinite, owner = np.isinf(fit.coefficients), fit.parameters.owner
    blamed = infinite if (infinite & fit.parameters.effects).any() else fit.separation.unbounded
    terms = [fit.design.terms[place] for place in np.unique(owner[blamed]) if place >= 0]
    return listing(terms) or "the intercept"


def _separation(fit: Fit, model: str) -> list[str]:
    if not fit.separation:
        return []
    design, separation = fit.design, fit.separation
    infinite = np.isinf(fit.coefficients)
    cause = separating_terms(fit)
    note = (
        f"Separation in {model}: {counted(int(separation.rows.sum()), 'row')} can be predicted "
        f"perfectly from {cause}."
    )
    if limit := kind_of(design).limit(fit, model, cause):
        note = f"{limit.message} {limit.advice}"
    if infinite.any():
        profiled = not (limit or design.formula.random)
        tested = ", with a one-sided interval and a likelihood-ratio test" * profiled
        note += f" The estimate is infinite for {_names(fit, infinite)}{tested}."
    if (undetermined := separation.unbounded & ~infinite).any():
        note += f" Any value fits equally well for {_names(fit, undetermined)}."
    firth = " For finite estimates use Firth's penalised fit: fit with firth=True (--firth)."
    return [note + firth * kind_of(design).offers_firth]
