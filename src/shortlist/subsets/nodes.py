"""A part of the space of models, with what is known of it."""

from typing import NamedTuple

from shortlist.kernels.fitter import Fits


class Node(NamedTuple):
    """The admissible models that hold all of `fixed` and nothing beyond `allowed`."""

    fixed: int
    allowed: int
    smallest: int  # the size of `fixed`
    largest: int  # no model here is larger
    bound: float  # no model here has a lower loss
    fit: Fits | None = None  # of the model `allowed`, if it was fitted
    full_rank: bool = False  # whether that fit shows no column to be redundant
