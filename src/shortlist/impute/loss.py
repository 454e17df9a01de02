"""Whether incomplete rows may be dropped without the user's say."""

from collections.abc import Mapping

import numpy as np
from scipy.special import fdtrc

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import ALARM
from shortlist.core.kind import kind_of
from shortlist.design.design import Design
from shortlist.design.rows import costliest
from shortlist.errors import ShortlistError

NOTABLE, HEAVY = 0.1, 0.5  # shares of the rows that have a response
ROWS_PER_COLUMN = 4
WAYS_OUT = (
    'Choose incomplete="impute" to fill the gaps, or incomplete="drop" to leave those rows out '
    "anyway (--incomplete on the command line). Or take the emptiest columns out of the formula."
)


def refusal(lost: int, rows: int, gaps: Mapping[str, int], why: str = "") -> ShortlistError:
    return ShortlistError(
        f"{lost:,} of {rows:,} rows ({lost / rows:.0%}) are incomplete, for missing values in "
        f"{costliest(gaps)}. {why or 'That is too many to leave out unasked.'} {WAYS_OUT}"
    )


def depends_on_response(design: Design, lost: Flags, gaps: Mapping[str, int]) -> bool:
    """Whether the response clearly tells which rows are lost, beyond what the full columns tell.

    A loss that follows the predictors alone biases nothing. The design's gaps hold any filling.
    """
    full = [
        gaps.keys().isdisjoint(n for v in t.variables for n in v.names())
        for t in design.formula.terms
    ]
    x = design.x[:, design.columns_of(np.array(full, bool))][:, : design.n // ROWS_PER_COLUMN]
    offsets = [name for node in design.formula.offsets for name in node.names()]
    x = np.column_stack([np.ones(design.n), x, design.offset * gaps.keys().isdisjoint(offsets)])
    counts = design.counts
    values = np.column_stack([lost, kind_of(design).stand_ins(design.response)])
    left = _residuals(x, values, np.sqrt(counts))
    products = left[:, :1] * left[:, 1:]
    groups = design.clusters or design.response.groups
    if groups is not None:
        codes = groups.without_unused().codes
        products = np.column_stack([np.bincount(codes, counts * line) for line in products.T])
        counts = np.ones(len(products))
    # Hotelling's test that the products have a mean of zero holds whatever their variance.
    units, width = counts.sum(), products.shape[1]
    mean = counts @ products / units
    spread = (products - mean).T * counts @ (products - mean) / max(units - 1, 1)
    if units <= width + 1 or np.abs(left[:, 0]).max() < 1e-8:
        return False
    ratio = units * mean @ np.linalg.pinv(spread) @ mean * (units - width) / (width * (units - 1))
    return bool(fdtrc(width, units - width, ratio) < ALARM)


def _residuals(x: Floats, values: Floats, roots: Floats) -> Floats:
    x, values = (each / (np.abs(each).max(axis=0) + 1e-300) for each in (x, values))
    return values - x @ np.linalg.lstsq(x * roots[:, None], values * roots[:, None])[0]
