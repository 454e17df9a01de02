"""Refusing a design matrix that is too large, before it is made."""

import numpy as np

from shortlist import limits
from shortlist.design.layout import NO_TERM, Layout
from shortlist.errors import ShortlistError
from shortlist.runtime.memory import memory_limit

COPIES = 3  # of the matrix, at the peak: a fit holds a little over 2, and a search more
SURELY_FITS = 4_000_000  # cells


def check_cells(cells: int, way_out: str = "Use fewer terms or fewer rows.") -> None:
    if cells > limits.DESIGN_CELLS:
        raise ShortlistError(
            f"Rows times columns come to {cells:,} or more, and the limit is "
            f"{limits.DESIGN_CELLS:,}. {way_out}"
        )


def check_room(layout: Layout, rows: int) -> None:
    cells = rows * len(layout.owner)
    if cells <= SURELY_FITS:
        return
    check_cells(cells, _way_out(layout))
    if (needed := COPIES * 8 * cells) > (limit := memory_limit()):
        raise ShortlistError(
            f"Not enough memory: {rows:,} rows of {len(layout.owner):,} columns need about "
            f"{needed / 1e9:.1f} GB, and there are {limit / 1e9:.1f} GB. {_way_out(layout)}"
        )


def _way_out(layout: Layout) -> str:
    widths = np.bincount(layout.owner[layout.owner != NO_TERM], minlength=1)
    if widths.max() < max(2, len(layout.owner) / 10):
        return "Use fewer terms or fewer rows."
    term = layout.formula.terms[widths.argmax()]
    ways = "leave it out, or simplify it"
    if term.label in layout.levels:
        ways = (
            f"leave it out, lump its rare levels with fct_lump_n({term.label}, 20), or make it a "
            f"random effect, (1 | {term.label})"
        )
    return f"{term.label} takes {widths.max():,} of the columns: {ways}."
