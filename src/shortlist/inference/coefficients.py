"""Coefficients as ratios."""

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.design.design import Design
from shortlist.errors import ShortlistError


def as_ratios(table: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Estimates and bounds as odds, rate or hazard ratios. Errors stay on the link's scale."""
    description = described(design)
    if description.ratio is None:
        raise ShortlistError(
            f"With the {description.scale or 'identity'} link, the exponential of a coefficient is "
            "no odds ratio or rate ratio. Leave out exponentiate, or use the logit or log link."
        )
    columns = [c for c in ("estimate", "conf_low", "conf_high", "averaged") if c in table]
    with np.errstate(over="ignore"):
        return table.assign(**{column: np.exp(table[column]) for column in columns})
