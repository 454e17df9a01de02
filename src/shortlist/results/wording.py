"""Phrases that several summaries share."""

from shortlist.design.design import Design
from shortlist.errors import counted
from shortlist.families.family import Family


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def model_kind(family: Family) -> str:
    """Such as "Binomial model (logit link)"."""
    return family.title if family.least_squares else f"{family.title} ({family.link.name} link)"


def rows_used(design: Design) -> str:
    """Such as "333 of 344 rows"."""
    whole = counted(design.origin.rows, "row")
    return whole if design.n == design.origin.rows else f"{design.n:,} of {whole}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
