"""Choosing among candidates of rising complexity by their cross-validated error."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.kind import kind_of
from shortlist.core.metrics import Metric, Trial
from shortlist.core.predictor import Predictor
from shortlist.design.design import Design
from shortlist.options import PredictOptions
from shortlist.resampling.folds import sample_of
from shortlist.resampling.individuals import as_resampled
from shortlist.resampling.loop import SPLITTING, generator, over_resamples
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Scheme, Split

Train = Callable[[Design], Iterable[Predictor | None]]  # each candidate, if it can be fitted

RULES = ("min", "1se")


class Curve(NamedTuple):
    """By candidate, simplest first. NaN where a candidate could not be fitted in every fold."""

    error: Floats
    std_error: Floats

    @classmethod
    def of(cls, errors: Floats, weights: Floats, repeats: int = 1) -> "Curve":
        """From each fold's mean errors (folds by candidates), and each fold's total weight.

        Repeats reuse the same rows, so they do not narrow the standard error.
        """
        shares, spare = weights / weights.sum(), max(len(weights) / repeats - 1, 1)
        with np.errstate(invalid="ignore"):
            mean = shares @ errors
            return cls(mean, np.sqrt(shares @ (errors - mean) ** 2 / spare))

    def chosen(self, rule: str) -> int:
        """The least error, or the simplest candidate within one standard error of it."""
        best = int(np.nanargmin(self.error))
        if rule == "min":
            return best
        return int(np.argmax(self.error <= self.error[best] + np.nan_to_num(self.std_error[best])))


def tuning_curve(
    train: Train, design: Design, scheme: Scheme, seed: int, workers: Workers
) -> Curve:
    design = as_resampled(design, scheme)
    splits = scheme.splits(sample_of(design), generator(seed, SPLITTING))
    loss = kind_of(design).metrics(design, PredictOptions())[0]
    work = partial(_fold_errors, train, loss, design)
    errors = np.array(over_resamples("Cross-validating", work, splits, workers))
    weights = np.array([design.weights[split.test].sum() for split in splits])
    return Curve.of(errors, weights, splits[-1].repeat + 1)


def _fold_errors(
    train: Train, loss: Metric, design: Design, splits: Sequence[Split]
) -> list[list[float]]:
    def error(trial: Trial) -> float:
        values = loss.reads(trial) if loss.reads else trial.predictor.predict(trial.data)
        with np.errstate(all="ignore"):
            return loss.measure(trial.response, values).estimate

    errors = []
    for split in splits:
        rows = design.take(split.train(design.n))
        held = design.data.take(split.test), design.response.take(split.test)
        errors.append([error(Trial(each, *held, rows)) if each else np.nan for each in train(rows)])
    return errors
