"""The linear mixed model that any mixed model is near its estimates, in units of its σ.

Its coordinates are those in which the coefficients' covariance is the identity.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kinds.mixed.numerics.descent import WIDTH, Minimum, positive_inverse
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.numerics.linear import INFORMATION, RESTRICTED, Reduced
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.kinds.mixed.numerics.sparse import Factor, places_of, solve_back
from shortlist.runtime.lazy import lazy

FLAT = 1e-7  # the least curvature in θ that is believed


class Variances(NamedTuple):
    """Those of the coordinates, of the entries' effects, and of a row."""

    coordinates: Floats
    entries: Floats
    row: Floats


@dataclass(frozen=True, eq=False)
class Working:
    structure: Structure
    theta: Floats
    x: Floats
    weights: Floats
    scores: Floats  # each row's residual from its own groups, times its weight
    columns: Ints  # of the design, which x holds
    lift: Floats  # parameters × the columns of x
    reduced: Reduced
    held: Flags
    intercept: bool
    own_scale: bool = False

    def _model(self) -> Profiled:
        return Profiled(self.reduced, self.held, self.intercept)

    @lazy
    def _at_estimates(self) -> Profiled:
        model = self._model()
        model.value(self.theta, np.zeros(len(self.theta)))
        return model

    @lazy
    def root(self) -> Floats:
        """The columns of x × coordinates."""
        return self._at_estimates.root

    @property
    def factor(self) -> Factor:
        return self._at_estimates.factor

    @lazy
    def column_modes(self) -> Floats:
        """Effects × coordinates: how far the modes fall as each coordinate rises."""
        return self._at_estimates.column_modes().T

    @lazy
    def loaded(self) -> Floats:
        return self.structure.triangle(self.theta).T @ self.structure.z

    @lazy
    def net(self) -> Floats:
        """Rows × coordinates: how each row's predictor moves, with the modes following."""
        net = self.x @ self.root
        for loaded, column in zip(self.loaded, self.structure.column, strict=True):
            net -= loaded[:, None] * self.column_modes[column]
        return net

    def inverse(self, first: Ints, second: Ints) -> Floats:
        """The conditional covariances of effects that some row joins."""
        model = self._at_estimates
        places = places_of(model.factor, np.maximum(first, second), np.minimum(first, second))
        return model.effects.inverse[places]

    @lazy
    def leverages(self) -> Floats:
        column, total = self.structure.column, (self.net**2).sum(axis=1)
        for a, b in zip(*np.tril_indices(len(column)), strict=True):
            shared = self.loaded[a] * self.loaded[b] * self.inverse(column[a], column[b])
            total += (1 + (a != b)) * shared
        return np.minimum(self.weights * total, 1.0)

    def draw(self, rng: np.random.Generator) -> Floats:
        """How far the effects may lie from their modes."""
        noise = rng.standard_normal(self.structure.size)
        solve_back(self.factor, noise)
        return noise

    def variances(self, restricted: Minimum) -> tuple[Variances, Variances]:
        """At the restricted estimates; and how they move with each independent error in those."""
        model, count = self._model(), len(self.theta)
        back, reference = np.linalg.inv(self._at_estimates.whitening), self._at_estimates.rss

        def at(theta: Floats) -> Variances:
            model.value(theta, kind=RESTRICTED if self.own_scale else INFORMATION)
            scale = model.rss / reference if self.own_scale else 1.0
            root, triangle = back @ model.whitening, self.structure.triangle(theta)
            return Variances(scale * root @ root.T, scale * triangle @ triangle.T, np.array(scale))

        theta = restricted.point[:count]
        widths = WIDTH * np.maximum(np.abs(theta), 1.0)
        covariance = positive_inverse(restricted.hessian, restricted.point, FLAT)[:count, :count]
        errors, here = np.linalg.cholesky(covariance).T / (2 * widths), at(theta)
        above, below = ([at(theta + sign * move) for move in np.diag(widths)] for sign in (1, -1))
        # σ² has an error of its own, besides what it takes from θ.
        share = np.sqrt(2 / model.freedom(RESTRICTED)) if self.own_scale else 0.0
        moves = []
        for part, value in enumerate(here):
            rises = np.array([a[part] - b[part] for a, b in zip(above, below, strict=True)])
            moves.append(np.concatenate([np.tensordot(errors, rises, 1), share * value[None]]))
        return here, Variances(*moves)
