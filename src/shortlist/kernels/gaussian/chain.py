"""The compiled Markov chain over admissible models.

A sweep gives each term a Gibbs step, and makes as many swaps and cluster flips. The Gibbs step
knows the chance that its term is in, given the others, and tallies that chance in place of a 0 or
a 1 (Rao-Blackwellisation).

Models are fitted from a swept Gram matrix where that is accurate, and otherwise each by QR.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.gaussian.fitting import triangulate
from shortlist.kernels.gaussian.moves import (
    Links,
    admits,
    list_members,
    propose_cluster,
    propose_swap,
)
from shortlist.kernels.gaussian.sums import tally
from shortlist.kernels.gaussian.vectors import add_multiple, copy, dot

GIBBS, SWAP, CLUSTER = MOVES = range(3)
PROPOSE, ACCEPT = DRAWS = range(2)  # the uniform numbers that a move uses


class Data(NamedTuple):
    rows: int
    floor: float
    scale: Floats
    starts: Ints
    owner: Ints
    columns: Floats
    tolerance: Floats
    gram: Floats  # with the base swept in, and 0 for unusable columns; empty where QR must be used


class Chain(NamedTuple):
    inside: Flags
    members: Ints
    flips: Ints
    # Two of each, for the current model and the proposed one. By QR, a fit is as `triangulate`
    # leaves it. Otherwise it is a swept matrix, whole or for the flipped columns, with y last.
    chosen: Ints
    fits: Floats
    by_term: Floats
    by_column: Floats


@subroutine
def _pivot(matrix: Floats, k: int, count: int) -> None:
    """Sweep column k into a model, or back out of it."""
    row, pivot = matrix[k], matrix[k, k]
    for j in range(count):
        if j != k:
            add_multiple(matrix[j], -row[j] / pivot, row, count)
    for j in range(count):
        matrix[j, k] = row[j] = row[j] / abs(pivot)
    row[k] = -1 / pivot


@subroutine
def _sweep_corner(
    tableau: Floats, starts: Ints, flips: Ints, chosen: Ints, corner: Floats, response: int
) -> tuple[int, int]:
    """Fit a proposal from the flipped columns alone. Returns their count, and the gain in rank."""
    count = gain = 0
    for k in range(len(flips)):
        for column in range(starts[flips[k]], starts[flips[k] + 1]):
            if tableau[column, column]:
                chosen[count] = column
                count += 1
                gain += 1 if tableau[column, column] > 0 else -1
    chosen[count] = response
    for j in range(count + 1):
        for k in range(count + 1):
            corner[j, k] = tableau[chosen[j], chosen[k]]
    for k in range(count):
        _pivot(corner, k, count + 1)
    return count, gain


@subroutine
def _estimate(r: Floats, j: int, rank: int) -> tuple[float, float]:
    """Coefficient j of a triangulated model, and its entry in the inverse Gram matrix."""
    row = r[-1]  # of the factor's inverse, from the diagonal on
    row[0] = 1 / r[j, j]
    for k in range(j + 1, rank):
        row[k - j] = -dot(row, r[k, j:], k - j) / r[k, k]
    return dot(row, r[rank, j:], rank - j), dot(row, row, rank - j)


@subroutine
def _tally_columns(
    fit: Floats,
    chosen: Ints,
    count: int,
    by_qr: bool,
    first: int,
    last: int,
    chance: float,
    variance: float,
    by_column: Floats,
) -> None:
    """Tally the columns from `first` up to `last`, from a fit that lists `count` columns."""
    for j in range(count):
        if first <= chosen[j] < last:
            b, inverse = _estimate(fit, j, count) if by_qr else (fit[j, count], -fit[j, j])
            tally(by_column[chosen[j]], chance, b, variance * inverse)


@kernel
def run_sweeps(data: Data, links: Links, chain: Chain, draws: Floats) -> None:
    """Advance the chain, given uniform numbers: sweeps by terms by MOVES by DRAWS."""
    inside, flips, chosen, fits = chain.inside, chain.flips, chain.chosen, chain.fits
    columns, tolerance, owner, starts = data.columns, data.tolerance, data.owner, data.starts
    response, base, by_qr = len(owner), starts[0], len(data.gram) == 0
    terms, now = list_members(inside, chain.members), 0
    if by_qr:
        rank, rss = triangulate(columns, tolerance, owner, inside, chosen[now], fits[now])
    else:  # starting afresh keeps rounding from building up
        rank = base
        for j in range(response + 1):
            chosen[now, j] = j
            copy(fits[now, j], data.gram[j], response + 1)
        for j in range(base, response):
            if inside[owner[j]] and data.gram[j, j]:
                _pivot(fits[now], j, response + 1)
                rank += 1
        rss = fits[now, response, response]
    rss = max(rss, data.floor)
    for sweep in range(len(draws)):
        for step in range(len(inside) * (CLUSTER + 1)):
            term, move = divmod(step, CLUSTER + 1)
            draw, new = draws[sweep, term, move, PROPOSE], 1 - now
            flips[0], count = term, 1
            if move == SWAP:
                count = propose_swap(links, chain.members, terms, draw, flips)
            elif move == CLUSTER:
                count = propose_cluster(links.relatives, term, draw, flips)
            new_terms, was_inside = terms, inside[term]
            for k in range(count):
                inside[flips[k]] = not inside[flips[k]]
                new_terms += 1 if inside[flips[k]] else -1
            admissible = count > 0 and new_terms <= links.max_terms
            for k in range(count):
                admissible = admissible and admits(links, inside, flips[k])
            odds, listed, new_rank, new_rss = 0.0, 0, rank, rss
            if admissible:
                if by_qr:
                    listed, new_rss = triangulate(
                        columns, tolerance, owner, inside, chosen[new], fits[new]
                    )
                    new_rank = listed
                else:
                    listed, gain = _sweep_corner(
                        fits[now], starts, flips[:count], chosen[new], fits[new], response
                    )
                    new_rank, new_rss = rank + gain, fits[new, listed, listed]
                new_rss = max(new_rss, data.floor)
                ratio = data.scale[rank - base] * rss / (data.scale[new_rank - base] * new_rss)
                odds = ratio ** (0.5 * data.rows)
            if (
                move == SWAP and count
            ):  # the reverse move has a different number of pairs to pick from
                odds *= terms * (len(inside) - terms) / (new_terms * (len(inside) - new_terms))
            chance = odds
            if move == GIBBS:
                chance = 1 / (1 + 1 / odds)
                holding = 1 / (1 + odds) if was_inside else chance
                chain.by_term[term] += holding
                side, its_rank, its_rss = (
                    (now, rank, rss) if was_inside else (new, new_rank, new_rss)
                )
                its_count = listed if not was_inside else rank if by_qr else response
                variance = its_rss / max(data.rows - its_rank, 1)
                if holding > 0:
                    _tally_columns(
                        fits[side],
                        chosen[side],
                        its_count,
                        by_qr,
                        starts[term],
                        starts[term + 1],
                        holding,
                        variance,
                        chain.by_column,
                    )
            if draws[sweep, term, move, ACCEPT] < chance:
                terms, rank, rss = list_members(inside, chain.members), new_rank, new_rss
                if by_qr:
                    now = new
                else:
                    for k in range(listed):
                        _pivot(fits[now], chosen[new, k], response + 1)
            else:
                for k in range(count):
                    inside[flips[k]] = not inside[flips[k]]
        variance = rss / max(data.rows - rank, 1)
        _tally_columns(
            fits[now],
            chosen[now],
            rank if by_qr else response,
            by_qr,
            np.int64(0),
            base,
            1.0,
            variance,
            chain.by_column,
        )
