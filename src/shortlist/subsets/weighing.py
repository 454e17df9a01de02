"""The models to average over, and what gives each its weight and its variances."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.kernels.fitter import Fits, Fitter
from shortlist.kernels.subsets import Ranking
from shortlist.subsets.sets import TermSets


class Weighing(NamedTuple):
    fitter: Fitter
    terms: TermSets
    ranking: Ranking
    widening: float  # of every variance

    def scores(self, fits: Fits) -> Floats:
        """A model's weight is proportional to `exp(-score / 2)`."""
        scores = self.ranking.scores(fits.size, fits.loss)
        if self.fitter.least_squares:
            return self.fitter.rows * np.log(np.maximum(scores, np.finfo(float).tiny))
        return scores
