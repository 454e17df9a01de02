"""Profile-likelihood intervals and tests, for infinite and for penalised coefficients."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.kinds.cox.estimate import Estimate

DOUBLINGS = 40
ROUGHLY = 1e-6  # the gain at which a refit stops, after one more step
ACCURACY = 1e-6  # of a bound, as a share of the first step towards it


class Profile:
    """Twice the rise in the loss when some contrasts of the coefficients are held fixed."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.likelihood = estimate, estimate.whole
        blank = np.zeros(len(self.likelihood.basis.z))
        self._home = self._last = blank if estimate.separation else estimate.best.place

    def rise(self, gradients: Floats, value: float = 0.0, start: Floats | None = None) -> float:
        fixed = gradients @ self.likelihood.basis.transform.T
        start = self._home if start is None else start
        start = start + np.linalg.lstsq(fixed, value - fixed @ start)[0]
        found = self.likelihood.maximum(start, fixed, ROUGHLY)
        self._last = start if self.estimate.separation else found.place
        return max(2 * (found.objective - self.estimate.best.objective), 0.0)

    def interval(self, column: int, value: float, rise: float) -> tuple[float, float]:
        """Around a coefficient's estimate, which may be infinite or undetermined."""
        if np.isnan(value):
            return -np.inf, np.inf
        gradient = np.eye(1, len(self.estimate.solution), column)
        if np.isfinite(value):
            wald = np.sqrt(rise) * float(np.linalg.norm(self.estimate.root[column]))
            low, high = (self._bound(gradient, rise, value, step) for step in (-wald, wald))
            return low, high
        own = self.likelihood.basis.transform[:, column]
        inwards = -np.sign(value) * (own @ own) / np.ptp(own @ self.likelihood.basis.z)
        inside = 0.0
        for doubling in range(DOUBLINGS):
            if self.rise(gradient, inside) < rise:
                break
            inside -= inwards * 2**doubling
        bound = self._bound(gradient, rise, inside, inwards)
        return (bound, np.inf) if value > 0 else (-np.inf, bound)

    def _bound(self, gradient: Floats, rise: float, inside: float, step: float) -> float:
        from scipy.optimize import brentq

        def excess(value: float) -> float:
            if value not in seen:
                seen[value] = np.sqrt(self.rise(gradient, value, self._last)) - np.sqrt(rise)
            return seen[value]

        self._last, seen = self._home, dict[float, float]()
        for _ in range(DOUBLINGS):
            if excess(inside + step) > 0:
                return float(brentq(excess, inside, inside + step, xtol=ACCURACY * abs(step)))
            inside, step = inside + step, 2 * step
        return np.copysign(np.inf, step)
