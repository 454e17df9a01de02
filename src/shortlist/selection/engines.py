"""Which engine searches a design, and how many models it can enumerate."""

from typing import NamedTuple

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Engine, Space
from shortlist.resampling.refit import glm_problem
from shortlist.selection import plain
from shortlist.selection.constraints import Constraints

MOST_LINEAR, MOST_GENERALISED = 2**24, 2**16


class Chosen(NamedTuple):
    engine: Engine
    enumerable: int  # the most models that it visits one by one


def engine_for(design: Design, constraints: Constraints, c_hat: float) -> Chosen:
    space = constraints.space
    leaning = {t: on for t, on in design.encoding.layout.leans_on.items() if not space.keep[on]}
    if not leaning:
        return compiled_engine(design, space, c_hat)
    if constraints.count.models <= plain.MOST_MODELS:
        return Chosen(plain.PlainEngine(design, space, c_hat), plain.MOST_MODELS)
    term, other = next(iter(leaning.items()))
    cause = (
        f"The columns of {design.terms[term]} depend on whether {design.terms[other]} is in "
        "the model. Add the intercept or the margin that they share, or keep the latter."
    )
    raise ShortlistError(f"Only {plain.MOST_MODELS:,} such models can be searched. {cause}")


def compiled_engine(design: Design, space: Space, c_hat: float) -> Chosen:
    if design.family.least_squares:
        from shortlist.kernels.gaussian.engine import GaussianEngine

        y = design.y - design.offset if design.formula.offsets else design.y
        return Chosen(GaussianEngine(design.x, y, design.unequal_weights, space), MOST_LINEAR)
    from shortlist.kernels.glm.fitter import GlmFitter
    from shortlist.subsets.engine import SubsetEngine

    problem = glm_problem(design)
    return Chosen(SubsetEngine(GlmFitter(problem, space.owner), space, c_hat), MOST_GENERALISED)
