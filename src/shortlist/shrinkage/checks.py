"""Designs that shrinkage refuses."""

from shortlist.core.kind import fit_design, kind_of, objective_of
from shortlist.criteria import CRITERIA
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, listing
from shortlist.shrinkage.terms import Terms


def check_design(design: Design, terms: Terms, criterion: str, penalty: float | None) -> None:
    objective, formula = objective_of(design), design.formula
    design.reader.check_varies(formula, design.response)
    if terms.kept.all():
        cause = "keep holds every term" if len(terms.kept) else "it has no predictor"
        raise ShortlistError(
            f'"{formula.brief}" has no term to penalise: {cause}. Add terms, or use fit.'
        )
    if criterion != "cv" and (cause := without_likelihood(design)):
        title = CRITERIA[criterion].title
        raise ShortlistError(f'{cause} no likelihood for {title}. Use criterion="cv".')
    if criterion == "bic" and penalty is None and len(design.owner) >= design.observations:
        raise ShortlistError(
            f"With {len(design.owner):,} coefficients and {design.observations:,} rows, BIC "
            'favours a fit that passes through every row. Use criterion="cv" or "aicc".'
        )
    if terms.kept.any() and not objective.least_squares:
        kept = design.select(terms.kept)
        if fit_design(kept).separation:
            raise ShortlistError(
                f"Separation: {listing(kept.terms)} can predict some rows perfectly, so without a "
                "penalty the estimates are infinite. Take the term at fault out of keep."
            )


def without_likelihood(design: Design) -> str:
    """What rules out an information criterion, as the start of a sentence; or nothing."""
    if design.sampling.is_survey:
        return "A survey's rows have"
    if design.clusters is not None:
        return "Rows in clusters are not independent, and so have"
    return f"The {design.reader.name} family has" * kind_of(design).loss_scale(design).quasi
