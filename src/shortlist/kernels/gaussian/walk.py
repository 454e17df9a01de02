"""Visits every admissible model in part of a space, adding terms depth first.

Each level holds the residuals of the columns that may still enter (modified Gram-Schmidt), so the
walk is accurate on any data and knows each model's rank. Ahead of a residual stand minus that
column's coefficients on the model so far; those of y are the model's own.
"""

from typing import Any, NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import DROPPED, FIXED, FREE, States, room
from shortlist.kernels.compiling import Function, kernel, subroutine
from shortlist.kernels.gaussian.pool import Pool, Tray, offer
from shortlist.kernels.gaussian.problem import Reduced
from shortlist.kernels.gaussian.sums import HELD, SQUARES, Sums, from_tallies, noise, odds, tally
from shortlist.kernels.vectors import Record, add_multiple, copy, dot

COLUMN_WORK = 80  # of updating a column, besides its length; a unit is about a nanosecond
STACK_ENTRIES = 2**25  # a walk that needs more hands its open branches back

LEVEL = np.dtype(
    [
        ("count", "i8"),  # terms on the level's list of those that may still enter
        ("tried", "i8"),
        ("rank", "i8"),
        ("terms", "i8"),  # in the level's model
    ]
)
WALK = np.dtype(
    [
        ("depth", "i8"),  # free terms in the model; -1 once the walk is over
        ("room", "i8"),  # the greatest depth
        ("budget", "i8"),  # work left
        ("models", "i8"),
        ("offset", "i8"),  # places for coefficients ahead of a residual; 0 if not averaging
        ("largest", "i8"),  # the greatest rank that is not barred
        ("base", "i8"),
        ("rows", "i8"),
        ("variance", "f8"),
        ("floor", "f8"),
        ("best", "f8"),  # the lowest score, whose weight counts as 1
    ]
)


class Rules(NamedTuple):
    """Terms are numbered from 1 here. The base columns and y are fixed terms, first and last."""

    starts: Ints
    fixed: Flags
    fixed_terms: Ints
    need_starts: Ints  # term t needs those in needs[need_starts[t] : need_starts[t + 1]]
    needs: Ints
    clashes: Flags  # numbered from 0


class Path(NamedTuple):
    """The open levels, and the current model."""

    level: Record
    lists: Ints
    vectors: Floats  # levels by columns by entries
    inverse: Floats  # by level: the diagonal of the inverse Gram matrix
    terms: Ints
    columns: Ints
    inside: Flags


class Walked(NamedTuple):
    models: int
    work: int
    sums: Sums | None
    left: list[States]  # the parts that the budget did not reach


def _inlined(function: Function) -> Function:
    """A subroutine without the call, which would cost as much as a model with so many arrays."""
    compiled: Any = subroutine(function)
    compiled.targetoptions["forceinline"] = True
    return compiled


@_inlined
def _may_enter(rules: Rules, inside: Flags, term: int, last: int, places: int) -> bool:
    """Whether a free term and all it needs fit in `places`, with terms up to `last` decided."""
    for k in range(rules.need_starts[term], rules.need_starts[term + 1]):
        needed = rules.needs[k]
        if needed > last:
            places -= not rules.fixed[needed]
        elif not inside[needed]:
            return False
    return places > 0


@_inlined
def _descend(walk: Record, rules: Rules, path: Path, term: int) -> None:
    """Open a level for the models that hold `term`, which is first on its list."""
    depth = walk.depth = walk.depth + 1
    parent, level, places = path.level[depth - 1], path.level[depth], walk.room - depth
    others = path.lists[depth - 1, parent.tried : parent.count] if places else rules.fixed_terms
    path.inside[term], path.lists[depth, 0] = True, term
    count = 1
    for k in range(len(others)):
        other = others[k]
        if other > term and (
            rules.fixed[other]
            or (
                not rules.clashes[term - 1, other - 1]
                and _may_enter(rules, path.inside, other, term, places)
            )
        ):
            path.lists[depth, count] = other
            count += 1
    walk.budget -= len(others)
    level.count, level.tried, level.rank, level.terms = count, 1, parent.rank, parent.terms
    copy(path.inverse[depth], path.inverse[depth - 1], walk.offset)
    for k in range(count):
        other = path.lists[depth, k]
        for j in range(rules.starts[other], rules.starts[other + 1]):
            copy(path.vectors[depth, j], path.vectors[depth - 1, j], path.vectors.shape[2])


@_inlined
def _enter(walk: Record, starts: Ints, tolerance: Floats, path: Path, term: int) -> None:
    """Add a term to the current level's model."""
    depth, offset = walk.depth, walk.offset
    level, vectors = path.level[depth], path.vectors[depth]
    length = vectors.shape[1] - offset
    path.terms[level.terms], path.inside[term] = term, True
    level.terms += 1
    for column in range(starts[term], starts[term + 1]):
        new, residual, reach = vectors[column], vectors[column, offset:], min(column + 1, length)
        squares = dot(residual, residual, reach)
        if squares <= tolerance[column] * tolerance[column] or level.rank == length:
            continue
        path.columns[level.rank] = column
        level.rank += 1
        reciprocal = 1 / squares
        if offset:
            new[level.rank - 1] = 1.0
            inverse = path.inverse[depth]
            for k in range(level.rank):
                inverse[k] += new[k] * new[k] * reciprocal
        for k in range(level.tried - 1, level.count):
            other = path.lists[depth, k]
            for j in range(max(starts[other], column + 1), starts[other + 1]):
                share = dot(residual, vectors[j, offset:], reach) * reciprocal
                add_multiple(vectors[j], -share, new, offset + reach)
                walk.budget -= COLUMN_WORK + vectors.shape[1] // 2


@_inlined
def _accumulate(
    walk: Record, path: Path, score: float, rss: float, by_term: Floats, by_column: Floats
) -> None:
    """Tally the current model. Weights are relative to the best so far, so none overflows."""
    level = path.level[walk.depth]
    weight = odds(max(score, walk.best), min(score, walk.best), walk.rows, walk.variance)
    if score < walk.best:
        for term in range(len(by_term)):
            by_term[term] *= weight
        for column in range(len(by_column)):
            by_column[column, HELD] *= weight
            by_column[column, SQUARES] *= weight
        walk.best, weight = score, 1.0
    if weight > 0:
        for k in range(level.terms):
            by_term[path.terms[k]] += weight
        y, inverse = path.vectors[walk.depth, -1], path.inverse[walk.depth]
        variance = noise(rss, level.rank, walk.rows, walk.variance)
        for k in range(level.rank):
            tally(by_column[path.columns[k]], weight, -y[k], variance * inverse[k])


@kernel
def _advance(
    status: Record,
    rules: Rules,
    path: Path,
    tray: Tray,
    tolerance: Floats,
    scale: Floats,
    shift: Floats,
    by_term: Floats,
    by_column: Floats,
) -> None:
    """Walk until done, or until the budget, the stack or the tray runs out."""
    walk, response = status[0], len(rules.fixed) - 1
    while walk.depth >= 0:
        level = path.level[walk.depth]
        term = path.lists[walk.depth, level.tried]
        level.tried += 1
        if term < response and level.rank <= walk.largest:
            free = not rules.fixed[term]
            if free:
                if not _may_enter(rules, path.inside, term, term, walk.room - walk.depth):
                    continue
                _descend(walk, rules, path, term)
            _enter(walk, rules.starts, tolerance, path, term)
            if free and (walk.budget <= 0 or walk.depth + 1 == len(path.level)):
                return
            continue
        if level.rank <= walk.largest:
            y, size = path.vectors[walk.depth, -1, walk.offset :], level.rank - walk.base
            rss = max(dot(y, y, len(y)), walk.floor)
            walk.models += 1
            if rss < tray.limit[size]:
                row = tray.inside[offer(tray, size, rss)]
                for k in range(len(row)):
                    row[k] = path.inside[k + 1]
            if walk.offset and scale[size] < np.inf:
                _accumulate(walk, path, scale[size] * rss + shift[size], rss, by_term, by_column)
        walk.depth -= 1
        for k in range(path.level[max(walk.depth, 0)].terms, level.terms):
            path.inside[path.terms[k]] = False
        if tray.filled[0] == len(tray.size):
            return


def walk_through(pool: Pool, state: States, budget: int, largest: int, averaging: bool) -> Walked:
    """Offer the pool each model, up to the `largest` size, whose terms are as `state` says."""
    problem = pool.problem
    places = min(room(problem.space, state), int(np.count_nonzero(state == FREE)))
    offset = _most_columns(problem, state, places) if averaging else 0
    rules, path = _rules(problem, state), _start(problem, state, places, offset)
    facts = problem.base + largest, problem.base, problem.rows, problem.variance, problem.floor
    status = np.array([(0, places, budget, 0, offset, *facts, np.inf)], WALK)
    walk = status[0]
    by_term, by_column = np.zeros(len(rules.fixed)), np.zeros((len(problem.units) - 1, 3))
    tray = pool.tray(least_slots=64)
    while True:
        _advance(status, rules, path, tray, problem.tolerance, *pool.ranking, by_term, by_column)
        full = tray.filled[0] == len(tray.size)
        pool.collect(tray)
        if walk["depth"] < 0 or walk["budget"] <= 0 or not full:
            break
    # The base is in every model, so its tally is the total weight.
    sums = from_tallies(walk["best"], by_term[0], by_term[1:-1], by_column) if averaging else None
    left = [_open_part(problem, state, path, depth) for depth in range(walk["depth"] + 1)]
    return Walked(int(walk["models"]), budget - int(walk["budget"]), sums, left)


def _most_columns(problem: Reduced, state: States, places: int) -> int:
    widths = np.diff(problem.starts)
    most = problem.base + widths[state == FIXED].sum()
    most += np.sort(widths[state == FREE])[::-1][:places].sum()
    return max(1, min(int(most), problem.columns.shape[1]))


def _rules(problem: Reduced, state: States) -> Rules:
    fixed = np.concatenate([[True], state == FIXED, [True]])
    starts = np.concatenate([[0], problem.starts, [len(problem.units)]])
    dependants, needed = problem.dependencies + 1
    need_starts = np.searchsorted(dependants, np.arange(len(starts)))
    return Rules(starts, fixed, np.flatnonzero(fixed), need_starts, needed, problem.space.clashes)


def _start(problem: Reduced, state: States, places: int, offset: int) -> Path:
    width, length = problem.columns.shape
    terms = problem.terms + 2
    levels = min(places + 2, max(4, STACK_ENTRIES // (width * (offset + length))))
    path = Path(
        level=np.zeros(levels, LEVEL),
        lists=np.empty((levels, terms), np.int64),
        vectors=np.empty((levels, width, offset + length)),
        inverse=np.zeros((levels, offset)),
        terms=np.empty(terms, np.int64),
        columns=np.empty(length, np.int64),
        inside=np.zeros(terms, np.bool_),
    )
    listed = np.flatnonzero(np.concatenate([[True], state != DROPPED, [True]]))
    path.lists[0, : len(listed)], path.level[0] = listed, (len(listed), 0, 0, 0)
    path.vectors[0, :, :offset], path.vectors[0, :, offset:] = 0.0, problem.columns
    return path


def _open_part(problem: Reduced, state: States, path: Path, depth: int) -> States:
    """The models that one level has yet to visit."""
    count, tried, _, terms = path.level[depth].item()
    part = np.full_like(state, DROPPED)
    later = path.lists[depth, tried : count - 1] - 1
    part[later], part[path.terms[1:terms] - 1] = state[later], FIXED
    dependants, needed = problem.dependencies
    part[dependants[part[needed] == DROPPED]] = DROPPED
    return part
