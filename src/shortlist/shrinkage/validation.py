"""The cross-validated error along a path, with everything learned afresh in each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.tuning import Curve
from shortlist.runtime.progress import Advance, checkpoint
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.freedom import beyond_unpenalised, unpenalised_span
from shortlist.shrinkage.gaps import filled
from shortlist.shrinkage.path import Path, deviances, deviances_in
from shortlist.shrinkage.problem import (
    EXACT,
    Standardised,
    principal_axes,
)
from shortlist.splits.scheme import Split

IN_FOLDS = 1e-5  # the accuracy of a fold's fits, where more would take further passes
MOST_STRETCH = 100.0  # past this, a fold has lost nearly all of a column, and its digits


class FoldErrors(NamedTuple):
    errors: Floats  # the mean deviance in the held-out rows: gammas by penalties
    converged: bool


class Validation(NamedTuple):
    curves: list[Curve]  # by gamma
    unconverged: int = 0  # folds
    failures: Sequence[str] = ()  # why each fold that was left out could not be fitted
    closed_form: bool = False


def validate(
    path: Path,
    design: Design,
    splits: Sequence[Split],
    gammas: Sequence[float],
    workers: Workers,
    advance: Advance = checkpoint,
) -> Validation:
    folds, weights, failures = [], [], []
    for fold, split in zip(
        workers.map(Folds(path, design, gammas).errors, splits), splits, strict=True
    ):
        if isinstance(fold, str):
            failures.append(fold)
        else:
            folds.append(fold)
            weights.append(design.weights[split.test].sum())
        advance(1)
    if not folds:
        unknown = np.full(len(path.penalties), np.nan)
        return Validation([Curve(unknown, unknown)] * len(gammas), failures=failures)
    curves = [
        Curve.of(errors, np.array(weights), splits[-1].repeat + 1)
        for errors in np.stack([f.errors for f in folds], axis=1)
    ]
    return Validation(curves, sum(not fold.converged for fold in folds), failures)


@dataclass(frozen=True, eq=False)
class Folds:
    path: Path
    design: Design  # with any gaps; the path's has their imputations stacked
    gammas: Sequence[float]

    def errors(self, split: Split) -> FoldErrors | str:
        """Or why there are none."""
        plain = self.design is not self.path.design or self.design.learns or min(self.gammas) < 1
        try:
            return (None if plain else self.from_standardised(split)) or self.from_design(split)
        except ShortlistError as error:
            return str(error)

    def from_design(self, split: Split) -> FoldErrors:
        whole, design = self.path, self.design
        training = design.take(split.train(design.n))
        stacked = training.stacked()
        rows = Standardised.of(stacked, whole.rows.terms)
        path = Path.along(stacked, rows, whole.alpha, whole.penalties, self._accuracy)

        def deviances_of(places: Ints) -> Floats:
            some = training.held_out(design, places)
            some = replace(some, x=filled(some.x, rows.basis.gaps))
            return np.array([deviances_in(some, path.coefficients(g)) for g in self.gammas])

        return FoldErrors(self._held_out(deviances_of, split), bool(path.converged.all()))

    def from_standardised(self, split: Split) -> FoldErrors | None:
        """The same, without building the columns again. None if the fold lacks part of a term."""
        whole, test = self.path.rows, split.test
        if by_subtraction := whole.reducible and split.only_train is None:
            held_out = whole.gram_of(test)
            training = whole.gram - held_out
            if training[-1, -1] * MOST_STRETCH**2 < whole.gram[-1, -1]:
                return None
            rows = whole.with_gram(training / (1 - whole.weights[test].sum()))
        else:
            rows = whole.take(split.train(len(whole.z)))
        if rows.basis.stretch > MOST_STRETCH:
            return None
        solved, converged = rows.solve(self.path.penalties, self.path.alpha, self._accuracy)
        used = np.flatnonzero((beta := rows.original(solved)).any(axis=0))

        def deviances_of(places: Ints) -> Floats:
            z, weights = whole.z[np.ix_(places, used)], self.path.design.weights[places]
            objective = whole.objective.take(places)
            return deviances(objective, z, weights, whole.offset[places], beta[:, used])

        if by_subtraction:
            residual = np.column_stack([beta, np.full(len(beta), -1.0)])
            errors = np.vecdot(residual @ held_out, residual).clip(0) / whole.weights[test].sum()
        else:
            errors = self._held_out(deviances_of, split)
        return FoldErrors(errors[None], bool(converged.all()))

    def _held_out(self, deviances_of: Callable[[Ints], Floats], split: Split) -> Floats:
        """The mean deviance of the held-out rows.

        Where the loss is no sum over rows, that is what they add to the training rows' deviance
        (Verweij and van Houwelingen). Their own would rest on far too few comparisons.
        """
        design = self.design
        if self.path.rows.objective.by_rows:
            return deviances_of(split.test) / design.weights[split.test].sum()
        train = split.train(design.n)
        added = deviances_of(np.union1d(train, split.test)) - deviances_of(train)
        return added / design.weights[split.test].sum()

    @property
    def _accuracy(self) -> float:
        return EXACT if self.path.rows.objective.least_squares else IN_FOLDS


def ridge_leave_one_out(path: Path) -> Validation | None:
    """A Gaussian ridge's errors from its leverages, with the whole data's standardisation.

    None if some row alone decides an unpenalised coefficient.
    """
    rows = path.rows
    weights, root = rows.weights, np.sqrt(rows.weights)
    spare = 1 - (unpenalised_span(rows) ** 2).sum(axis=1)
    if spare.min() < 1e-8:
        return None
    columns = beyond_unpenalised(rows, rows.z[:, rows.penalised])
    columns = columns @ principal_axes(columns, np.ones(len(columns)))
    y = beyond_unpenalised(rows, rows.y[:, None])[:, 0]
    squares, products = columns**2, y @ columns
    values, curves = squares.sum(axis=0), []
    for penalty in path.penalties:
        checkpoint()
        shares = 1 / (values + penalty)
        left_out = (y - columns @ (products * shares)) / (spare - squares @ shares) / root
        curves.append(Curve.of(left_out[:, None] ** 2, weights))
    return Validation([Curve(*np.hstack(curves))], closed_form=True)
