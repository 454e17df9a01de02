"""Tests of columns that a fit leaves out. They allow for clusters and surveys."""

import numpy as np
from scipy import linalg, special

from shortlist.arrays import Flags, Floats
from shortlist.core.uncertainty import Test
from shortlist.kinds.cox.errors import totals_by, units_of
from shortlist.kinds.cox.estimate import estimate
from shortlist.kinds.cox.fit import PartialFit

SPENT = 1e-8  # the share of a column's information that is only rounding, once the model's is out


class AddedColumns:
    """From their scores by row, their information, and that between them and the fit's columns."""

    def __init__(self, fit: PartialFit, scores: Floats, own: Floats, crossed: Floats) -> None:
        shared, units = crossed @ fit.root, np.sqrt(np.maximum(np.diagonal(own), 1e-300))
        self.fit, self.information = fit, (own - shared @ shared.T) / np.outer(units, units)
        self.scores = (scores - fit.point.scores(fit.x) @ fit.root @ shared.T) / units

    def test(self, chosen: Flags) -> Test:
        values, vectors = np.linalg.eigh(self.information[np.ix_(chosen, chosen)])
        kept = values > SPENT
        scores = self.scores[:, chosen] @ (vectors[:, kept] / np.sqrt(values[kept]))
        return judged(self.fit, float((scores.sum(axis=0) ** 2).sum()), scores)


def judged(fit: PartialFit, statistic: float, scores: Floats) -> Test:
    """A χ² statistic, and its rows' scores, scaled so that the model gives them variance 1.

    Under clusters or a survey it has Rao and Scott's correction, by how much more they vary.
    """
    if not (df := scores.shape[1]):
        return Test(0, np.nan, np.nan, "")
    if not fit.design.sampling.is_complex:
        return Test(df, statistic, special.chdtrc(df, statistic), "χ²")
    totals = totals_by(units_of(fit), scores)
    statistic /= max(len(totals) * totals.var(axis=0, ddof=1).mean(), 1.0)
    return Test(df, statistic, special.fdtrc(df, len(totals) - 1, statistic / df), "Rao–Scott")


def refitted(fit: PartialFit, columns: Floats) -> Test:
    """The likelihood-ratio test of adding these columns."""
    x = np.c_[fit.x, columns]
    larger = estimate(fit.sets, x, fit.design.offset)
    added = larger.root[len(fit.solution) :]
    scores = larger.best.point.scores(x) @ larger.root @ linalg.orth(added.T)
    return judged(fit, max(fit.deviance - 2 * larger.best.point.loss, 0.0), scores)
