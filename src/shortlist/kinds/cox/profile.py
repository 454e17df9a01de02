"""Profile-likelihood intervals and tests, for infinite and for penalised coefficients."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.inference.profiling import crossing, one_sided_interval
from shortlist.kinds.cox.estimate import Estimate

ROUGHLY = 1e-6  # the gain at which a refit stops, after one more step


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

        def rise_at(value: float) -> float:
            return self.rise(gradient, value, self._last)

        if np.isinf(value):
            own, self._last = self.likelihood.basis.transform[:, column], self._home
            outwards = np.sign(value) * (own @ own) / np.ptp(own @ self.likelihood.basis.z)
            return one_sided_interval(rise_at, rise, outwards)
        wald, bounds = np.sqrt(rise) * float(np.linalg.norm(self.estimate.root[column])), []
        for step in (-wald, wald):
            self._last = self._home
            bounds.append(crossing(rise_at, rise, value, step))
        return bounds[0], bounds[1]
