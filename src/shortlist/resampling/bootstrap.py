"""Redoing a procedure on bootstrap draws of rows or clusters, and on jackknife samples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.folds import sample_of
from shortlist.resampling.loop import DRAW, DRAWING, SPLITTING, generator, over_resamples, redo
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.resampling.refit import steadied
from shortlist.resampling.scoring import Scorer, taken
from shortlist.runtime.workers import Workers

COUNTS_IN_A_TASK = 2**18  # rows times draws, where a fast path takes many draws at once
PICKS_AT_ONCE = 15_000  # larger arrays would each take fresh memory from the system, which is slow
JACKKNIFE_GROUPS = 200  # for BCa's acceleration: more rows or clusters are left out in groups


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
    scorer: Scorer | None = None,
) -> Draws:
    """With a `scorer`, each draw's optimism is measured too. The draws are the same either way."""
    work = partial(_redo_draws, procedure, design, seed, scorer)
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
    procedure: Procedure, design: Design, seed: int, scorer: Scorer | None, draws: Sequence[int]
) -> list[Draw | str]:
    units = sample_of(design).units()
    count, rng = int(units.max()) + 1, generator(seed, DRAWING, draws[0])
    counts, step, scales = np.empty((len(draws), count)), 1 + PICKS_AT_ONCE // count, None
    for start in range(0, len(draws), step):
        part = counts[start : start + step]
        if (strata := design.sampling.strata) is None:
            picks = rng.integers(count, size=part.shape)
        else:
            picks, scales = _within_strata(strata.labels.codes, units, len(part), rng)
        picks += count * np.arange(len(part))[:, None]
        part[:] = np.bincount(picks.ravel(), minlength=part.size).reshape(part.shape)
    by_row = counts if (units == np.arange(design.n)).all() else counts[:, units]
    if scales is not None:
        design = _reweighted(design, scales)
    return list(_redo_counts(procedure, design, seed, scorer, draws, by_row))


def _within_strata(
    strata: Ints, units: Ints, draws: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Rao and Wu's draws, of one unit fewer than each stratum has, and each row's added weight."""
    stratum = np.empty(units.max() + 1, np.int64)
    stratum[units] = strata
    sizes = np.bincount(stratum)
    drawn = np.maximum(sizes - 1, np.minimum(sizes, 1))
    starts, among = np.repeat(sizes.cumsum() - sizes, drawn), np.repeat(sizes, drawn)
    picks = starts + rng.integers(among, size=(draws, len(among)))
    return np.argsort(stratum, kind="stable")[picks], sizes[strata] / drawn[strata]


def _reweighted(design: Design, scales: Floats) -> Design:
    assert design.sampling.factor is not None
    sampling = replace(design.sampling, factor=design.sampling.factor * scales)
    response = replace(design.response, weights=design.weights * scales)
    return replace(design, sampling=sampling, response=response)


def _redo_without(
    procedure: Procedure, design: Design, seed: int, groups: Ints, left_out: Sequence[int]
) -> list[Draw | str]:
    counts = (groups != np.array(left_out)[:, None]).astype(float)
    return list(_redo_counts(procedure, design, seed, None, left_out, counts))


def _redo_counts(
    procedure: Procedure,
    design: Design,
    seed: int,
    scorer: Scorer | None,
    numbers: Sequence[int],
    counts: Floats,
) -> Iterator[Draw | str]:
    quick = procedure.run_draws(design, counts)
    for number, times, outcome in zip(numbers, counts, quick, strict=True):
        try:
            if outcome is None:
                outcome = redo(
                    procedure, design.take(_repeated(times)), generator(seed, DRAW, number)
                )
            optimism = _optimism(scorer, design, outcome, times) if scorer else None
        except ShortlistError as error:
            yield str(error)
        else:
            yield Draw(
                outcome.estimates, outcome.included, outcome.entangled, outcome.choice, optimism
            )


def _repeated(times: Floats) -> Ints:
    return np.repeat(np.arange(len(times)), times.astype(np.int64))


def _optimism(scorer: Scorer, design: Design, outcome: Outcome, times: Floats) -> Floats:
    drawn = _repeated(times)
    needs_draw = not scorer.needs_only_predictions or np.isinf(outcome.estimates).any()
    train = design.take(drawn) if needs_draw else design
    readings = scorer.read(steadied(outcome, train), train, design)
    own = scorer.measures(design.response.take(drawn), taken(readings, drawn))
    original = scorer.measures(design.response, readings)
    return np.array([own[n].estimate - original[n].estimate for n in scorer.metrics])
