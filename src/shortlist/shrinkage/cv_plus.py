"""Prediction intervals from cross-validation: CV+, of Barber, Candès, Ramdas and Tibshirani.

Each held-out row proposes an interval for a new one: its own fold's prediction, give or take its
own error. A bound is where all but a few of the proposals have ended. Errors are measured by
deviance, so that the interval of a count or a positive amount follows its mean, and stays possible.
Where they still clearly change with the prediction, they are measured against that trend.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.kind import kind_of
from shortlist.core.predictor import NO_CONFIDENCE, Bands, Mixture, Predictor
from shortlist.design.design import Design
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, counted
from shortlist.families.family import Family, fractional
from shortlist.resampling.folds import sample_of
from shortlist.resampling.individuals import as_resampled
from shortlist.resampling.loop import FOLD, SPLITTING, generator, over_resamples, redo
from shortlist.resampling.procedure import Procedure
from shortlist.runtime.progress import checkpoint
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Scheme, Split
from shortlist.tables.cells import percent

MOST_FOLDS = 10  # more are merged, since a saved model keeps a fit for each
MOST_FAILURES = 0.3  # of the folds
QUANTILES = 50  # of a fold's errors
HALVINGS = 44
MOST_DOUBLINGS = 200
CLEAR_P = 0.02  # of a trend in the errors


class Missed(NamedTuple):
    """The predictions for one fold's held-out rows, and their deviances."""

    predictor: Predictor
    means: Floats
    errors: Floats


class Trend(NamedTuple):
    """The log of a typical error is linear in the linear predictor, within the range seen."""

    slope: float = 0.0
    low: float = 0.0
    high: float = 0.0

    @classmethod
    def of(cls, eta: Floats, errors: Floats) -> "Trend":
        from scipy.stats import spearmanr

        known = np.isfinite(eta + errors)
        eta, errors = eta[known], errors[known]
        if len(eta) < 3 or not (np.ptp(eta) and np.ptp(errors)):
            return cls()
        if not spearmanr(eta, errors).pvalue < CLEAR_P:
            return cls()
        logs = np.log(errors + 0.01 * (np.median(errors) or errors.mean()))
        slope = np.cov(eta, logs)[0, 1] / eta.var(ddof=1)
        return cls(float(slope), float(eta.min()), float(eta.max()))

    def at(self, eta: Floats) -> Floats:
        return np.exp(self.slope * (np.nan_to_num(eta).clip(self.low, self.high) - self.low))


@dataclass(frozen=True, eq=False)
class Fold:
    """What was learned without some rows, and how far it missed them."""

    predictor: Predictor
    errors: Floats  # rising quantiles of the deviance of a row of weight 1
    rows_below: Ints  # how many rows the first 0, 1, 2, … of them stand for

    @classmethod
    def of(cls, predictor: Predictor, errors: Floats) -> "Fold":
        count = len(errors)
        # The quantiles crowd towards the largest errors, which set the usual levels.
        above = np.ceil(count * np.linspace(0, 1, QUANTILES + 1) ** 2).astype(np.int64)
        edges = np.arange(count + 1) if count <= QUANTILES else np.unique(count - above)
        return cls(predictor, np.sort(errors)[(edges[:-1] + edges[1:]) // 2], edges)


@dataclass(frozen=True, eq=False)
class CvPlus(Bands):
    folds: tuple[Fold, ...]
    family: Family
    whole_numbers: bool
    remarks: tuple[str, ...]
    trend: Trend

    @property
    def inputs(self) -> tuple[Node, ...]:
        nodes = {node.label: node for fold in self.folds for node in fold.predictor.inputs}
        return tuple(nodes.values())

    @property
    def optional_columns(self) -> list[str]:
        return Mixture(tuple(fold.predictor for fold in self.folds), np.zeros(0)).optional_columns

    def notes(self, interval: str) -> list[str]:
        return list(self.remarks)

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        if interval != "prediction":
            raise ShortlistError(NO_CONFIDENCE)
        rows = sum(int(fold.rows_below[-1]) for fold in self.folds)
        needed = ceil(round(level * (rows + 1), 9))
        if needed > rows:
            raise ShortlistError(
                f"A {percent(level)} prediction interval from cross-validation needs "
                f"{ceil(round(level / (1 - level), 9)):,} held-out rows, and there are {rows:,}. "
                "Ask for a lower level."
            )
        means = np.array([fold.predictor.predict(data) for fold in self.folds])
        known = (np.isfinite(means) & ~self.family.is_impossible(means)).all(axis=0)
        bounds, means = np.full((2, len(data)), np.nan), means[:, known]
        scales = self.trend.at(self.family.link.of_mean(means))
        for bound, side in zip(bounds, (-1, 1), strict=True):
            start = side * (side * means).min(axis=0)
            is_beyond = partial(self._is_beyond, means, scales, side, needed)
            bound[known] = _last_inside(is_beyond, start, side)
        if self.whole_numbers:
            bounds = np.array([np.ceil(bounds[0] - 1e-6), np.floor(bounds[1] + 1e-6)]) + 0.0
        low, high = np.sort(bounds, axis=0)
        return low, high

    def _is_beyond(
        self, means: Floats, scales: Floats, side: int, needed: int, values: Floats
    ) -> Flags:
        """Whether so many proposals have ended before these values."""
        checkpoint()
        ended = np.zeros(len(values), np.int64)
        for fold, mean, scale in zip(self.folds, means, scales, strict=True):
            with np.errstate(all="ignore"):  # NaN, for an impossible value, sorts past any error
                errors = self.family.unit_deviance(values, mean) / scale
            places = np.searchsorted(fold.errors, errors)
            ended += fold.rows_below[places] * (side * values > side * mean)
        return ended >= needed


def _last_inside(is_beyond: Callable[[Floats], Flags], start: Floats, side: int) -> Floats:
    near, far = np.zeros(len(start)), np.abs(start) / 16 + (start == 0)
    for _ in range(MOST_DOUBLINGS):
        if (beyond := is_beyond(start + side * far)).all():
            break
        near, far = np.where(beyond, near, far), np.where(beyond, far, 2 * far)
    for _ in range(HALVINGS):
        middle = (near + far) / 2
        passed = is_beyond(start + side * middle)
        near, far = np.where(passed, near, middle), np.where(passed, middle, far)
    return start + side * np.where(beyond, near, np.inf)


def cv_plus(
    procedure: Procedure, design: Design, scheme: Scheme, seed: int, workers: Workers, redone: str
) -> CvPlus:
    """`redone` says, after "in which", what the procedure repeats in each fold."""
    family = kind_of(design).family_of(design)
    if family is None or family.proportions:
        why = "says only that either may happen" if family else "is not available"
        what = "a binary outcome" if family else "this kind of model"
        raise ShortlistError(f"A prediction interval for {what} {why}. Leave out interval.")
    design = as_resampled(design, scheme)
    splits = _few(scheme.splits(sample_of(design), generator(seed, SPLITTING)))
    work = partial(_folds, procedure, design, family, seed)
    found = over_resamples("Cross-validating the intervals", work, [*enumerate(splits)], workers)
    missed = [fold for fold in found if isinstance(fold, Missed)]
    failures = [fold for fold in found if isinstance(fold, str)]
    if len(failures) > MOST_FAILURES * len(found):
        raise ShortlistError(
            f"No prediction interval can be made, since {len(failures)} of the "
            f"{counted(len(found), 'fold')} could not be fitted. {failures[0]}"
        )
    with np.errstate(all="ignore"):
        etas = [family.link.of_mean(each.means) for each in missed]
    trend = Trend.of(np.concatenate(etas), np.concatenate([each.errors for each in missed]))
    folds = tuple(
        Fold.of(each.predictor, each.errors / trend.at(eta))
        for each, eta in zip(missed, etas, strict=True)
    )
    remarks = [
        f"The interval is from {counted(len(folds), 'fold')} of cross-validation (CV+), in which "
        f"{redone}. It holds on average over rows like those used, and not for each kind of row."
    ]
    if trend.slope:
        remarks.append("The errors clearly change with the prediction, and the intervals follow.")
    if failures:
        remarks.append(f"{counted(len(failures), 'fold')} could not be fitted. {failures[0]}")
    if "weights" in design.origin.roles and (design.sampling.prior != 1).any():
        remarks.append("The interval is for a new observation of weight 1.")
    whole_numbers = family.discrete and not fractional(design.y).any()
    return CvPlus(folds, family, whole_numbers, tuple(remarks), trend)


def _few(splits: Sequence[Split]) -> list[Split]:
    """One round of them, merged where they are many. Of those that go forward, the last."""
    splits = [split for split in splits if split.repeat == 0]
    if len(splits) <= MOST_FOLDS or any(split.only_train is not None for split in splits):
        return splits[-MOST_FOLDS:]
    merged = ([split.test for split in splits[k::MOST_FOLDS]] for k in range(MOST_FOLDS))
    return [Split(np.sort(np.concatenate(tests))) for tests in merged]


def _folds(
    procedure: Procedure,
    design: Design,
    family: Family,
    seed: int,
    splits: Sequence[tuple[int, Split]],
) -> list[Missed | str]:
    """Or for each that fails, why."""
    folds: list[Missed | str] = []
    for place, split in splits:
        try:
            train = design.take(split.train(design.n))
            predictor = redo(procedure, train, generator(seed, FOLD, place)).predictor
            means = predictor.predict(design.data.take(split.test))
        except ShortlistError as error:
            folds.append(str(error))
            continue
        with np.errstate(all="ignore"):
            errors = family.unit_deviance(design.y[split.test], means)
        errors = np.where(np.isnan(errors), np.inf, errors * design.sampling.prior[split.test])
        folds.append(Missed(predictor, means, errors))
    return folds
