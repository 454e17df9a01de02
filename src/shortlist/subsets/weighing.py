"""The models to average over, and what gives each its weight and its variances."""

from typing import NamedTuple

from shortlist.kernels.fitter import Fitter
from shortlist.kernels.subsets import Ranking
from shortlist.subsets.sets import TermSets


class Weighing(NamedTuple):
    fitter: Fitter
    terms: TermSets
    ranking: Ranking
    widening: float  # of every variance
