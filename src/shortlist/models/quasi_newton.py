"""Many small problems near one fit, solved together and with no new decomposition.

Each starts from that fit's curvature and corrects it by the slopes that it meets (BFGS), so that a
step costs only one evaluation of the likelihood.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats

STEPS = 40
SURPRISE = 3.0  # a step is halved if it meets this many times the curvature that was expected
ROUNDING = 1e-11  # a rise in the objective of this share is no rise

# Coefficients (a row each) -> -2 log-likelihood, and the log-likelihood's slopes.
Evaluate = Callable[[Floats], tuple[Floats, Floats]]


class Aims(NamedTuple):
    """A row for each problem. Its *reading* is its coefficients' change times its `contrast`."""

    contrasts: Floats
    targets: Floats
    on_contour: bool  # the greatest reading at which the objective is the target; else the reading


@np.errstate(all="ignore")  # a step that overflows is refused
def settle(
    evaluate: Evaluate, start: Floats, root: Floats, tolerance: float, aims: Aims | None = None
) -> tuple[Floats, Floats]:
    """Each aim's best coefficients and objective, or NaN. Without `aims`, the least objective.

    Coefficients move within the span of `root`, a root of their covariance at `start`. The last
    step's squared length, in standard errors, is below `tolerance`.
    """
    count = 1 if aims is None else len(aims.targets)
    contrasts = np.zeros((1, root.shape[1])) if aims is None else aims.contrasts @ root
    solved, reached = np.full(contrasts.shape, np.nan), np.full(count, np.nan)
    value, slopes = evaluate(start[None])
    value, slopes = value.repeat(count), (slopes @ root).repeat(count, axis=0)
    going, at, share = np.arange(count), np.zeros(contrasts.shape), np.ones(count)
    memory: list[tuple[Floats, Floats, Floats]] = []
    for _ in range(STEPS):
        newton, along = _times_inverse(memory, np.stack([slopes, contrasts]))
        pull = np.zeros(len(going))
        if aims is not None:
            variance, targets = np.vecdot(contrasts, along), aims.targets[going]
            if aims.on_contour:
                room = targets - value + np.vecdot(slopes, newton)
                pull = np.sqrt(np.maximum(room, 0.0) / variance)
            else:
                pull = (targets - np.vecdot(contrasts, at + newton)) / variance
        step = newton + pull[:, None] * along
        size, fall = np.vecdot(step, slopes + pull[:, None] * contrasts), np.vecdot(step, slopes)
        done = size < tolerance
        solved[going[done]] = (at + step)[done]
        reached[going[done]] = (value - 2 * fall + size)[done]
        if not (left := size >= tolerance).any():
            break
        if not left.all():
            state = going, at, share, value, slopes, contrasts, step, size, fall
            going, at, share, value, slopes, contrasts, step, size, fall = (a[left] for a in state)
            memory = [(s[left], y[left], scale[left]) for s, y, scale in memory]

        step *= share[:, None]
        ahead, new = evaluate(start + (at + step) @ root.T)
        taken = ahead <= value + share * (SURPRISE * size - 2 * fall) + ROUNDING * abs(value)
        step, change = (np.where(taken[:, None], a, 0.0) for a in (step, slopes - new @ root))
        bend = np.vecdot(step, change)
        memory.append((step, change, 1 / np.where(bend > 0, bend, np.inf)))
        at, slopes, value = at + step, slopes - change, np.where(taken, ahead, value)
        share = np.where(taken, 1.0, share / 2)
    return start + solved @ root.T, reached


def _times_inverse(memory: list[tuple[Floats, Floats, Floats]], vectors: Floats) -> Floats:
    """By the inverse Hessian that the steps and their changes of slope imply. It overwrites."""
    shares = []
    for step, change, scale in reversed(memory):
        shares.append(scale * np.vecdot(step, vectors))
        vectors -= shares[-1][..., None] * change
    for (step, change, scale), share in zip(memory, reversed(shares), strict=True):
        vectors += (share - scale * np.vecdot(change, vectors))[..., None] * step
    return vectors
