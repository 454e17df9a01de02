"""A working copy of the model itself, which says how well each candidate suits a row's response.

A column that enters through a curve or an interaction, for one, has no linear equation that agrees
with the model. So its candidates come from an equation without the response, and are then weighed
by the response's likelihood (Bartlett, Seaman, White and Carpenter's compatible imputation).
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import kind_of
from shortlist.design.design import Design
from shortlist.design.response import is_zero_one
from shortlist.impute.features import Block, Features, standardised
from shortlist.kernels.matching import ROWS_PER_COLUMN, regress

MOST_LINES = 150
ROOMY = 5  # rows for each line
FIRST_STEPS, STEPS = 6, 2  # of Newton's method
PRIOR = 0.1  # the precision of a standardised coefficient, which keeps separation finite
FARTHEST = 25.0  # of a linear predictor


@dataclass(frozen=True, eq=False)
class Working:
    """One number for each row, and the likelihood that stands in for its own."""

    form: Literal["normal", "chance", "count"]
    y: Floats
    weights: Floats
    exposure: Callable[[Floats], Floats] | None = None  # of events, given relative hazards
    truncated: bool = False  # a count that is known to be above zero

    def step(self, eta: Floats, excess: Floats) -> tuple[Floats, Floats]:
        """The working residuals and weights. A count's variance is μ + excess μ²."""
        if self.form == "normal":
            return self.y - eta, self.weights * np.ones_like(eta)
        if self.form == "chance":
            slope = expit(eta) * expit(-eta)
            return (self.y - expit(eta)) / slope, self.weights * slope
        rate = np.exp(eta)
        mean, spread = rate / self._seen(eta, excess), 1 + excess * rate
        slope = np.maximum(mean * (1 + (rate - mean) / spread), 1e-12)
        return (self.y - mean) / slope, self.weights * slope / spread

    def _seen(self, eta: Floats, excess: Floats) -> Floats | float:
        """The chance that a count is not cut off."""
        if not self.truncated:
            return 1.0
        excess = np.maximum(excess, 1e-9)
        return -np.expm1(-np.logaddexp(0, eta + np.log(excess)) / excess)

    def loglik(self, eta: Floats, rows: Ints, dispersion: Floats) -> Floats:
        y, weights = self.y[rows, None], self.weights[rows, None]
        if self.form == "normal":
            return -weights * (y - eta) ** 2 / (2 * dispersion)
        if self.form == "chance":
            return weights * (y * eta - np.logaddexp(0, eta)) / dispersion
        excess = np.maximum(dispersion, 1e-9)
        whole = y * eta - (y + 1 / excess) * np.logaddexp(0, eta + np.log(excess))
        return weights * (whole - np.log(self._seen(eta, excess)))

    def excess(self, eta: Floats, last: Floats) -> Floats:
        """Of a count's variance, by moments. Any zeros that were cut off are put back."""
        rate, seen = np.exp(eta), self._seen(eta, last)
        shares = (self.weights > 0) / (1 + rate) ** 2
        squares = (self.y - rate) ** 2 - self.y + rate**2 * (1 - seen) / seen
        return np.maximum(np.vecdot(shares, squares) / np.vecdot(shares, rate**2 / seen), 0.0)


def working_responses(design: Design) -> list[Working]:
    kind, response, factor = kind_of(design), design.response, design.sampling.factor
    weights = response.weights / (1 if factor is None else factor)
    scale = kind.describe(design).scale
    if (exposure := kind.exposure(response)) is not None:
        return [Working("count", response.y, weights, exposure)]
    # Each part is given the ones before it: a count, say, matters only where it is not zero.
    found, parts = [], sorted(kind.stand_ins(response).T, key=lambda y: not is_zero_one(y))
    for y in parts:
        if response.proportions or is_zero_one(y):
            found.append(Working("chance", y, weights))
            weights = weights * (1 - y)
        elif kind.tallies or (len(parts) == 1 and scale == "log" and y.min() == 0):
            found.append(Working("count", response.y, weights, truncated=len(parts) > 1))
        elif (used := weights > 0).sum() > 1:
            y = _on_scale(np.where(used, y, y[used][0]), scale, len(parts) == 1)
            found.append(Working("normal", standardised(y), weights / weights[used].mean()))
    return [working for working in found if working.weights.any()]


def _on_scale(y: Floats, scale: str | None, alone: bool) -> Floats:
    if scale == "logit" and y.min() > 0 and y.max() < 1:
        return logit(y)
    return np.log(y) if alone and scale in ("log", "inverse") and y.min() > 0 else y


def has_room(features: Features) -> bool:
    """Whether the working model can hold every term, and estimate it well."""
    return features.width <= min(MOST_LINES, len(features.data) / ROOMY)


def model_lines(features: Features, involved: Collection[str]) -> Ints:
    """Where they are too many, those that read the involved columns, and then the strongest."""
    blocks = [block for block in features.blocks.values() if block.in_model]
    needed = features.lines_of(block for block in blocks if block.reads & set(involved))
    others = np.setdiff1d(features.lines_of(blocks), needed)
    strength = np.abs(features.table[others] @ features.table[features.response].T).max(
        1, initial=0
    )
    most = min(MOST_LINES, len(features.data) // ROWS_PER_COLUMN)
    return np.r_[0, needed, others[np.argsort(-strength, kind="stable")]][: max(most, 1)]


class Outcome:
    """The working model's parameters in each of some chains."""

    def __init__(self, working: Working, features: Features, lines: Ints, chains: int) -> None:
        self.working, self.lines, self.started = working, lines, False
        self.varying = [
            (grouping, line)
            for grouping in features.groupings
            for line in (0, *features.lines_of(features.blocks[t.made_of] for t in grouping.slopes))
        ]
        rows = len(working.y)
        self.beta = np.zeros((chains, features.width))
        self.effects = np.zeros((len(self.varying), chains, rows))  # each row's groups' own
        self.offset = np.zeros((chains, rows))
        self.dispersion = np.full((chains, 1), float(working.form != "count"))

    def redraw(self, table: Floats, weights: Floats, rng: np.random.Generator) -> None:
        """`weights` are a Bayesian bootstrap's, so that a fit is a draw from the posterior."""
        working, everyone = self.working, slice(None)
        linear = working.form == "normal"
        eta = self._eta(table, everyone)
        for step in range(1 if linear else STEPS if self.started else FIRST_STEPS):
            if working.exposure:
                risks = np.exp(self._bounded(eta - self.offset))
                hazards = np.array([working.exposure(own) for own in risks])
                self.offset = np.log(np.maximum(hazards, 1e-12))
                eta = self._eta(table, everyone)
            elif working.form == "count" and not (self.started or step):
                eta = eta + np.log(working.y + working.y.mean() / 2)
            eta = self._bounded(eta)
            residuals, precisions = working.step(eta, self.dispersion)
            target = eta + residuals - self.offset - self._groups_part(table, everyone)
            ridge = 1e-6 if linear else PRIOR
            beta, fixed = regress(table, self.lines, target, precisions * weights, ridge)
            self.beta[:, self.lines], residuals = beta, target - fixed
            for effect, (grouping, line) in zip(self.effects, self.varying, strict=True):
                residuals += effect * table[:, line]
                effect[:] = grouping.draw(residuals, precisions, table[:, line], rng)
                residuals -= effect * table[:, line]
            eta = self._eta(table, everyone)
        self.started, self.dispersion = True, self._dispersion(self._bounded(eta), rng)

    def loglik(self, table: Floats, rows: Ints, tried: Mapping[Block, Floats]) -> Floats:
        """Chains by rows by candidates."""
        slopes = np.repeat(self.beta[:, :, None], len(rows), axis=2)
        for effect, (_, line) in zip(self.effects, self.varying, strict=True):
            slopes[:, line] += effect[:, rows]
        eta = self._eta(table, rows)[..., None]
        for block, values in tried.items():
            own = slopes[:, block.lines]
            held = (own * table[:, block.lines, rows]).sum(axis=1)
            eta = eta - held[..., None] + np.einsum("clr,lcrk->crk", own, values)
        return self.working.loglik(eta, rows, self.dispersion[..., None])

    def _eta(self, table: Floats, rows: Ints | slice) -> Floats:
        fixed = (self.beta[:, None] @ table[:, : self.beta.shape[1], rows])[:, 0]
        return fixed + self.offset[:, rows] + self._groups_part(table, rows)

    def _groups_part(self, table: Floats, rows: Ints | slice) -> Floats | float:
        pairs = zip(self.effects, self.varying, strict=True)
        return sum(effect[:, rows] * table[:, line, rows] for effect, (_, line) in pairs)

    def _bounded(self, eta: Floats) -> Floats:
        return eta if self.working.form == "normal" else np.clip(eta, -FARTHEST, FARTHEST)

    def _dispersion(self, eta: Floats, rng: np.random.Generator) -> Floats:
        working, chains, rows = self.working, len(eta), np.count_nonzero(self.working.weights)
        if working.form == "normal":
            squares = (working.y - eta) ** 2 @ working.weights
            return np.maximum(squares / rng.chisquare(rows, chains), 1e-12)[:, None]
        if working.exposure or is_zero_one(working.y):
            return self.dispersion
        if working.form == "chance":
            residuals, precisions = working.step(eta, np.zeros(1))
            return np.maximum((precisions * residuals**2).mean(axis=1, keepdims=True), 1.0)
        return working.excess(eta, self.dispersion)[:, None]
