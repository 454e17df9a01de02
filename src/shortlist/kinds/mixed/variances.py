"""The random effects' standard deviations with their intervals, and each group's own effects."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value
from shortlist.kinds.mixed.fit import MixedFit, Surface
from shortlist.kinds.mixed.numerics.descent import ROUGH, curvature, descend, positive_inverse
from shortlist.kinds.mixed.numerics.effects import SMALL
from shortlist.runtime.progress import progress

RESIDUAL = "Residual"
PRECISE = 0.03  # a standard deviation known this well has a straight profile, on the log scale
STEPS, CLOSE, LARGEST = 30, 1e-4, 1e4


def variance_table(fit: MixedFit, level: float | None, restricted: bool) -> pd.DataFrame:
    """Without a `level` it has no intervals."""
    random, block = fit.random, fit.structure.block
    covariance = random.covariance(fit.triangle)
    sds = np.sqrt(np.diagonal(covariance))
    if fit.separation and fit.separation.rows.all():  # no row is left to tell of them
        sds = sds * np.nan
    sds = np.where(np.isin(np.arange(len(sds)), list(fit.absorbed)), np.nan, sds)
    table = pd.DataFrame({"group": random.groups, "term": random.names, "sd": sds})
    if fit.working.own_scale:
        table.loc[len(table)] = [RESIDUAL, "", fit.sd]
    if level is not None:
        with progress("Profiling variances", len(table)) as advance:
            ends = []
            for entry in range(len(table)):
                ends.append(_interval(fit, entry, level, restricted))
                advance(1)
        low, high = np.transpose(ends)
        table = table.assign(
            conf_low=np.minimum(low, table.sd), conf_high=np.maximum(high, table.sd)
        )
    with np.errstate(invalid="ignore"):
        correlations = np.clip(covariance / np.outer(sds, sds), -1, 1)
    first, entries = np.searchsorted(block, block), np.arange(len(block))
    for place in range(max(np.bincount(block).max() - 1, 1)):
        other = first + place
        values = np.where(
            other < entries, correlations[entries, np.minimum(other, entries)], np.nan
        )
        table["correlation" + f"_{place + 1}" * bool(place)] = pd.Series(values)
    return table


def _interval(fit: MixedFit, entry: int, level: float, restricted: bool) -> Floats:
    """By profile likelihood. The entries are turned, so that this one's sd is a cell of Λ."""
    structure, turn = fit.structure, np.eye(len(fit.structure.z))
    if entry == len(turn):
        surface = fit.surface(turn, restricted)
        return _profile(surface, len(surface.point) - 1, len(fit.theta), level) * surface.unit
    along = fit.random.transform[:, entry]
    own = np.flatnonzero(structure.block == structure.block[entry])
    if not along.any() or entry in fit.absorbed:
        return np.full(2, np.nan)
    turn[np.ix_(own, own)] = np.linalg.qr(along[own, None], mode="complete")[0].T
    surface, cell = fit.surface(turn, restricted), (structure.free == own[0]).all(axis=1).argmax()
    return (
        _profile(surface, int(cell), len(fit.theta), level) * surface.unit * np.linalg.norm(along)
    )


def _profile(surface: Surface, place: int, variances: int, level: float) -> Floats:
    function, cutoff = surface.function, float(critical_value(level))
    hessian = curvature(function, surface.point, central=False)
    best = descend(function, surface.point, hessian, ROUGH)
    estimate = abs(best.point[place])
    error = np.sqrt(positive_inverse(hessian, best.point, 1e-6)[place, place])
    if error < PRECISE * estimate:
        return estimate * np.exp(np.array([-cutoff, cutoff]) * error / estimate)
    others, whole = np.arange(len(hessian)) != place, np.zeros(len(hessian))
    sign = np.copysign(1.0, best.point[place])

    def distance(sd: float, point: Floats) -> tuple[float, float]:
        """The root of twice the fall in log-likelihood, and its slope. It moves the point."""

        def held(rest: Floats, gradient: Floats) -> float:
            point[others], point[place] = rest, sign * sd
            value = function(point, whole)
            gradient[:] = whole[others]
            return value

        point[:variances][np.abs(point[:variances]) < SMALL / 10] = SMALL  # 0 is always stationary
        value = descend(held, point[others], hessian[np.ix_(others, others)], ROUGH).value
        root = np.sqrt(2 * max(value - best.value, 1e-12))
        return root, sign * whole[place] / root

    def end(side: int) -> float:
        point, inner, outer = best.point.copy(), estimate, np.inf if side > 0 else 0.0
        near_zero = side < 0 and place < variances and estimate < 4 * cutoff * error
        if near_zero and distance(0.0, point.copy())[0] <= cutoff:
            return 0.0
        sd = max(estimate + side * min(cutoff * error, 1 + estimate), estimate / 2)
        for _ in range(STEPS):
            root, slope = distance(sd, point)
            if abs(root - cutoff) < CLOSE or sd > LARGEST * (1 + estimate):
                break
            inner, outer = (sd, outer) if root < cutoff else (inner, sd)
            sd += (cutoff - root) / slope if slope * side > 0 else np.nan
            if not min(inner, outer) < sd < min(max(inner, outer), 10 * max(inner, estimate)):
                sd = (inner + outer) / 2 if outer < np.inf else 10 * inner
        return sd if sd <= LARGEST * (1 + estimate) else np.inf

    return np.array([end(-1), end(1)])


def effects_table(fit: MixedFit) -> pd.DataFrame:
    """Each group's modes, with their conditional standard deviations."""
    random, parts = fit.random, []
    root, names = random.transform.T @ fit.triangle, np.array(random.names)
    for place, grouping in enumerate(random.groupings):
        entries, places = random.grouping == place, random.places_of(place)
        own = root[np.ix_(entries, entries)]
        inverse = fit.working.inverse(places[:, None], places[None])
        variances = np.einsum("ia,abl,ib->il", own, inverse, own)
        columns = {
            "group": grouping.label,
            "level": np.tile(np.array(grouping.levels, object), len(own)),
            "term": np.repeat(names[entries], len(grouping.levels)),
            "estimate": (own @ fit.modes[places]).ravel() + 0.0,
            "std_error": np.sqrt(np.maximum(variances, 0)).ravel(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
