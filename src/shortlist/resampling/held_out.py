"""Predicting rows that a procedure has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.loop import FOLD, generator, over_resamples, redo
from shortlist.resampling.procedure import Procedure
from shortlist.resampling.refit import steadied
from shortlist.resampling.scoring import PREDICTED, Readings, Scorer, taken
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Split


class Task(NamedTuple):
    """Some splits, and for each the rows that its model is to predict."""

    splits: Sequence[Split]
    probes: Sequence[Ints]  # besides its held-out rows


class Fold(NamedTuple):
    held: Readings | None  # None if the procedure failed
    probed: Readings | None = None
    failure: str | None = None
    absent_levels: tuple[str, ...] = ()  # held out, and lacking in the training rows
    separated: bool = False

    @classmethod
    def of(cls, readings: Readings, held: int) -> "Fold":
        return cls(taken(readings, slice(held)), taken(readings, slice(held, None)))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What one procedure says of all held-out rows, split after split."""

    readings: Readings  # NaN where it failed
    failures: Counter[str]
    absent_levels: Counter[str]  # by level: the folds that lacked it
    separated: int

    @classmethod
    def of(cls, folds: Sequence[Fold], splits: Sequence[Split]) -> "HeldOut":
        like = next((fold.held for fold in folds if fold.held), {PREDICTED: np.zeros(0)})
        readings = {
            name: np.concatenate(
                [
                    fold.held[name]
                    if fold.held
                    else np.full((len(split.test), *values.shape[1:]), np.nan)
                    for fold, split in zip(folds, splits, strict=True)
                ]
            )
            for name, values in like.items()
        }
        return cls(
            readings,
            Counter(fold.failure for fold in folds if fold.failure),
            Counter(level for fold in folds for level in fold.absent_levels),
            sum(fold.separated for fold in folds),
        )

    @property
    def made(self) -> Flags:
        predictions = self.readings[PREDICTED]
        return ~np.isnan(predictions if predictions.ndim == 1 else predictions[:, 0])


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

    def split_any(self, groups: Ints) -> bool:
        """Whether some group has rows both in a fold and outside it."""
        first = self.repeats == 0
        fold = np.full(len(groups), -1)
        fold[self.places[first]] = self.folds[first]
        one = np.empty(groups.max() + 1, np.int64)
        one[groups] = fold
        return bool((one[groups] != fold).any())


def run_folds(
    procedure: Procedure, design: Design, scorer: Scorer, task: Task, seed: int, workers: Workers
) -> list[Fold]:
    folds: list[Fold | None] = [None] * len(task.splits)
    if scorer.needs_only_predictions:
        quick = procedure.predict_held_out(design, *task)
        folds = [
            None if found is None else Fold.of({PREDICTED: found}, len(split.test))
            for found, split in zip(quick, task.splits, strict=True)
        ]
    left = [(k, task.splits[k], task.probes[k]) for k, fold in enumerate(folds) if fold is None]
    work = partial(_redo_folds, procedure, design, scorer, seed)
    redone = iter(over_resamples(f"Validating {procedure.label}", work, left, workers))
    return [fold or next(redone) for fold in folds]


def _redo_folds(
    procedure: Procedure,
    design: Design,
    scorer: Scorer,
    seed: int,
    splits: Sequence[tuple[int, Split, Ints]],
) -> list[Fold]:
    folds = []
    for number, split, probe in splits:
        try:
            train = design.take(split.train(design.n))
            outcome = redo(procedure, train, generator(seed, FOLD, number))
            steady = steadied(outcome, train)
            readings = scorer.read(steady, train, design, np.r_[split.test, probe])
        except ShortlistError as error:
            folds.append(Fold(None, failure=str(error)))
        else:
            fold, absent = Fold.of(readings, len(split.test)), tuple(train.absent_levels())
            folds.append(fold._replace(absent_levels=absent, separated=steady is not outcome))
    return folds
