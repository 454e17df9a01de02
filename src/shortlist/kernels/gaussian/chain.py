"""The compiled Markov chain over admissible models.

A sweep gives each term a Gibbs step, and makes as many swaps and cluster flips. The Gibbs step
knows the chance that its term is in, given the others, and tallies that chance in place of a 0 or
a 1 (Rao-Blackwellisation).

Models are fitted from a swept Gram matrix where that is accurate, and otherwise each by QR.
"""

from typing import NamedTuple

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.gaussian.fitting import triangulate
from shortlist.kernels.gaussian.sums import noise, odds, tally
from shortlist.kernels.hints import ZERO
from shortlist.kernels.moves import (
    CLUSTER,
    GIBBS,
    Links,
    admits,
    flip,
    list_members,
    propose,
    way_back,
)
from shortlist.kernels.vectors import add_multiple, copy, dot

PROPOSE, ACCEPT = DRAWS = range(2)  # the uniform numbers that a move uses


class Data(NamedTuple):
    rows: int
    variance: float
    floor: float
    scale: Floats
    shift: Floats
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
    span: tuple[int, int],
    chance: float,
    variance: float,
    by_column: Floats,
) -> None:
    """Tally a span of columns, from a fit that lists `count` of them."""
    for j in range(count if chance > 0 else 0):
        if span[0] <= chosen[j] < span[1]:
            b, inverse = _estimate(fit, j, count) if by_qr else (fit[j, count], -fit[j, j])
            tally(by_column[chosen[j]], chance, b, variance * inverse)


@subroutine
def _fit_afresh(data: Data, inside: Flags, chosen: Ints, fit: Floats) -> tuple[int, int, float]:
    """The number of columns that the model's fit lists, its rank and its RSS."""
    if len(data.gram) == 0:
        rank, rss = triangulate(data.columns, data.tolerance, data.owner, inside, chosen, fit)
        return rank, rank, rss
    rank, response = data.starts[0], len(data.owner)
    for j in range(response + 1):
        chosen[j] = j
        copy(fit[j], data.gram[j], response + 1)
    for j in range(data.starts[0], response):
        if inside[data.owner[j]] and data.gram[j, j]:
            _pivot(fit, j, response + 1)
            rank += 1
    return response, rank, fit[response, response]


@kernel
def run_sweeps(data: Data, links: Links, chain: Chain, draws: Floats) -> None:
    """Advance the chain, given uniform numbers: sweeps by terms by MOVES by DRAWS."""
    inside, members, flips, chosen, fits, by_term, by_column = chain
    starts, base, by_qr, response = (
        data.starts,
        data.starts[0],
        len(data.gram) == 0,
        len(data.owner),
    )
    terms, now = list_members(inside, members), 0
    listed, rank, rss = _fit_afresh(
        data, inside, chosen[now], fits[now]
    )  # so rounding cannot build up
    rss = max(rss, data.floor)
    for sweep in range(len(draws)):
        for step in range(len(inside) * (CLUSTER + 1)):
            term, move = divmod(step, CLUSTER + 1)
            draw, was_inside, new = draws[sweep, term, move, PROPOSE], inside[term], 1 - now
            count = propose(links, members, terms, term, move, draw, flips)
            flipped = flips[:count]
            new_terms = terms + flip(inside, flipped)

            ratio, new_listed, new_rank, new_rss = 0.0, 0, rank, rss
            if count and new_terms <= links.max_terms and admits(links, inside, flipped):
                if by_qr:
                    new_listed, new_rank, new_rss = _fit_afresh(
                        data, inside, chosen[new], fits[new]
                    )
                else:
                    new_listed, gain = _sweep_corner(
                        fits[now], starts, flipped, chosen[new], fits[new], response
                    )
                    new_rank, new_rss = rank + gain, fits[new, new_listed, new_listed]
                new_rss = max(new_rss, data.floor)
                score = data.scale[rank - base] * rss + data.shift[rank - base]
                new_score = data.scale[new_rank - base] * new_rss + data.shift[new_rank - base]
                ratio = odds(new_score, score, data.rows, data.variance)
                ratio *= way_back(move, terms, new_terms, len(inside))

            chance = 1 / (1 + 1 / ratio) if move == GIBBS else ratio
            if move == GIBBS:
                holding = 1 / (1 + ratio) if was_inside else chance
                side, count = (now, listed) if was_inside else (new, new_listed)
                its_rss, its_rank = (rss, rank) if was_inside else (new_rss, new_rank)
                variance = noise(its_rss, its_rank, data.rows, data.variance)
                span = starts[term], starts[term + 1]
                _tally_columns(
                    fits[side], chosen[side], count, by_qr, span, holding, variance, by_column
                )
                by_term[term] += holding

            if draws[sweep, term, move, ACCEPT] < chance:
                terms, rank, rss = list_members(inside, members), new_rank, new_rss
                if by_qr:
                    now, listed = new, new_listed
                else:
                    for k in range(new_listed):
                        _pivot(fits[now], chosen[new, k], response + 1)
            else:
                flip(inside, flipped)
        span, variance = (ZERO, base), noise(rss, rank, data.rows, data.variance)
        _tally_columns(fits[now], chosen[now], listed, by_qr, span, 1.0, variance, by_column)
