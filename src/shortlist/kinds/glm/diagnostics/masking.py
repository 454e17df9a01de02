"""A group of outliers that pull the fit so far that none of them stands out alone."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, fdtrc, stdtrit

from shortlist.arrays import Flags, Floats, Ints
from shortlist.design.design import Design
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.trimming import resistant_residuals
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import ColumnFitter, fit_glm

MOST_COLUMNS = 100
LEAST_SPARE = 8  # residual degrees of freedom
LARGEST_SHARE = 0.3  # of those, that a group may take
GAP = 1.3  # how many times as far out as any other row its nearest row lies
STRAGGLERS = 50  # in a large group, one row in this many may lie within that gap
EACH = 0.01  # the false discovery rate at which each of its rows must be an outlier
LEVEL = 0.05  # of a bound over all groups, which is so loose that false alarms are far rarer
HIDDEN = 0.6  # its rows' distances in the fit to all rows, as a share of those in the others' fit
WORTH_A_REFIT = 0.1  # a rough p-value
ROUNDS = 4


class Group(NamedTuple):
    places: Ints  # in the design
    distances: Floats  # from the other rows' fit, in standard deviations
    p_value: float  # allowing for every group that could have been picked
    share: float  # of the deviance


def hidden_group(residuals: Residuals) -> Group | None:
    """Binary rows have no outliers to speak of, and counted or clustered ones are not single."""
    fit, design = residuals.fit, residuals.fit.design
    suited = not (design.response.classes or design.sampling.is_complex or fit.firth)
    if not suited or design.observations > design.n:
        return None
    if fit.separation or fit.df_residual < LEAST_SPARE or not 0 < fit.rank <= MOST_COLUMNS:
        return None
    with np.errstate(all="ignore"):  # on the link's scale, where a group's pull is linear
        linked = fit.family.link.of_mean(fit.family.start(design.y, design.weights))
    working = np.nan_to_num(linked - fit.linear_predictor, posinf=0, neginf=0) * fit.root_weights
    spans = residuals.basis.any(axis=0)
    candidates = {}
    for own in resistant_residuals(residuals.basis[:, spans], working):
        places, p_value = _farthest(np.abs(own), fit, gap=1.0)
        if p_value < WORTH_A_REFIT:
            candidates[places.tobytes()] = places
    groups = [group for places in candidates.values() if (group := _settled(fit, places))]
    best = min(groups, key=lambda group: (group.p_value, -len(group.places)), default=None)
    return best if best and best.p_value < LEVEL else None


def _farthest(distances: Floats, fit: GlmFit, gap: float) -> tuple[Ints, float]:
    """The two or more farthest rows that stand apart most clearly, and a rough p-value."""
    order, df = np.argsort(-distances, kind="stable"), fit.df_residual
    squares, sizes = distances[order] ** 2, np.arange(2, int(LARGEST_SHARE * df) + 1)
    rest = np.cumsum(squares[::-1])[::-1][sizes]
    stray = sizes // STRAGGLERS
    apart = (squares[sizes - 1 - stray] > gap**2 * squares[sizes + stray]) & (rest > 0)
    least = -stdtrit(df - sizes, EACH * sizes / len(order) / 2)
    apart &= squares[sizes - 1] > least**2 * rest / (len(order) - sizes)
    sizes, rest = sizes[apart], rest[apart]
    if not len(sizes):
        return order[:0], 1.0
    held = np.cumsum(squares)[sizes - 1]
    # The tail of F, in a form that still ranks the groups where their p-values are all 0.
    share, half, others = rest / (rest + held), sizes / 2, (df - sizes) / 2
    logs = others * np.log(share) + (half - 1) * np.log1p(-share) - betaln(half, others)
    logs += _log_choices(len(order), sizes) - np.log(others)
    best = logs.argmin()
    stray = 2 * (sizes[best] // STRAGGLERS)
    near = np.arange(sizes[best] - stray, sizes[best] + stray + 1)
    size = near[(squares[near] / squares[near - 1]).argmin()]  # cut where the gap is widest
    return np.sort(order[:size]), float(np.exp(min(logs[best], 0)))


def _log_choices(rows: int, sizes: Ints | int) -> Floats:
    """Bonferroni's factor. Groups of k rows share 1 / (k (k − 1)) of the false-alarm rate."""
    return np.log(sizes * (sizes - 1.0) / (rows + 1)) - betaln(sizes + 1, rows - sizes + 1)


def _settled(fit: GlmFit, places: Ints) -> Group | None:
    """Refits without the rows, until they are the ones that stand apart from that fit."""
    design = fit.design
    for _ in range(ROUNDS):
        kept = np.ones(design.n, bool)
        kept[places] = False
        rest = fit_glm(design.held_out(design, np.flatnonzero(kept)))
        if rest.rank < fit.rank or rest.separation or rest.is_perfect or not rest.converged:
            return None
        seen = _Seen.by(rest, design)
        found = _farthest(seen.distances(kept), fit, GAP)[0]
        if np.array_equal(found, places):
            return _tested(fit, rest, seen, kept)
        if not len(places := found):
            break
    return None


class _Seen(NamedTuple):
    """All the rows, as a fit to some of them sees them."""

    residuals: Floats  # of the deviance, in standard deviations
    reach: Floats  # its rows' squares are leverages

    @classmethod
    def by(cls, fit: GlmFit, design: Design) -> "_Seen":
        family, eta = fit.family, design.x @ fit.solution + design.offset
        with np.errstate(all="ignore"):  # a far row may be predicted beyond the family's range
            means = family.link.mean(eta)
            squares = design.weights * family.unit_deviance(design.y, means) / _dispersion(fit)
            roots = np.abs(family.link.slope(eta)) * np.sqrt(
                design.weights / family.variance(means)
            )
            signed = np.sign(design.y - means) * np.sqrt(squares)
        signed, roots = (np.where(np.isfinite(own), own, 0.0) for own in (signed, roots))
        return cls(signed, design.x @ fit.root * roots[:, None])

    def distances(self, kept: Flags) -> Floats:
        leverage = np.einsum("ij,ij->i", self.reach, self.reach)
        variances = np.where(kept, np.maximum(1 - leverage, 0.01), 1 + leverage)
        return np.abs(self.residuals) / np.sqrt(variances)

    def common_shift(self, rows: Flags) -> float:
        """The squared t of one shift in these rows, which the fit has not seen."""
        reach, ones = self.reach[rows], np.ones(rows.sum())
        inner = np.eye(reach.shape[1]) + reach.T @ reach
        weights = ones - reach @ np.linalg.solve(inner, reach.T @ ones)
        return float((weights @ self.residuals[rows]) ** 2 / weights.sum())


def _dispersion(fit: GlmFit) -> float:
    """Overdispersion is a finding of its own, and no fault of single rows."""
    spread = max(fit.deviance / fit.df_residual, fit.pearson_dispersion)
    return max(spread, 1.0) if fit.family.discrete else spread


def _tested(fit: GlmFit, rest: GlmFit, seen: _Seen, kept: Flags) -> Group | None:
    """By two F tests: of a mean for each of the rows, and of one shift for them all."""
    design, distances = fit.design, seen.distances(kept)[~kept]
    plain = _Seen.by(fit, design).distances(np.ones_like(kept))[~kept]
    if np.median(plain / distances) > HIDDEN:  # a long tail, which is a matter of shape
        return None
    size, deviance, df = len(distances), fit.deviance, rest.df_residual
    if rest.family.theta != fit.family.theta:  # the group has passed itself off as clumping
        deviance = ColumnFitter(design, held=rest.family).fit().deviance
    fall = max(deviance - rest.deviance, 0.0)
    each = fall / _dispersion(rest)
    tail = 2 * min(fdtrc(size, df, each / size), fdtrc(1, df, min(seen.common_shift(~kept), each)))
    with np.errstate(divide="ignore"):
        p_value = np.exp(min(np.log(tail) + _log_choices(design.n, size), 0))
    return Group(np.flatnonzero(~kept), distances, float(p_value), fall / deviance)
