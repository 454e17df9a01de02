"""What a model's checks report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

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
