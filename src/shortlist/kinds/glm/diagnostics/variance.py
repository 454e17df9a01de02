"""Whether the residuals' spread changes with the fitted values or with a predictor."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.diagnosis import ALARM, Check, Finding
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.scale import better_scale
from shortlist.kinds.glm.fit import GlmFit

NAME = "unequal variance"
MATTERS = 1.5  # the ratio of standard deviations
FEWEST_ROWS = 6  # in a group; in fewer, residuals mirror each other
POWER = 2 / 3  # of a residual's size, which makes it nearly normal


class Grouping(NamedTuple):
    name: str
    codes: Ints
    labels: tuple[str, ...]


class Contrast(NamedTuple):
    p_value: float
    ratio: float
    words: str


def unequal_variance(residuals: Residuals, rows: Flags) -> Check | None:
    fit, sizes = residuals.fit, np.abs(residuals.normal[rows]) ** POWER
    effect = residuals.design_effect(sizes, rows)
    df = fit.df_residual if fit.design.clusters is None else len(fit.design.clusters.levels) - 1
    tried = (_levene(sizes, rows, grouping, effect, df) for grouping in _groupings(fit))
    tests = [test for test in tried if test]
    if not tests:
        return None
    # The first grouping, by fitted values, is the likeliest and has half the false-alarm rate.
    tries = [2.0] + [2.0 * (len(tests) - 1)] * (len(tests) - 1)
    tests = [t._replace(p_value=min(t.p_value * k, 1)) for t, k in zip(tests, tries, strict=True)]
    clear = [test for test in tests if test.p_value < ALARM and test.ratio > MATTERS]
    worst, findings = min(clear or tests), []
    if clear:
        message = f"The residuals are {worst.ratio:.1f} times as spread out {worst.words}."
        if scale := better_scale(residuals):
            findings.append(
                Finding(NAME, message, f"Model {scale[0]}, which fits better.", scale[1])
            )
        else:
            advice = (
                "Report robust intervals, which are the default where the variance is clearly "
                "unequal. If you know each row's precision, give it as weights."
            )
            findings.append(Finding(NAME, message, advice))
    return Check(NAME, "ratio of spreads", worst.ratio, worst.p_value, findings)


def _groupings(fit: GlmFit) -> Iterator[Grouping]:
    design, layout = fit.design, fit.design.encoding.layout
    yield _thirds("the fitted value", fit.fitted)
    for place, term in enumerate(design.formula.terms):
        if len(term.variables) > 1 or design.formula.parents[place]:
            continue
        block = design.x[:, design.owner == place]
        if term.label in layout.levels:
            levels = layout.levels[term.label]
            codes = block @ np.arange(len(levels) - block.shape[1], len(levels))
            yield Grouping(term.label, codes.astype(int), tuple(f'"{level}"' for level in levels))
        elif term.label not in layout.widths:
            yield _thirds(term.label, block[:, 0])


def _thirds(name: str, values: Floats) -> Grouping:
    low, high = np.quantile(values, [1 / 3, 2 / 3])
    tie = 1e-9 * np.ptp(values)  # equal fitted values differ by rounding
    top = values >= high - tie if high > low + tie else values > high + tie
    bottom = values <= low + tie if high > low + tie else values < low - tie
    return Grouping(name, 1 + top - bottom.astype(int), ("low", "in the middle", "high"))


def _levene(
    sizes: Floats, rows: Flags, grouping: Grouping, design_effect: float, most_df: float
) -> Contrast | None:
    codes = grouping.codes[rows]
    counts = np.bincount(codes)
    used = np.flatnonzero(counts >= FEWEST_ROWS)
    if len(used) < 2:
        return None
    counts = counts[used]
    means = np.bincount(codes, sizes)[used] / counts
    within = np.bincount(codes, sizes**2)[used].sum() - counts @ means**2
    between = counts @ (means - counts @ means / counts.sum()) ** 2
    if not within > 1e-10 * len(sizes):
        return None
    df, df_error = len(used) - 1, counts.sum() - len(used)
    ratio = between / df / (within / df_error) / design_effect
    wide, narrow = (grouping.labels[used[place]] for place in (means.argmax(), means.argmin()))
    return Contrast(
        float(fdtrc(df, min(df_error, most_df), ratio)),
        float(means.max() / max(means.min(), 1e-4)) ** (1 / POWER),
        f"where {grouping.name} is {wide} as where it is {narrow}",
    )
