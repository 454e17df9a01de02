"""The negative binomial's θ, which is held along a path so that its deviances can be compared."""

from dataclasses import replace
from typing import Any

from shortlist.core.kind import fit_design
from shortlist.design.design import Design
from shortlist.families.negbin import NegativeBinomial
from shortlist.shrinkage.terms import Terms

ROWS_PER_COEFFICIENT = 3  # with fewer, the whole model would absorb the clumping


def has_rows_for_theta(design: Design) -> bool:
    return design.n >= ROWS_PER_COEFFICIENT * len(design.owner)


def with_theta(design: Design, terms: Terms) -> Design:
    """θ is the unpenalised fit's: of every term, or where rows are few, of the kept ones."""
    if not isinstance(design.family, NegativeBinomial):
        return design
    plain: Any = fit_design(design if has_rows_for_theta(design) else design.select(terms.kept))
    reader: Any = design.reader
    return replace(design, reader=replace(reader, family=plain.family))
