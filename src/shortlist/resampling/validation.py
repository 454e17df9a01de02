"""What several procedures say of the same held-out rows, beside the null model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.metrics import Measure, Metric
from shortlist.data.columns import Labels
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.performance import Estimate
from shortlist.inference.roc import Scored
from shortlist.resampling.held_out import HeldOut, Rows
from shortlist.resampling.scoring import PREDICTED, Readings, Scorer, taken
from shortlist.runtime.lazy import lazy

NULL = "null model"


class Record(NamedTuple):
    """How one procedure fared."""

    name: str
    held: HeldOut
    apparent: Mapping[str, float]  # by metric, on the rows that trained it
    training: Mapping[str, Floats]  # by metric, as `Estimate` has it


@dataclass(frozen=True, eq=False)
class Validation:
    records: Sequence[Record]
    null: Record
    scorer: Scorer
    target: Design  # whose rows are predicted: the procedures' own, or a test table's
    rows: Rows
    units: Ints  # by row of the target: the rows that are not independent share one
    shortfall: float = 0.0  # the part of the optimism that comes from training on fewer rows

    @lazy
    def ran(self) -> dict[str, Record]:
        """Those that succeeded in any fold."""
        ran = {record.name: record for record in self.records if record.held.made.any()}
        if not ran:
            causes = "".join(
                f" {cause}" for cause, _ in self.records[0].held.failures.most_common(1)
            )
            raise ShortlistError(
                f"Every fold failed.{causes} Try more folds, which train on more rows."
            )
        return ran

    @property
    def first(self) -> str:
        return next(iter(self.ran))

    @property
    def refits(self) -> bool:
        """Whether each fold made its own models. A test table judges the final ones."""
        return self.shortfall > 0

    @lazy
    def scored(self) -> Flags:
        """The predictions that every procedure made, so that all are judged on the same rows."""
        scored = np.logical_and.reduce([record.held.made for record in self.ran.values()])
        if not scored.any():
            raise ShortlistError("There is no fold in which every procedure could be fitted.")
        return scored

    @lazy
    def metrics(self) -> dict[str, Metric]:
        return self.scorer.metrics

    @property
    def main(self) -> Metric:
        return next(iter(self.metrics.values()))

    @lazy
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """By procedure and metric."""
        return {name: self._estimated(record) for name, record in self.ran.items()}

    @lazy
    def null_estimates(self) -> dict[str, Estimate]:
        found, formula = self._estimated(self.null), self.target.formula
        if formula.offsets or formula.strata or (formula.random and not self.scorer.new_groups):
            return found
        # One constant ranks nothing and has no slope, but pooling one for each fold would seem to.
        for name, metric in self.metrics.items():
            if metric.chance is not None:
                found[name] = Estimate(metric.chance, np.zeros(len(found[name].testing)))
        return found

    def _pooled(self, readings: Readings, among: Flags) -> dict[str, Measure]:
        """Over all held-out rows of a repeat, and then the mean of the repeats."""
        parts = []
        for repeat in np.flatnonzero(np.bincount(self.rows.repeats[among])):
            own = among & (self.rows.repeats == repeat)
            response = self.target.response.take(self.rows.places[own])
            parts.append(self.scorer.measures(response, taken(readings, own)))
        return {
            name: Measure(
                sum(part[name].estimate for part in parts) / len(parts),
                np.concatenate([part[name].influence for part in parts]) / len(parts),
                parts[0][name].count,
            )
            for name in parts[0]
        }

    def _estimated(self, record: Record) -> dict[str, Estimate]:
        units, found = self.units[self.rows.places[self.scored]], {}
        for name, measure in self._pooled(record.held.readings, self.scored).items():
            bias = self.shortfall * (measure.estimate - record.apparent.get(name, np.nan))
            found[name] = replace(
                Estimate.of(measure, units),
                training=record.training.get(name, np.zeros(0)),
                bias=bias if np.isfinite(bias) else 0.0,
            )
        return found

    def table(self, level: float) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "procedure": procedure,
                "metric": name,
                **estimate.row(level, self.metrics[name].range),
                "apparent": self.ran[procedure].apparent.get(name, np.nan),
                "null": self.null_estimates[name].value,
            }
            for procedure, found in self.estimates.items()
            for name, estimate in found.items()
        )

    def best(self) -> str:
        losses = {name: found[self.main.name].value for name, found in self.estimates.items()}
        return min(losses, key=lambda name: np.nan_to_num(losses[name], nan=np.inf))

    def difference(self, procedure: str, against: str, metric: str) -> Estimate:
        """Row by row. Either may be the null model."""
        own, base = (self.estimates.get(name, self.null_estimates) for name in (procedure, against))
        return own[metric] - base[metric]

    def differences(self, procedures: Iterable[str], against: str, level: float) -> pd.DataFrame:
        rows = []
        for procedure in (name for name in procedures if name != against):
            for metric in (name for name, each in self.metrics.items() if each.direction):
                paired = self.difference(procedure, against, metric)
                names = {"procedure": procedure, "against": against, "metric": metric}
                rows.append({**names, **paired.row(level), "p_value": paired.p_value})
        return pd.DataFrame(rows)

    def by_site(self, procedure: str, sites: Labels, level: float) -> pd.DataFrame:
        """`sites` runs over the target's rows."""
        codes, rows = sites.codes[self.rows.places], list[dict[str, object]]()
        for code in np.unique(codes[self.scored & (codes >= 0)]):
            among = self.scored & (codes == code)
            places = self.rows.places[among]
            units = self.units[places] if np.ptp(self.units[places]) else places
            site = {"site": sites.levels[code], "n": len(np.unique(places))}
            try:
                measures = self._pooled(self.ran[procedure].held.readings, among)
            except ShortlistError:  # as where no row of the site is followed to the horizon
                rows += ({**site, "metric": name} for name in self.metrics)
                continue
            for name, measure in measures.items():
                found = Estimate.of(measure, units).row(level, self.metrics[name].range)
                rows.append({**site, "metric": name, **found})
        return pd.DataFrame(rows)

    def predictions(self, procedure: str) -> Floats:
        return self.ran[procedure].held.readings[PREDICTED]

    def scores(self, procedure: str) -> Scored:
        return self._first_scores if procedure == self.first else self._scores(procedure)

    @lazy
    def _first_scores(self) -> Scored:
        return self._scores(self.first)

    def _scores(self, procedure: str) -> Scored:
        """The out-of-fold chances. Each repeat gives a row its share of the row's weight."""
        order = np.flatnonzero(self.scored)[
            np.argsort(self.rows.places[self.scored], kind="stable")
        ]
        places = self.rows.places[order]
        response, times = self.target.response.take(places), np.bincount(places)[places]
        found = self.scorer.scored(response, self.predictions(procedure)[order])
        return Scored(found.events / times, found.others / times, found.score, self.units[places])

    def all_scores(self) -> dict[str, Scored]:
        return {name: self.scores(name) for name in self.ran}
