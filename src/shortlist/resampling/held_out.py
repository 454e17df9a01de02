"""Predicting rows that a procedure has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.loop import FOLD, generator, over_resamples, redo
from shortlist.resampling.procedure import Procedure
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Split


class Fold(NamedTuple):
    predictions: Floats  # NaN if the procedure failed
    failure: str | None = None
    absent_levels: tuple[str, ...] = ()  # held out, and lacking in the training rows
    separated: bool = False


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One procedure's predictions for all held-out rows, split after split."""

    predictions: Floats
    failures: Counter[str]
    absent_levels: Counter[str]  # by level: the folds that lacked it
    separated: int

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> "HeldOut":
        return cls(
            np.concatenate([fold.predictions for fold in folds]),
            Counter(fold.failure for fold in folds if fold.failure),
            Counter(level for fold in folds for level in fold.absent_levels),
            sum(fold.separated for fold in folds),
        )


class Rows(NamedTuple):
    """The held-out rows, in the order of the predictions."""

    places: Ints
    folds: Ints
    repeats: Ints

    @classmethod
    def of(cls, splits: Sequence[Split]) -> "Rows":
        folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        repeats = np.array([split.repeat for split in splits])[folds]
        return cls(np.concatenate([split.test for split in splits]), folds, repeats)


def predict_held_out(
    procedure: Procedure, design: Design, splits: Sequence[Split], seed: int, workers: Workers
) -> HeldOut:
    quick = procedure.predict_held_out(design, splits)
    left = [(k, splits[k]) for k, predictions in enumerate(quick) if predictions is None]
    work = partial(_redo_folds, procedure, design, seed)
    redone = iter(over_resamples(f"Validating {procedure.label}", work, left, workers))
    return HeldOut.of([next(redone) if found is None else Fold(found) for found in quick])


def _redo_folds(
    procedure: Procedure, design: Design, seed: int, splits: Sequence[tuple[int, Split]]
) -> list[Fold]:
    return [_redo_fold(procedure, design, split, generator(seed, FOLD, k)) for k, split in splits]


def _redo_fold(
    procedure: Procedure, design: Design, split: Split, rng: np.random.Generator
) -> Fold:
    try:
        train = design.take(split.train(design.n))
        outcome = redo(procedure, train, rng)
        predictions = outcome.predictor.predict(design.data.take(split.test))
    except ShortlistError as error:
        return Fold(np.full(len(split.test), np.nan), str(error))
    absent = tuple(train.absent_levels())
    return Fold(predictions, None, absent, bool(np.isinf(outcome.estimates).any()))
