"""A shape such as θ, which is held along a path so that its deviances can be compared."""

from dataclasses import replace

from shortlist.core.kind import fit_design, kind_of, objective_of
from shortlist.design.design import Design
from shortlist.shrinkage.terms import Terms

ROWS_PER_COEFFICIENT = 3  # with fewer, the whole model would absorb the clumping


def has_rows_for_theta(design: Design) -> bool:
    return design.observations >= ROWS_PER_COEFFICIENT * len(design.owner)


def with_theta(design: Design, terms: Terms) -> Design:
    """θ is the unpenalised fit's: of every term, or where rows are few, of the kept ones."""
    if objective_of(design).theta is None:
        return design
    plain = fit_design(design if has_rows_for_theta(design) else design.select(terms.kept))
    return replace(design, reader=kind_of(design).at_shape_of(plain))
