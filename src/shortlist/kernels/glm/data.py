"""The data of a generalised linear model, as the kernels take them."""

from typing import NamedTuple

from shortlist.arrays import Floats
from shortlist.families.family import Family


class GlmData(NamedTuple):
    x: Floats  # rows by columns, never changed; an intercept is column 0
    y: Floats  # a proportion, for a binomial response
    weights: Floats  # positive: prior weights, times the trials for a binomial response
    offset: Floats
    family: Family
    trials: Floats
