"""How much a procedure's scores depend on the rows that train it.

The model of each fold also predicts one shared sample of rows, the probe. The jackknife over those
models gives the variance that held-out rows alone do not show, and it needs no further fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.design.response import Response
from shortlist.inference.performance import by_unit
from shortlist.resampling.held_out import Task
from shortlist.resampling.scoring import Readings, Scorer
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Sample, Split

PROBED_ROWS = 2000
PROBED_UNITS = 30  # at least, even if only a part of each can be taken
MOST_FOLDS = 20  # smaller folds change a model too little to show how its selection varies
FEWEST_FOLDS = 3
FEW_UNITS = 2000  # under which a scheme that cannot serve gets ten folds besides its own
# Factors on the jackknife's variance, set by simulation. It leaves out how the final model's own
# score varies, and it overstates the variance of hits and misses, which change by jumps.
FOR_SMOOTH, FOR_HITS = 1.25, 0.8
NO_ROWS = np.zeros(0, np.int64)


class Probe(NamedTuple):
    places: Ints
    units: Ints  # by place
    share: float  # of all the units
    folds: range  # whose models predict it

    def variation(
        self, scorer: Scorer, response: Response, readings: Sequence[Readings]
    ) -> dict[str, Floats]:
        """By metric: values whose squares sum to the variance that training adds."""
        if len(readings) < 2:
            return {}
        rows = response.take(self.places)
        measures = [scorer.measures(rows, each) for each in readings]
        weight, found = self.share * (len(self.folds) - 1) / (len(readings) - 1), {}
        for name, first in measures[0].items():
            scale = np.sqrt(weight * (FOR_SMOOTH if np.isinf(first.count) else FOR_HITS))
            sums = np.array([by_unit(each[name].influence, self.units) for each in measures])
            known = np.isfinite(sums)
            with np.errstate(over="ignore", invalid="ignore"):
                mean = np.where(known, sums, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
                found[name] = scale * np.where(known, sums - mean, 0).ravel()
        return found


def probed(splits: Sequence[Split], sample: Sample, rng: np.random.Generator) -> tuple[Task, Probe]:
    """The scheme's splits, followed by any that only the probe needs."""
    units = sample.units()
    count, first = int(units.max()) + 1, sum(split.repeat == 0 for split in splits)
    extra: list[Split] = []
    if splits[0].only_train is None and FEWEST_FOLDS <= first <= MOST_FOLDS:
        folds = range(first)
    else:
        if count > 1 and (count < FEW_UNITS or first > MOST_FOLDS):
            extra = KFold(10).splits(sample, rng)
        folds = range(len(splits), len(splits) + len(extra))
    chosen = min(count, max(PROBED_ROWS * count // len(units), PROBED_UNITS))
    places = np.flatnonzero(np.isin(units, rng.choice(count, chosen, replace=False)))
    if len(places) > 2 * PROBED_ROWS:
        places = np.sort(rng.choice(places, 2 * PROBED_ROWS, replace=False))
    every = [*splits, *extra]
    task = Task(every, [places if k in folds else NO_ROWS for k in range(len(every))])
    return task, Probe(
        places, np.unique(units[places], return_inverse=True)[1], chosen / count, folds
    )
