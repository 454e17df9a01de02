"""Whether a term's effect differs among groups, where the model holds it the same in all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from shortlist.arrays import Floats, Ints
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.runtime.progress import checkpoint

VARIES = 1e-6  # the share of a column's variation that must lie within groups
FEWEST_GROUPS = 2.5  # in effect, among which a slope can be seen


class Slope(NamedTuple):
    term: int
    grouping: int
    p_value: float  # allowing for the number that were tried
    ratio: float  # of the groups' own slopes' scatter to what chance gives
    excess: Floats  # what that adds to the covariance of the working coordinates
    df: float


def varying_slopes(fit: MixedFit, dispersions: Floats) -> list[Slope]:
    """The likeliest first. `dispersions` say how much each row varies, against the model."""
    slopes = sorted(_each(fit, dispersions), key=lambda slope: slope.p_value)
    return [slope._replace(p_value=min(slope.p_value * len(slopes), 1.0)) for slope in slopes]


def _each(fit: MixedFit, dispersions: Floats) -> Iterator[Slope]:
    design, structure, working = fit.design, fit.structure, fit.working
    roots = np.sqrt(working.weights)
    residuals = working.scores / np.where(roots > 0, roots, np.inf)
    squares = residuals**2 / dispersions
    kurtosis = max(np.mean(squares**2) / (squares.mean() ** 2 or np.inf) - 3, 0.0)
    for grouping, codes in enumerate(structure.codes):
        entries = structure.grouping == grouping
        varying = set(np.array(fit.random.terms)[entries])
        units: list[Floats] = []
        for line in structure.z[entries]:
            left = _within(roots * line, units, codes)
            lengths = np.sqrt(np.bincount(codes, left**2))
            units.append(left / np.where(lengths > 1e-9 * lengths.max(), lengths, np.inf)[codes])
        for column, place in enumerate(design.owner):
            term = design.formula.terms[place] if place >= 0 else None
            if not term or term.part or len(term.variables) > 1 or term.label in varying:
                continue
            checkpoint()
            whole = roots * (design.x[:, column] - design.x[:, column].mean())
            left = _within(whole, units, codes)
            if left @ left > VARIES * (whole @ whole):
                found = _scatter(left, residuals, dispersions, kurtosis, codes)
                if found is not None:
                    p_value, ratio, variance, df = found
                    moves = np.array(
                        [np.bincount(codes, left * roots * net) for net in working.net.T]
                    )
                    yield Slope(
                        int(place), grouping, p_value, ratio, variance * moves @ moves.T, df
                    )


def _within(line: Floats, units: list[Floats], codes: Ints) -> Floats:
    for unit in units:
        line = line - unit * np.bincount(codes, unit * line)[codes]
    return line


def _scatter(
    x: Floats, residuals: Floats, dispersions: Floats, kurtosis: float, codes: Ints
) -> tuple[float, float, float, float] | None:
    """Cochran's test of equal slopes, with little weight on groups that hardly show one.

    Returns its p-value, its ratio to chance, the slopes' variance by moments, and that one's df.
    """
    scores, information = np.bincount(codes, x * residuals), np.bincount(codes, x * x)
    chance, tails = (np.bincount(codes, (x * x * dispersions) ** power) for power in (1, 2))
    shares, weights = information / information.sum(), 1 / (chance + chance.mean() / 2)
    if 1 / (shares @ shares) < FEWEST_GROUPS:
        return None
    scatter = weights @ (scores - shares * scores.sum()) ** 2
    parts = weights * chance * (1 - shares)
    expected = parts.sum()
    spread = 2 * (parts**2 / (1 - shares)).sum() + kurtosis * weights**2 @ tails
    p_value = chdtrc(2 * expected**2 / spread, 2 * scatter * expected / spread)
    variance = max(scatter - expected, 0.0) / (weights @ (information**2 * (1 - shares)))
    ratio = scatter / expected
    df = (1 / (shares @ shares) - 1) * max(1 - 1 / max(ratio, 1.0), 1e-3) ** 2
    return float(p_value), float(ratio), float(variance), float(df)
