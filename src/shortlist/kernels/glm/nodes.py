"""A part of the space of models, with what is known of it."""

from typing import NamedTuple

from shortlist.arrays import Floats


class Estimate(NamedTuple):
    coefficients: Floats
    variances: Floats
    misfit: float
    quick: bool  # whether refitting it to start its submodels is cheap
    full_rank: bool
    finite: bool


class Node(NamedTuple):
    """The admissible models that hold all of `fixed` and nothing beyond `allowed`."""

    fixed: int
    allowed: int
    smallest: int  # the size of `fixed`
    largest: int  # no model here is larger
    bound: float  # no model here has a lower loss
    estimate: Estimate | None = None  # of the model `allowed`, if it was fitted
