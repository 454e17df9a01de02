"""Redoing a procedure on bootstrap draws of rows or clusters, and on jackknife samples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.folds import sample_of
from shortlist.resampling.loop import DRAW, DRAWING, SPLITTING, generator, over_resamples, redo
from shortlist.resampling.metrics import measures
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.runtime.workers import Workers

COUNTS_IN_A_TASK = 2**18  # rows times draws, where a fast path takes many draws at once
JACKKNIFE_GROUPS = 200


class Draw(NamedTuple):
    estimates: Floats
    included: Flags
    entangled: Flags | None
    choice: str | None
    optimism: Floats | None  # by metric: on the draw's own rows, less on the original ones


@dataclass(frozen=True, eq=False)
class Draws:
    """Those that succeeded, a row each."""

    each: list[Draw]
    failures: Counter[str]

    @property
    def included(self) -> Flags:
        return np.array([draw.included for draw in self.each])

    @property
    def optimism(self) -> Floats | None:
        return None if self.each[0].optimism is None else np.array([d.optimism for d in self.each])

    def estimates(self, original: Outcome) -> Floats:
        """NaN where a draw cannot estimate the coefficient that the original rows did."""
        estimates = np.array([draw.estimates for draw in self.each])
        for row, draw in enumerate(self.each):
            if draw.entangled is not None:
                new = (
                    draw.entangled
                    if original.entangled is None
                    else draw.entangled & ~original.entangled
                )
                estimates[row, new] = np.nan
        return estimates


def draw_and_redo(
    procedure: Procedure,
    design: Design,
    replicates: int,
    seed: int,
    workers: Workers,
    scored: bool = False,
) -> Draws:
    """With `scored`, each draw's optimism is measured too. The draws are the same either way."""
    work = partial(_redo_draws, procedure, design, seed, scored)
    size = None if procedure.selects else int(np.clip(COUNTS_IN_A_TASK // design.n, 1, 250))
    return _collected(over_resamples("Bootstrapping", work, range(replicates), workers, size))


def jackknife(procedure: Procedure, design: Design, seed: int, workers: Workers) -> Draws:
    """Leaves out each row or cluster, or where they are many, each of some random groups."""
    units = sample_of(design).units()
    groups = generator(seed, SPLITTING).permutation(units.max() + 1)[units] % JACKKNIFE_GROUPS
    work = partial(_redo_without, procedure, design, seed, groups)
    return _collected(over_resamples("Jackknifing", work, range(groups.max() + 1), workers))


def _collected(answers: Sequence[Draw | str]) -> Draws:
    failures = Counter(answer for answer in answers if isinstance(answer, str))
    each = [answer for answer in answers if isinstance(answer, Draw)]
    if len(each) < 2:
        raise ShortlistError(f"Nearly every resample failed. {failures.most_common(1)[0][0]}")
    return Draws(each, failures)


def _redo_draws(
    procedure: Procedure, design: Design, seed: int, scored: bool, draws: Sequence[int]
) -> list[Draw | str]:
    units = sample_of(design).units()
    count = int(units.max()) + 1
    picks = generator(seed, DRAWING, draws[0]).integers(count, size=(len(draws), count))
    picks += count * np.arange(len(draws))[:, None]
    counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    by_row = counts if design.clusters is None else counts[:, units]
    return list(_redo_counts(procedure, design, seed, scored, draws, by_row))


def _redo_without(
    procedure: Procedure, design: Design, seed: int, groups: Ints, left_out: Sequence[int]
) -> list[Draw | str]:
    counts = (groups != np.array(left_out)[:, None]).astype(np.int64)
    return list(_redo_counts(procedure, design, seed, False, left_out, counts))


def _redo_counts(
    procedure: Procedure,
    design: Design,
    seed: int,
    scored: bool,
    numbers: Sequence[int],
    counts: Ints,
) -> Iterator[Draw | str]:
    quick = procedure.run_draws(design, counts.astype(float))
    for number, times, outcome in zip(numbers, counts, quick, strict=True):
        try:
            if outcome is None:
                outcome = redo(
                    procedure, design.take(_repeated(times)), generator(seed, DRAW, number)
                )
            optimism = _optimism(design, outcome, times) if scored else None
        except ShortlistError as error:
            yield str(error)
        else:
            yield Draw(
                outcome.estimates, outcome.included, outcome.entangled, outcome.choice, optimism
            )


def _repeated(times: Ints) -> Ints:
    return np.repeat(np.arange(len(times)), times)


def _optimism(design: Design, outcome: Outcome, times: Ints) -> Floats:
    mu, drawn = outcome.predictor.predict(design.data), _repeated(times)
    own, original = (
        measures(design.family, design.response.take(drawn), mu[drawn]),
        measures(design.family, design.response, mu),
    )
    return np.array(
        [own[n].estimate - original[n].estimate if n in own else np.nan for n in original]
    )
