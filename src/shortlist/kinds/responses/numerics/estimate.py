"""The maximum of a likelihood, or its limit, and the covariance of what is finite there."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.separation import UNMOVED, Separation, find_separation
from shortlist.kinds.responses.numerics.descent import Peak, curvatures, highest_peak
from shortlist.kinds.responses.numerics.model import Margin, Model
from shortlist.kinds.responses.numerics.standardised import Standardised

SATURATED = 1e-6  # a row's chance, loss or score that may be on its way to 0

Margins = Callable[[Floats, Floats, Floats], Iterable[Margin]]  # of y, predictors and scores


@dataclass(frozen=True, eq=False)
class Estimate:
    """Its arrays run over the shapes and the coefficients."""

    standardised: Standardised
    peak: Peak  # in the standardised parameters
    several_peaks: bool
    root: Floats  # of the covariance. Its columns that move only shapes come last
    rank: int  # the others
    separation: Separation | None
    flat: Floats  # lines: the moves that the limit leaves free
    saturated: Flags  # the rows that those moves reach

    @property
    def point(self) -> Floats:
        return self.standardised.transform @ self.peak.point


def estimate(model: Model, margins: Margins) -> Estimate:
    standardised = Standardised.of(model)
    working, transform = standardised.model, standardised.transform
    peak, several = highest_peak(working)
    separation, saturated, finite = None, np.zeros(len(model.y), bool), np.eye(working.size)
    flat = finite[:0]
    least = np.linalg.eigvalsh(peak.at.hessian).min(initial=np.inf)
    if least < SATURATED * model.weights.sum() and (limit := _limit(standardised, peak, margins)):
        separation, saturated, finite, flat = limit
    values, vectors = curvatures(finite.T @ peak.at.hessian @ finite)
    root, rank = finite @ vectors / np.sqrt(values), len(values)
    if model.shapes:
        _, sizes, turn = np.linalg.svd(root[model.shapes :])
        root, rank = root @ turn.T, int((sizes > 1e-12 * sizes.max(initial=0)).sum())
    found = transform @ root, rank, separation, flat @ transform.T, saturated
    return Estimate(standardised, peak, several, *found)


def triangle_of(rows: Floats) -> Floats:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _limit(
    standardised: Standardised, peak: Peak, margins: Margins
) -> tuple[Separation, Flags, Floats, Floats] | None:
    """The separation, the rows that it reaches, and bases of the finite and the flat moves."""
    model = standardised.model
    predictors = model.predictors(peak.point)
    losses, scores = model.by_row(predictors)
    predictors[0] += model.offset
    firm, loose, sides, owners = np.zeros((0, model.size)), [], [], []
    for margin in margins(model.y, predictors, scores):
        lines = np.zeros((len(model.y), model.size))
        for k, share in margin.shares.items():
            lines[:, model.parts[k].places] += model.parts[k].x * np.reshape(share, (-1, 1))
        own = (margin.sides != 0) & lines.any(axis=1)
        firm = triangle_of(np.vstack([firm, lines[~own]]))
        loose.append(lines[own])
        sides.append(margin.sides[own])
        owners.append(np.flatnonzero(own))
    constraints, fixed = np.vstack([firm, *loose]), len(firm)
    # In the original parameters, whose limits are wanted.
    used = ~standardised.redundant
    found = find_separation(
        constraints @ standardised.inverse[:, used],
        np.concatenate([np.zeros(fixed), *sides]),
        (standardised.transform @ peak.point)[used],
    )
    if found is None:
        return None
    _, sizes, turn = np.linalg.svd(triangle_of(constraints[~found.rows]))
    rank, saturated = int((sizes > UNMOVED).sum()), np.zeros(len(model.y), bool)
    saturated[np.concatenate(owners)[found.rows[fixed:]]] = True
    exact = saturated & (np.abs(losses) < SATURATED)
    return replace(found.spread(used), rows=exact), saturated, turn[:rank].T, turn[rank:]
