"""Score tests of columns that a fit leaves out. They allow for clusters and surveys."""

import numpy as np
from scipy import special

from shortlist.arrays import Flags, Floats
from shortlist.core.uncertainty import Test
from shortlist.inference.sandwich import Influence, sandwich_of
from shortlist.kinds.cox.errors import by_unit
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
        total, df, design = scores.sum(axis=0), int(kept.sum()), self.fit.design
        if df == 0:
            return Test(0, np.nan, np.nan, "")
        if not design.sampling.is_complex:
            return Test(df, total @ total, special.chdtrc(df, total @ total), "score")
        influence = Influence.of_scores(by_unit(self.fit, scores), np.eye(df), design)
        sandwich = sandwich_of(influence, design)
        covariance = sandwich.covariance(influence.loads)
        return Test.wald(total, covariance, sandwich.degrees_of_freedom(influence.loads), True)
