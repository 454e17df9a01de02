"""Choosing among candidates of rising complexity by their cross-validated error."""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats

RULES = ("min", "1se")


class Curve(NamedTuple):
    """By candidate, simplest first. NaN where a candidate could not be fitted in every fold."""

    error: Floats
    std_error: Floats

    @classmethod
    def of(cls, errors: Floats, weights: Floats) -> "Curve":
        """From each fold's mean errors (folds by candidates), and each fold's total weight."""
        shares = weights / weights.sum()
        with np.errstate(invalid="ignore"):
            mean = shares @ errors
            return cls(mean, np.sqrt(shares @ (errors - mean) ** 2 / max(len(shares) - 1, 1)))

    def chosen(self, rule: str) -> int:
        """The least error, or the simplest candidate within one standard error of it."""
        best = int(np.nanargmin(self.error))
        if rule == "min":
            return best
        return int(np.argmax(self.error <= self.error[best] + np.nan_to_num(self.std_error[best])))
