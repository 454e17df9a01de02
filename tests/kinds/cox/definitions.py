"""Partial likelihoods and concordance, straight from their definitions; and R's results."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from shortlist.kinds.cox.matched_sets import MatchedSets
from shortlist.kinds.cox.risk_sets import RiskSets

R = json.loads((Path(__file__).parents[2] / "reference" / "survival.json").read_text())


def cohort(rng, rows, late=True, strata=2, weighted=True):
    stop = rng.integers(1, rng.choice([4, 30, 1000]), rows).astype(float)
    start = np.floor(stop * rng.random(rows)) if late else None
    weights = rng.uniform(0.5, 2, rows) if weighted else np.ones(rows)
    events = (rng.random(rows) < 0.6) | (np.arange(rows) == 0)
    return RiskSets(start, stop, events, weights, rng.integers(strata, size=rows))


def matched_sets(rng, rows):
    strata = rng.integers(rows // 5 + 1, size=rows)
    return MatchedSets(rng.random(rows) < 0.5, 1.0 + strata % 2, strata)


def at_risk(sets, row):
    entered = True if sets.start is None else sets.start < sets.stop[row]
    return entered & (sets.stop >= sets.stop[row]) & (sets.strata == sets.strata[row])


def loss(sets, eta):
    total, w = 0.0, sets.weights
    if isinstance(sets, MatchedSets):
        for stratum in np.unique(sets.strata):
            rows = np.flatnonzero(sets.strata == stratum)
            cases = rows[sets.events[rows]]
            sums = [eta[list(chosen)].sum() for chosen in combinations(rows, len(cases))]
            total += w[rows[0]] * (logsumexp(sums) - eta[cases].sum())
        return total
    for row in np.flatnonzero(sets.events):
        rivals = at_risk(sets, row)
        tied = rivals & sets.events & (sets.stop == sets.stop[row])
        shares = w * (rivals - tied * tied[:row].sum() / tied.sum())
        total += w[tied].mean() * logsumexp(eta[rivals], b=shares[rivals]) - w[row] * eta[row]
    return total


def harrell(sets, risk):
    agreed = pairs = 0.0
    for row in np.flatnonzero(sets.events):
        rivals = at_risk(sets, row) & ~(sets.events & (sets.stop == sets.stop[row]))
        weights = sets.weights[row] * sets.weights * rivals
        agreed += weights @ (1 + np.sign(risk[row] - risk)) / 2
        pairs += weights.sum()
    return agreed / pairs if pairs else np.nan


def slopes(function, at, width=1e-5):
    moves = np.eye(len(at)) * width
    return np.array([(function(at + move) - function(at - move)) / (2 * width) for move in moves])
