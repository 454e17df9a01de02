"""Cuts a large, well-conditioned space into cubes for `lanes`, and puts their results together.

The last few free terms are the tail. A cube is one admissible choice of the others, its head, with
every subset of the tail.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import FREE, at_most, list_models, whole_space
from shortlist.kernels.gaussian.branches import MAX_CONDITION, trusted_gram
from shortlist.kernels.gaussian.lanes import Heads, Tail, Totals, Work, sum_lanes
from shortlist.kernels.gaussian.pool import Candidates, Pool
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.gaussian.sums import Sums, pooled

TERMS = 13  # in a tail, whose lanes then stay in the processor's cache
TAIL_COLUMNS = 36
# Outside these limits a walk is about as fast, and nothing more need be compiled.
LEAST_MODELS = 2**17
LEAST_SHARE = 0.06  # of the lanes, that hold admissible models
MOST_FREE_TERMS, MOST_COLUMNS, MOST_HEADS = 40, 160, 2**17
SAMPLED_HEADS = 32
# A weight's relative error is about rows * condition² * 1e-16.
ROWS_BY_SQUARED_CONDITION = 1e11


class Cubes(NamedTuple):
    gram: Floats
    tail_terms: Ints
    lanes: Flags  # by terms of the tail
    tail: Tail


def plan(problem: Reduced) -> tuple[Cubes, Flags] | None:
    """The cubes and their heads, or None where they would be inaccurate or no faster."""
    space, state = problem.space, whole_space(problem.space)
    free = np.flatnonzero(state == FREE)
    if (
        problem.known_variance
        or len(free) > MOST_FREE_TERMS
        or len(space.owner) > MOST_COLUMNS
        or at_most(space, state, LEAST_MODELS)
    ):
        return None
    gram = trusted_gram(
        problem, min(MAX_CONDITION, (ROWS_BY_SQUARED_CONDITION / problem.rows) ** 0.5)
    )
    if gram is None:
        return None
    widths = np.bincount(space.owner[gram.diagonal()[:-1] > 0], minlength=problem.terms)
    last = widths[free[::-1][:TERMS]]
    count = int(np.logical_and.accumulate((last > 0) & (last.cumsum() <= TAIL_COLUMNS)).sum())
    head_terms, tail_terms = np.split(free, [len(free) - count])
    heads = list_models(space, head_terms, MOST_HEADS)
    if heads is None:
        return None
    lanes, within = (
        (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1,
        np.ix_(tail_terms, tail_terms),
    )
    broken = np.where(lanes, lanes @ space.clashes[within], lanes @ space.needs[within]).any(axis=1)
    starts = np.append(0, widths[tail_terms].cumsum())
    tail = Tail(
        starts, lanes @ widths[tail_terms], lanes.sum(axis=1) + broken * (problem.terms + 1)
    )
    cubes = Cubes(gram, tail_terms, lanes, tail)
    sample = np.random.default_rng(0).choice(heads, SAMPLED_HEADS)
    room, banned = (limit[:, None] for limit in _limits(problem, cubes, sample))
    share = np.mean((tail.terms <= room) & (np.arange(len(lanes)) & banned == 0))
    worthwhile = share >= LEAST_SHARE and share * len(heads) * len(lanes) >= LEAST_MODELS
    return (cubes, heads) if worthwhile else None


def visit_cubes(pool: Pool, cubes: Cubes, heads: Flags) -> Sums:
    """Offer the pool the models of these heads, and sum over them."""
    problem = pool.problem
    in_tail = np.isin(problem.space.owner, cubes.tail_terms) & (cubes.gram.diagonal()[:-1] > 0)
    projected = _project(problem, cubes.gram, np.append(in_tail, True), heads)
    totals = _sum_tails(pool, cubes, heads, projected)
    importance = heads.astype(np.float64)
    importance[:, cubes.tail_terms] = (
        totals.importance / np.where(totals.weight, totals.weight, 1)[:, None]
    )
    on_tail, on_y = projected.coefficients[..., :-1], projected.coefficients[..., -1]
    mean = on_y - (on_tail * totals.mean[:, None]).sum(axis=2)
    variance = totals.noise[:, None] * projected.inverse + (
        on_tail @ totals.covariance * on_tail
    ).sum(axis=2)
    return pooled(problem, totals.best, totals.weight, importance, mean, variance)


class _Projected(NamedTuple):
    """By head: the fit of the tail's columns and y on the head's."""

    size: Ints
    gram: Floats  # of the residuals
    coefficients: Floats  # all columns by those fitted; a column of the tail has -1 on itself
    inverse: Floats  # by column: the diagonal of the head's inverse Gram matrix


def _project(problem: Reduced, gram: Floats, fitted: Flags, heads: Flags) -> _Projected:
    others = np.flatnonzero(~fitted & (gram.diagonal() > 0))
    held = heads[:, problem.space.owner[others]]
    both = held[:, :, None] & held[:, None, :]
    inverse = (
        np.linalg.inv(np.where(both, gram[np.ix_(others, others)], np.eye(len(others)))) * both
    )
    cross = gram[np.ix_(others, fitted)]
    slopes = inverse @ cross
    coefficients = np.tile(-np.eye(len(gram))[:-1, fitted], (len(heads), 1, 1))
    diagonal = np.zeros((len(heads), len(gram) - 1))
    coefficients[:, others], diagonal[:, others] = slopes, inverse.diagonal(axis1=1, axis2=2)
    if problem.base:
        means = gram[0, others]
        coefficients[:, 0], diagonal[:, 0] = (
            gram[0, fitted] - means @ slopes,
            1 + inverse @ means @ means,
        )
    return _Projected(
        held.sum(axis=1), gram[np.ix_(fitted, fitted)] - cross.T @ slopes, coefficients, diagonal
    )


def _limits(problem: Reduced, cubes: Cubes, heads: Flags) -> tuple[Ints, Ints]:
    """By head: its room for terms, and as bits, those of the tail that cannot join it."""
    space, terms = problem.space, cubes.tail_terms
    lacking = ~heads
    lacking[:, terms] = False
    banned = lacking @ space.needs[terms].T | heads @ space.clashes[:, terms]
    return space.max_terms - heads.sum(axis=1), banned @ (1 << np.arange(len(terms)))


def _sum_tails(pool: Pool, cubes: Cubes, heads: Flags, projected: _Projected) -> Totals:
    """Run the kernel over all heads, passing promising models to the pool."""
    problem, tail, scale = pool.problem, cubes.tail, pool.ranking.scale
    width, work = tail.starts[-1], Work.of(tail)
    shapes = (), (), (len(cubes.tail_terms),), (), (width,), (width, width)
    totals = Totals(*(np.empty((len(heads), *shape)) for shape in shapes))
    per_freedom = 1 / np.maximum(problem.rows - problem.base - np.arange(len(scale)), 1)
    given = Heads(projected.gram, projected.size, *_limits(problem, cubes, heads))
    head = -1
    while head + 1 < len(heads):
        wanted = (scale * pool.limit).max()  # a barred size gives -inf
        head = sum_lanes(
            tail, given, scale, per_freedom, problem.rows, work, totals, head + 1, wanted
        )
        size = given.size[head] + tail.size
        lanes = np.flatnonzero(work.rss[: len(size)] < pool.limit[size])
        inside = np.tile(heads[head], (len(lanes), 1))
        inside[:, cubes.tail_terms] = cubes.lanes[lanes]
        pool.add(Candidates(inside, size[lanes], work.rss[lanes]))
    return totals
