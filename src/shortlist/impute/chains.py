"""Chained equations: each incomplete column in turn is drawn again, given all the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import kind_of
from shortlist.design.design import Design
from shortlist.design.nodes import Node
from shortlist.design.response import is_zero_one
from shortlist.design.rows import Columns
from shortlist.impute.draws import MEASURES, ROUNDS, Draws, drifting
from shortlist.impute.equations import Equation, Reach, is_skewed
from shortlist.impute.features import Features
from shortlist.impute.gaps import Gaps, filled, first_sources
from shortlist.impute.groups import groupings_of
from shortlist.impute.outcome import Outcome, Working, has_room, model_lines, working_responses
from shortlist.runtime.progress import checkpoint, progress
from shortlist.runtime.workers import Workers

PLAIN_SWEEPS = 2  # before the involved columns are weighed by the working model
CANDIDATES = 16
# Of the Bayesian bootstrap's weights. At the usual 1, a mean over ten donors varies too little, and
# the intervals of a column that is mostly empty cover under 90%.
SHAPE = 2 / 3
MOST_CHAINS, BATCH_CELLS = 10, 2**22  # run side by side


class Batch(NamedTuple):
    chains: int
    seed: Sequence[int]
    sweeps: range
    donors: Mapping[str, Ints] | None  # to go on from


@dataclass(frozen=True, eq=False)
class Chains:
    features: Features
    equations: Sequence[Equation]
    gaps: Gaps
    start: Mapping[str, Ints]
    involved: Sequence[str]  # the columns that are weighed by the working model
    workings: Sequence[Working]

    @classmethod
    def of(
        cls, design: Design, gaps: Gaps, nodes: Sequence[Node], auxiliary: Sequence[str]
    ) -> "Chains":
        """Of the design, it reads neither the matrix nor the offset."""
        data, groupings = design.data, groupings_of(design)
        start = first_sources(data, gaps, nodes)
        order = sorted(gaps, key=lambda name: gaps[name].sum())
        reaches = {name: Reach.of(data[name], gaps[name], groupings, start[name]) for name in order}
        order = [name for name in order if len(reaches[name].gaps)]
        own = Columns({name: data[name] for name in data.whole}, data.rows)
        features = Features(design, filled(own, start), auxiliary, _stand_ins(design), groupings)
        equations = [
            Equation.of(name, reaches[name], features, order[place + 1 :])
            for place, name in enumerate(order)
        ]
        # An equation that is linear in the response suits a bell-shaped term of a linear or
        # logistic model. Any other is better weighed, if there are rows enough to weigh it by.
        # No such equation allows for precisions or trials, by which some responses say more.
        workings, roomy = working_responses(design), has_room(features)
        linear = all(working.form != "count" for working in workings)
        uneven = not all(is_zero_one(working.weights) for working in workings)
        involved = [
            each.name
            for each in equations
            if each.curved or uneven or (roomy and not (linear and each.bell_shaped))
        ]
        return cls(features, equations, gaps, start, involved, workings if involved else ())

    def run(
        self, count: int, seed: Sequence[int], workers: Workers, rounds: Sequence[int] = ROUNDS
    ) -> Draws:
        if len(self.equations) < 2 and not self.workings:
            rounds = [1]  # nothing that it depends on will change
        size = min(max(BATCH_CELLS // self.features.table.size, 1), MOST_CHAINS)
        parts = [slice(first, min(first + size, count)) for first in range(0, count, size)]
        draws = Draws({}, {}, 0)
        for more in rounds:
            sweeps = range(draws.sweeps, draws.sweeps + more)
            batches = [
                Batch(
                    part.stop - part.start,
                    [*seed, part.start, draws.sweeps],
                    sweeps,
                    {name: donors[part] for name, donors in draws.donors.items()} or None,
                )
                for part in parts
            ]
            done = []
            with progress("Imputing", len(batches)) as advance:
                for answer in workers.map(self._run_batch, batches):
                    done.append(answer)
                    advance(1)
            donors = {name: np.concatenate([d.donors[name] for d in done]) for name in self.gaps}
            traces = {
                name: np.concatenate([d.traces[name] for d in done]) for name in done[0].traces
            }
            for name, earlier in draws.traces.items():
                traces[name] = np.concatenate([earlier, traces[name]], axis=1)
            draws = Draws(donors, traces, sweeps.stop)
            if not drifting(draws):
                break
        return draws

    def _run_batch(self, batch: Batch) -> Draws:
        rng, state = np.random.default_rng(batch.seed), _State(self, batch)
        shape = batch.chains, len(batch.sweeps), len(MEASURES)
        traces = {equation.name: np.empty(shape) for equation in self.equations}
        for place, sweep in enumerate(batch.sweeps):
            weights = rng.gamma(SHAPE, 1 / SHAPE, (batch.chains, len(self.features.data))) + 1e-12
            weighing = sweep >= PLAIN_SWEEPS
            for outcome in state.outcomes * weighing:
                outcome.redraw(state.table, weights, rng)
            for equation in self.equations:
                checkpoint()
                own = state.table, state.sources[equation.name], weights
                if weighing and equation.name in self.involved:
                    state.choose(equation, equation.propose(*own, CANDIDATES, rng), rng)
                else:
                    state.take(equation, equation.draw(*own, sweep == 0, rng))
                traces[equation.name][:, place] = state.measures(equation)
        donors = {name: state.sources[name][:, rows] for name, rows in self.gaps.items()}
        return Draws(donors, traces, batch.sweeps.stop)


class _State:
    """Some chains as they are now filled."""

    def __init__(self, chains: Chains, batch: Batch) -> None:
        self.features, count = chains.features, batch.chains
        self.table = np.repeat(self.features.table[None], count, axis=0)
        self.sources = {name: np.tile(rows, (count, 1)) for name, rows in chains.start.items()}
        lines = model_lines(self.features, chains.involved)
        self.outcomes = [Outcome(each, self.features, lines, count) for each in chains.workings]
        if batch.donors:
            for name, donors in batch.donors.items():
                self.sources[name][:, chains.gaps[name]] = donors
            for equation in chains.equations:
                self.take(equation, self._held(equation))

    def take(self, equation: Equation, donors: Ints) -> None:
        """One for each recipient. One that leaves the formula without a value is refused."""
        name, rows, features = equation.name, equation.reach.gaps, self.features
        donors = donors[:, equation.reach.whose]
        tried = features.tried(name, rows, donors, self.table, self.sources)
        if any(len(block.reads) > 1 and block.variable for block in tried):
            fine = np.logical_and.reduce([np.isfinite(v).all(axis=0) for v in tried.values()])
            donors = np.where(fine, donors, self.sources[name][:, rows, None])
            tried = features.tried(name, rows, donors, self.table, self.sources)
            tried = {block: np.nan_to_num(v, posinf=0, neginf=0) for block, v in tried.items()}
        self.sources[name][:, rows] = donors[..., 0]
        for block, values in tried.items():
            self.table[:, block.lines, rows] = values[..., 0].swapaxes(0, 1)
            for level, grouping in enumerate(features.groupings):
                means = grouping.means(self.table[:, block.lines])
                self.table[:, features.means_of(block.places, level)] = means

    def choose(self, equation: Equation, candidates: Ints, rng: np.random.Generator) -> None:
        """By the response's likelihood. With the value in place among them, this step is exact."""
        rows, whose = equation.reach.gaps, equation.reach.whose
        candidates = np.concatenate([self._held(equation), candidates], axis=2)
        own = equation.name, rows, candidates[:, whose], self.table, self.sources
        with np.errstate(invalid="ignore", over="ignore"):
            tried = self.features.tried(*own)
            logliks = sum(outcome.loglik(self.table, rows, tried) for outcome in self.outcomes)
        if equation.reach.level is not None:
            logliks = np.add.reduceat(logliks, np.unique(whose, return_index=True)[1], axis=1)
        scores = np.where(np.isfinite(logliks), logliks, -np.inf) + rng.gumbel(
            size=candidates.shape
        )
        self.take(equation, np.take_along_axis(candidates, scores.argmax(axis=2)[..., None], 2))

    def measures(self, equation: Equation) -> Floats:
        """Chains by MEASURES, over the imputed values."""
        keys = equation.key[self._held(equation)[..., 0]]
        response = self.features.table[1, equation.reach.recipients]
        sums = keys.sum(axis=1), np.vecdot(keys, keys), keys @ response
        return np.array(sums).T / len(response)

    def _held(self, equation: Equation) -> Ints:
        return self.sources[equation.name][:, equation.reach.recipients, None]


def _stand_ins(design: Design) -> Floats:
    """With the logarithm of one that is skewed, as counts are."""
    lines = list(kind_of(design).stand_ins(design.response).T)
    skewed = [y for y in lines if y.min() >= 0 and is_skewed(y)]
    logs = [np.log(y + np.quantile(y[y > 0], 0.1)) for y in skewed if len(np.unique(y)) > 2]
    return np.array(lines + logs)
