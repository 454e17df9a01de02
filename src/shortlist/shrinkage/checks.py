"""Designs that shrinkage refuses."""

from shortlist.core.kind import fit_design
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, listing
from shortlist.shrinkage.terms import Terms


def check_design(design: Design, terms: Terms, criterion: str, penalty: float | None) -> None:
    family, formula = design.family, design.formula
    design.reader.check_varies(formula, design.response)
    if terms.kept.all():
        cause = "keep holds every term" if len(terms.kept) else "it has no predictor"
        raise ShortlistError(
            f'"{formula.brief}" has no term to penalise: {cause}. Add terms, or use fit.'
        )
    if criterion != "cv" and family.quasi:
        raise ShortlistError(
            f'The {family.name} family has no likelihood for {criterion}. Use criterion="cv".'
        )
    if criterion == "bic" and penalty is None and len(design.owner) >= design.n:
        raise ShortlistError(
            f"With {len(design.owner):,} coefficients and {design.n:,} rows, BIC favours a fit "
            'that passes through every row. Use criterion="cv" or "aicc".'
        )
    if terms.kept.any() and family.edge(design.y).any():
        kept = design.select(terms.kept)
        if fit_design(kept).separation:
            raise ShortlistError(
                f"Separation: {listing(kept.terms)} can predict some rows perfectly, so without a "
                "penalty the estimates are infinite. Take the term at fault out of keep."
            )
