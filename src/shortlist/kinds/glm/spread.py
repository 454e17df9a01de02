"""How the spread of a measurement changes from row to row, where it clearly does."""

from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.uncertainty import two_sided_p
from shortlist.inference.sandwich import FULL_LEVERAGE
from shortlist.kinds.glm.fit import GlmFit

CLEAR_P = 0.02  # for all the features tried together
MATTERS = 1.5  # the ratio of the largest standard deviation to the least
MOST_FEATURES = 4
FEWEST_ROWS, MOST_ROWS = 12, 20_000
ROWS_PER_FEATURE = 15
POWER = 1 / 3  # of a squared residual, which makes it nearly normal
STEPS = 25
FITTED, WEIGHT = -1, -2  # in place of a column: the linear predictor, and the log of the precision


@dataclass(frozen=True, eq=False)
class Spread:
    """The log of the variance is linear in a few features. It holds no rows."""

    sources: Ints  # by feature: its column of the design, FITTED or WEIGHT
    centres: Floats
    folded: Flags  # whether it is the distance from the centre, either way
    ends: Floats  # 2 by features: the least and the most seen, past which the spread stays put
    coefficients: Floats  # the intercept first
    root: Floats  # of their covariance, in units of a χ²'s: 1 over its degrees of freedom

    def at(self, x: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """Each row's dispersion, and the degrees of freedom behind it, at a weight of 1."""
        columns = np.column_stack([x, np.zeros(len(x)), eta])
        features = _features(columns, self.sources, self.centres, self.folded)
        features = np.where(self.sources == WEIGHT, features, features.clip(*self.ends))
        z = np.column_stack([np.ones(len(x)), features])
        return np.exp(z @ self.coefficients), 1 / ((z @ self.root) ** 2).sum(axis=1)


def changing_spread(fit: GlmFit) -> Spread | None:
    design = fit.design
    if fit.family.discrete or fit.df_residual < FEWEST_ROWS or fit.is_perfect:
        return None
    rows = np.arange(design.n)
    if design.n > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(design.n, MOST_ROWS, replace=False))
    x = design.x[rows]
    spare = 1 - (((x @ fit.root) * fit.root_weights[rows, None]) ** 2).sum(axis=1)
    free = spare > FULL_LEVERAGE
    rows, x, eta = rows[free], x[free], fit.linear_predictor[rows[free]]
    squares = fit.pearson_residuals[rows] ** 2 / spare[free]
    if design.sampling.factor is not None:  # a survey's weights say nothing of the spread
        squares /= design.sampling.factor[rows]

    sources = np.tile(np.r_[FITTED, np.flatnonzero(design.owner >= 0)], 2)
    folded = np.arange(len(sources)) >= len(sources) // 2
    columns = np.column_stack([x, np.log(design.sampling.prior[rows]), eta])
    if np.ptp(columns[:, WEIGHT]):  # weights may be no precisions, as a survey's are not
        sources, folded = np.append(sources, WEIGHT), np.append(folded, False)
    centres = columns.mean(axis=0)[sources]
    features = _features(columns, sources, centres, folded)
    df = len(rows) * fit.df_residual / design.n
    if not len(chosen := _clear_features(features, squares**POWER, folded, df)):
        return None
    z = np.column_stack([np.ones(len(rows)), features[:, chosen]])
    inverse = np.linalg.inv(np.linalg.qr(z, mode="r"))
    coefficients = _log_linear_fit(z, inverse, squares)
    if np.ptp(z @ coefficients) < 2 * np.log(MATTERS):
        return None
    ends, root = np.array([z.min(axis=0), z.max(axis=0)])[:, 1:], inverse * (len(rows) / df) ** 0.5
    return Spread(sources[chosen], centres[chosen], folded[chosen], ends, coefficients, root)


def _features(columns: Floats, sources: Ints, centres: Floats, folded: Flags) -> Floats:
    features = columns[:, sources] - centres
    return np.where(folded, np.abs(features), features)


def _clear_features(features: Floats, sizes: Floats, folded: Flags, df: float) -> Ints:
    """One at a time, while the best of the rest predicts the residuals' sizes beyond chance."""
    left, sizes = features - features.mean(axis=0), sizes - sizes.mean()
    floor = 1e-12 * (features**2).sum(axis=0)
    # The fitted value is the likeliest cause, and a plain feature likelier than a folded one.
    shares = np.where(folded, 1.0, 3.0)
    shares[0] = shares.sum() / 3
    chosen: list[int] = []
    while len(chosen) < np.clip(df // ROWS_PER_FEATURE, 1, MOST_FEATURES):
        lengths = (left**2).sum(axis=0)
        explained = (sizes @ left) ** 2 / np.where(lengths > floor, lengths, np.inf)
        spare = df - len(chosen) - 2
        t = np.sqrt(spare * explained / np.maximum(sizes @ sizes - explained, 1e-300))
        p_values = two_sided_p(t, spare) * shares.sum() / shares
        if not p_values.min() < CLEAR_P:
            break
        chosen.append(best := int(np.where(p_values < CLEAR_P, t, 0).argmax()))
        unit = left[:, best] / np.sqrt(lengths[best])
        left, sizes = left - np.outer(unit, unit @ left), sizes - unit * (unit @ sizes)
    return np.array(chosen, np.int64)


def _log_linear_fit(z: Floats, inverse: Floats, squares: Floats) -> Floats:
    """A gamma regression by scoring, whose information does not change."""
    squares = squares + 1e-4 * squares.mean()  # a group without variation would go to −∞
    coefficients = np.r_[np.log(squares.mean()), np.zeros(z.shape[1] - 1)]
    for _ in range(STEPS):
        step = inverse @ (inverse.T @ (z.T @ (squares * np.exp(-z @ coefficients) - 1)))
        coefficients += step / max(np.abs(z @ step).max(), 1.0)
    return coefficients
