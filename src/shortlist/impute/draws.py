"""What the chains drew, and whether they had settled."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.uncertainty import critical_value

ROUNDS = (10, 20, 40)  # of sweeps; each is run only if the chains still drift
DRIFT = 1.0  # in standard deviations among the chains
CLEAR = 0.9995  # the confidence that a drift is not chance
MEASURES = ("mean", "square", "response")  # of the imputed values: the last is a mean product


class Draws(NamedTuple):
    donors: Mapping[str, Ints]  # by column: imputations by its gaps
    traces: Mapping[str, Floats]  # by column: imputations by sweeps by MEASURES
    sweeps: int


def drift(trace: Floats) -> float:
    """How far the chains moved together in the later sweeps, where that is not chance; else 0."""
    chains, sweeps = trace.shape[:2]
    if chains < 3 or sweeps < 4:
        return 0.0
    quarter = sweeps // 4
    moves = trace[:, -quarter:].mean(axis=1) - trace[:, quarter : 2 * quarter].mean(axis=1)
    move = np.abs(moves.mean(axis=0))
    errors = moves.std(axis=0, ddof=1) / np.sqrt(chains)
    clear = move > critical_value(CLEAR, chains - 1) * errors + 1e-9
    spread = trace[:, -quarter:].std(axis=0, ddof=1).mean(axis=0)
    return float((move / np.maximum(spread, 1e-9) * clear).max())


def drifting(draws: Draws) -> list[str]:
    return [name for name, trace in draws.traces.items() if drift(trace) > DRIFT]
