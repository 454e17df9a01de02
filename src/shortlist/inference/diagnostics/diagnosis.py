"""Every check that suits a model: those of its design, then its kind's own."""

from dataclasses import replace

import pandas as pd

from shortlist.core.diagnosis import Diagnosis
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of
from shortlist.inference.diagnostics import structure
from shortlist.inference.diagnostics.collinearity import Collinearity


def diagnose(fit: Fit) -> tuple[Diagnosis, pd.DataFrame]:
    """With the table of collinearity."""
    collinearity, own = Collinearity(fit.design), kind_of(fit.design).diagnose(fit)
    inflation = collinearity.table()
    tried = [
        structure.sample_size(fit),
        structure.redundancy(fit),
        structure.rare_levels(fit),
        structure.separation(fit),
        collinearity.check(inflation),
    ]
    return replace(own, checks=[*filter(None, tried), *own.checks]), inflation
