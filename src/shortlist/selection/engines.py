"""Which engine searches a design, and how many models it can enumerate."""

import numpy as np

from shortlist.core.kind import Searcher, kind_of
from shortlist.design.design import Design
from shortlist.inference.wald import WaldDistances
from shortlist.kernels.subsets import BASE, Space
from shortlist.selection.constraints import Constraints
from shortlist.selection.plain_fits import PlainFitter

MOST_PLAIN = 2**13  # sampling would fit about as many


def engine_for(design: Design, constraints: Constraints, c_hat: float) -> Searcher:
    space = constraints.space
    leaning = leaning_terms(design, space)
    if not leaning and (compiled := kind_of(design).searcher(design, space, c_hat)):
        return compiled

    return Searcher.over(PlainFitter(design, nested=not leaning), space, c_hat, MOST_PLAIN)


def leaning_terms(design: Design, space: Space) -> dict[int, int]:
    """Those whose columns change when another term leaves, so that no engine of columns serves."""
    return {t: on for t, on in design.encoding.layout.leans_on.items() if not space.keep[on]}


def wald_engine(distances: WaldDistances, space: Space) -> Searcher:
    """Over the parameters of terms alone."""
    from shortlist.kernels.gaussian.engine import MOST_ENUMERATED, GaussianEngine

    terms = space._replace(owner=space.owner[space.owner != BASE])
    x = np.asfortranarray(distances.x)
    return Searcher(
        GaussianEngine(x, distances.y, None, terms, known_variance=True), MOST_ENUMERATED
    )
