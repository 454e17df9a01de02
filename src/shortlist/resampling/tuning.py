"""Choosing among candidates of rising complexity by their cross-validated error."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.resampling.folds import sample_of
from shortlist.resampling.individuals import as_resampled
from shortlist.resampling.loop import SPLITTING, generator, over_resamples
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Scheme, Split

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


def tuning_curve(
    predict: Callable[[Design, Columns], Floats],
    design: Design,
    scheme: Scheme,
    seed: int,
    workers: Workers,
) -> Curve:
    """`predict` trains on a design, and gives each candidate's predictions for other rows."""
    design = as_resampled(design, scheme)
    splits = scheme.splits(sample_of(design), generator(seed, SPLITTING))
    work = partial(_fold_errors, predict, design)
    errors = np.array(over_resamples("Cross-validating", work, splits, workers))
    curve = Curve.of(errors, np.array([design.weights[split.test].sum() for split in splits]))
    repeats = splits[-1].repeat + 1  # the same rows again are no new evidence
    return curve._replace(std_error=curve.std_error * np.sqrt(repeats))


def _fold_errors(
    predict: Callable[[Design, Columns], Floats], design: Design, splits: Sequence[Split]
) -> list[Floats]:
    errors = []
    for split in splits:
        means = predict(design.take(split.train(design.n)), design.data.take(split.test))
        weights = design.weights[split.test]
        errors.append(
            design.family.unit_deviance(design.y[split.test], means) @ weights / weights.sum()
        )
    return errors
