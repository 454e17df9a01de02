"""How well one model fits: its likelihood and criteria, then its kind's own measures."""

import numpy as np
import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of, loss_scale_of
from shortlist.criteria import AIC, AICC, BIC


def glance(fit: Fit) -> pd.DataFrame:
    design, losses = fit.design, loss_scale_of(fit.design)
    # A survey's weights give no likelihood either.
    loglik = np.nan if losses.quasi or design.sampling.is_survey else fit.loglik
    row: dict[str, float] = {"n": design.table_rows, "individuals": design.observations}
    row |= {"k": fit.k, "loglik": loglik}
    row |= {each.name: float(each.score(loglik, fit.k, losses.n)) for each in (AIC, AICC, BIC)}
    row |= {"deviance": fit.deviance, "df_residual": fit.df_residual}
    return pd.DataFrame([row | kind_of(design).glance(fit)])
