"""What a model's checks report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Ints
from shortlist.errors import listing

# Each test's false-alarm rate, shared among its rows or predictors. A family meets five at most.
ALARM = 0.003
MOST_FINDINGS = 5  # of one check


@dataclass(frozen=True)
class Finding:
    check: str
    message: str
    advice: str
    formula: str | None = None  # to try
    family: str | None = None  # to try it with, if not the model's own


@dataclass(frozen=True)
class Check:
    name: str
    measure: str  # what the statistic is
    statistic: float
    p_value: float = np.nan  # allowing for the number of rows or predictors tried
    findings: Sequence[Finding] = ()


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A kind's own checks. Those of the design, such as collinearity, are added to them."""

    checks: Sequence[Check] = ()  # in the order in which to deal with them
    influence: pd.DataFrame | None = None  # by row; `flagged` marks those to look at
    notes: Sequence[str] = ()


def rows_to_look_at(places: Ints) -> tuple[str, str]:
    """Rows of the user's table, the worst first, as a message names them; and the advice."""
    several = len(places) > 1
    rows = f"row{'s' * several} {listing(places + 1, most=MOST_FINDINGS + 1)}"
    return rows, (
        f"Look at {rows} for a recording error. If the values are right, keep them, and report the "
        f"fit with and without {'those rows' if several else 'that row'}."
    )
