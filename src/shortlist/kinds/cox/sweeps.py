"""Sums over all risk sets in linear time, and the likelihood that they give.

A *step* is one event. Under Efron's rule the l-th of d tied events has the risk set of its time,
in which the tied rows count l/d each. An *entry* is a row, or a part of its time at risk. Entries
lie in *runs*, ordered so that a risk set takes the first so many of each. A *tap* reads a run's
running sum for one step, before and after the tied rows. Nothing is ever subtracted, so hazards
may differ by any factor.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlist.arrays import Floats, Ints
from shortlist.kernels import elementary  # noqa: F401 (it gives kernels their exp and log)
from shortlist.kernels.algebra import cross_products, dot_over_rows, predict
from shortlist.kernels.compiling import kernel, subroutine
from shortlist.kernels.hints import ZERO
from shortlist.kernels.vectors import add_multiple, fill, multiply
from shortlist.rowwise import LARGEST_EXPONENT, exp, log_near

WILD = LARGEST_EXPONENT - 50  # a linear predictor past which sums of hazards may overflow

Places = NDArray[np.uint32]  # unsigned, which spares the kernels a test for negative indices


class Sweep(NamedTuple):
    carry: Floats  # by entry: the factor on the sum so far, which is 0 where a run starts
    step: Places  # this and the rest: by tap
    before: Places  # among the running sums, which begin with a 0 that belongs to no run
    after: Places
    of_before: Floats
    of_after: Floats


@subroutine
def gather(sweep: Sweep, risk: Floats, values: Floats, running: Floats, out: Floats) -> None:
    """By step: the sum of risk times value over its risk set."""
    total = running[0] = 0.0
    for entry in range(len(risk)):
        total = total * sweep.carry[entry] + risk[entry] * values[entry]
        running[entry + 1] = total
    fill(out, 0.0, len(out))
    for tap in range(len(sweep.step)):
        before, after = running[sweep.before[tap]], running[sweep.after[tap]]
        out[sweep.step[tap]] += sweep.of_before[tap] * before + sweep.of_after[tap] * after


@subroutine
def spread(sweep: Sweep, risk: Floats, values: Floats, running: Floats, out: Floats) -> None:
    """By entry: its risk times the sum of the values of the steps at which it is at risk."""
    fill(running, 0.0, len(running))
    for tap in range(len(sweep.step)):
        value = values[sweep.step[tap]]
        running[sweep.before[tap]] += sweep.of_before[tap] * value
        running[sweep.after[tap]] += sweep.of_after[tap] * value
    total = carry = 0.0
    for entry in range(len(risk) - 1, -1, -1):
        total, carry = total * carry + running[entry + 1], sweep.carry[entry]
        out[entry] = total * risk[entry]


@kernel
def sweep_each(
    sweep: Sweep, risk: Floats, values: Floats, running: Floats, out: Floats, gathering: bool
) -> None:
    for j in range(len(values)):
        if gathering:
            gather(sweep, risk, values[j], running, out[j])
        else:
            spread(sweep, risk, values[j], running, out[j])


@kernel
def accumulate(first: Floats, log_hazard: Floats, variance: Floats, centres: Floats) -> None:
    """Turn each step's hazard into the total up to its time, in place. Steps go back in time.

    `variance` is relative to the hazard's square, and `centres` are means weighted by hazard.
    `first` is 1 at the earliest step of a stratum.
    """
    for step in range(len(first) - 2, -1, -1):
        if first[step]:
            continue
        own, earlier = log_hazard[step], log_hazard[step + 1]
        log_hazard[step] = max(own, earlier) + math.log1p(math.exp(-abs(own - earlier)))
        new, old = math.exp(own - log_hazard[step]), math.exp(earlier - log_hazard[step])
        variance[step] = new**2 * variance[step] + old**2 * variance[step + 1]
        for j in range(centres.shape[1]):
            centres[step, j] = new * centres[step, j] + old * centres[step + 1, j]


class Entries(NamedTuple):
    """All that the compiled likelihood needs. From `eta` on, it is scratch space."""

    sweep: Sweep
    weights: Floats
    events: Floats  # the weight of each entry's event
    step_weights: Floats
    eta: Floats
    risk: Floats
    expected: Floats
    totals: Floats  # this and the next: by step
    hazard: Floats
    running: Floats


@subroutine
def entries_loss(e: Entries) -> float:
    """At `eta`; infinite if hazards overflow. Each total ends as its weight over its square."""
    loss, wild = -dot_over_rows(e.events, e.eta), 0
    for entry in range(len(e.eta)):
        e.risk[entry] = exp(e.eta[entry])
        wild += (abs(e.eta[entry]) if e.events[entry] else e.eta[entry]) > WILD
    if wild:
        return math.inf
    gather(e.sweep, e.risk, e.weights, e.running, e.totals)
    for step in range(len(e.totals)):
        loss += e.step_weights[step] * log_near(e.totals[step], e.totals[step] - 1)
        e.hazard[step] = e.step_weights[step] / e.totals[step]
        e.totals[step] = e.hazard[step] / e.totals[step]
    multiply(e.risk, e.risk, e.weights, len(e.risk))
    spread(e.sweep, e.risk, e.hazard, e.running, e.expected)
    return loss


class SweepData(NamedTuple):
    """For the search. Rows of `x` are columns of the design, by entry."""

    entries: Entries
    x: Floats
    offset: Floats
    counting: Ints  # 0, 1, 2, …
    sums: Floats  # this and the next: scratch space
    between: Floats


def cox_loss(
    data: Any, held: Ints, beta: Floats, gradient: Floats, hessian: Floats, curvature: bool
) -> float:
    """An `objective`."""
    e = data.entries
    predict(data.x, held, beta, data.offset, e.eta)
    loss = entries_loss(e)
    if curvature:
        for j in range(len(held)):
            gather(e.sweep, e.risk, data.x[held[j]], e.running, data.sums[j])
        cross_products(data.x, held, e.expected, hessian, ZERO)
        cross_products(data.sums, data.counting[: len(held)], e.totals, data.between, ZERO)
        for j in range(len(held)):
            add_multiple(hessian[j], -1.0, data.between[j], j + 1)
    add_multiple(e.expected, -1.0, e.events, len(e.events))
    for j in range(len(held)):
        gradient[j] = dot_over_rows(data.x[held[j]], e.expected)
    return loss
