"""Whether each hazard ratio stays the same over time: Grambsch and Therneau's test."""

from typing import cast

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.kinds.cox.fit import PartialFit
from shortlist.kinds.cox.life_table import LifeTable
from shortlist.kinds.cox.predicting import times_of
from shortlist.kinds.cox.risk_sets import Hazards
from shortlist.kinds.cox.score_tests import AddedColumns

OVERALL = "(all terms)"


def event_clock(fit: PartialFit) -> Floats:
    """By step: the share who have had the event before it. Late times then cannot dominate."""
    times, point = times_of(fit.design), cast(Hazards, fit.point)
    table = LifeTable.of(times.start, times.stop, times.had, np.ones(len(times.y)))
    return 1 - table.at(table.survival, times.stop[point.sets.step_rows], 1.0, just_before=True)


def proportional_hazards(fit: PartialFit) -> pd.DataFrame:
    """A score test of each term times the clock, and then of all together."""
    point, clock, owner = cast(Hazards, fit.point), event_clock(fit), fit.parameters.owner
    clock, x = clock - clock.mean(), point.sets.centred(fit.x) * ~fit.redundant
    own, crossed = point.information(x, clock**2), point.information(x, clock)
    added = AddedColumns(fit, point.scores(x, clock), own, crossed)
    names = [*fit.design.terms, OVERALL] if len(owner) else []
    chosen = [(owner == place) | (name == OVERALL) for place, name in enumerate(names)]
    tests = [(name, *added.test(columns)[:3]) for name, columns in zip(names, chosen, strict=True)]
    return pd.DataFrame(tests, columns=["term", "df", "statistic", "p_value"])


def effects_over_time(fit: PartialFit) -> tuple[Floats, Floats]:
    """Each event's time, and what it suggests that the coefficients are then."""
    point = cast(Hazards, fit.point)
    scaled = point.schoenfeld(fit.x) @ fit.root @ fit.root.T * point.sets.step_weights.sum()
    return point.sets.stop[point.sets.step_rows], fit.coefficients + scaled
