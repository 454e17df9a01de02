"""Tests of random effects. A variance of 0 lies on the edge of its range, which halves the χ²."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from shortlist.core.uncertainty import Test
from shortlist.design.formula import INTERCEPT, Formula
from shortlist.design.structure import Block
from shortlist.kinds.mixed.fit import MixedFit

NO_GAIN = 1e-6


def boundary_test(df: int, rise: float) -> Test:
    """Against an even mixture of χ² on df and on one fewer. With several variances it errs high."""
    rise = rise if rise > NO_GAIN else 0.0
    fewer = chdtrc(df - 1, rise) if df > 1 else float(rise == 0)
    return Test(df, rise, (chdtrc(df, rise) + fewer) / 2, "likelihood ratio, on a boundary")


def random_tests(fit: MixedFit, c_hat: float) -> pd.DataFrame:
    """Of each slope, and of each intercept that has no slope in its block."""
    terms, block, rows = np.array(fit.random.terms), fit.structure.block, []
    for place, term in dict.fromkeys(zip(block.tolist(), terms.tolist(), strict=True)):
        dropped = (block == place) & (terms == term)
        width, lost = int((block == place).sum()), int(dropped.sum())
        if term != INTERCEPT or width == 1:
            df = lost * (2 * width - lost + 1) // 2
            test = boundary_test(df, 2 * (fit.loglik - fit.loglik_with(~dropped)) / c_hat)
            rows.append((fit.random.groups[dropped.argmax()], term, *test[:3]))
    return pd.DataFrame(rows, columns=["group", "term", "df", "statistic", "p_value"])


def holds(large: Formula, small: Formula) -> bool:
    """Whether the smaller random part is a special case of the larger."""
    return all(any(_holds(wide, own) for wide in large.random) for own in small.random)


def _holds(large: Block, small: Block) -> bool:
    return large.group.key == small.group.key and small.effects <= large.effects
