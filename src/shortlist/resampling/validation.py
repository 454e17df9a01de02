"""Several procedures on the same held-out rows, beside the null model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.uncertainty import critical_value, two_sided_p
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.roc import Scored, grouped_error, tied_when_equal
from shortlist.resampling.folds import sample_of
from shortlist.resampling.held_out import Fold, HeldOut, Rows, predict_held_out
from shortlist.resampling.individuals import by_individual, needs_individuals
from shortlist.resampling.loop import SPLITTING, generator
from shortlist.resampling.metrics import HIGHER_IS_BETTER, Measure, bounded, measures
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.resampling.refit import NullModel
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Scheme, Split


class Entrant(NamedTuple):
    name: str
    procedure: Procedure
    design: Design
    outcome: Outcome  # on all the rows


@dataclass(frozen=True, eq=False)
class Validation:
    entrants: Sequence[Entrant]
    held: Sequence[HeldOut]  # by entrant
    null: HeldOut
    target: Design  # whose rows are predicted: the entrants' own, or a test table's
    rows: Rows
    units: Ints  # by row of the target: the rows that are not independent share one
    method: str
    threshold: float

    @lazy
    def ran(self) -> list[int]:
        """The entrants that succeeded in any fold."""
        ran = [k for k, held in enumerate(self.held) if not np.isnan(held.predictions).all()]
        if not ran:
            cause = self.held[0].failures.most_common(1)[0][0]
            raise ShortlistError(
                f"Every fold failed. {cause} Try more folds, which train on more rows."
            )
        return ran

    @lazy
    def scored(self) -> Flags:
        """The predictions that every entrant made, so that all are judged on the same rows."""
        made = [~np.isnan(self.held[k].predictions) for k in self.ran]
        return np.logical_and.reduce(made)

    @property
    def splits_clusters(self) -> bool:
        clusters, first = self.target.clusters, self.rows.repeats == 0
        if clusters is None:
            return False
        pairs = np.column_stack([clusters.codes[self.rows.places], self.rows.folds])[first]
        return len(np.unique(pairs, axis=0)) > len(np.unique(pairs[:, 0]))

    @lazy
    def _measures(self) -> dict[int, dict[str, Measure]]:
        return {k: self._pooled(self.held[k].predictions) for k in self.ran}

    @lazy
    def _null_measures(self) -> dict[str, Measure]:
        null = self._pooled(self.null.predictions)
        if "auc" in null and not self.target.formula.offsets:
            # Pooling a constant that differs by fold would put it below a half.
            null["auc"] = Measure(0.5, 0 * null["auc"].influence)
        return null

    def _pooled(self, predictions: Floats) -> dict[str, Measure]:
        """Over all held-out rows of a repeat, and then the mean of the repeats."""
        repeats = np.unique(self.rows.repeats[self.scored])
        if not len(repeats):
            raise ShortlistError("There is no fold in which every procedure could be fitted.")
        parts = []
        for repeat in repeats:
            own = self.scored & (self.rows.repeats == repeat)
            response = self.target.response.take(self.rows.places[own])
            parts.append(measures(self.target.family, response, predictions[own], self.threshold))
        return {
            name: Measure(
                float(np.mean([part[name].estimate for part in parts])),
                np.concatenate([part[name].influence for part in parts]) / len(parts),
            )
            for name in parts[0]
        }

    @lazy
    def _groups(self) -> Ints:
        return self.units[self.rows.places[self.scored]]

    @lazy
    def _df(self) -> float:
        return len(np.unique(self._groups)) - 1.0

    def _with_interval(self, measure: Measure, level: float) -> dict[str, float]:
        with np.errstate(invalid="ignore", over="ignore"):
            error = grouped_error(measure.influence, self._groups)
            margin = float(critical_value(level, self._df)) * error
        bounds = {"conf_low": measure.estimate - margin, "conf_high": measure.estimate + margin}
        return {"estimate": measure.estimate, "std_error": error, **bounds}

    def table(self, level: float) -> pd.DataFrame:
        rows = []
        for k, found in self._measures.items():
            name, _, design, outcome = self.entrants[k]
            apparent = measures(
                design.family,
                design.response,
                outcome.predictor.predict(design.data),
                self.threshold,
            )
            for metric, measure in found.items():
                own = {
                    n: v if n == "std_error" else bounded(metric, v)
                    for n, v in self._with_interval(measure, level).items()
                }
                seen = apparent[metric].estimate if metric in apparent else np.nan
                rows.append(
                    {
                        "procedure": name,
                        "metric": metric,
                        **own,
                        "apparent": seen,
                        "null": self._null_measures[metric].estimate,
                    }
                )
        return pd.DataFrame(rows)

    def best(self, metric: str) -> int:
        sign = -1 if metric in HIGHER_IS_BETTER else 1
        return min(
            self.ran,
            key=lambda k: np.nan_to_num(sign * self._measures[k][metric].estimate, nan=np.inf),
        )

    def differences(self, reference: int | None, level: float) -> pd.DataFrame:
        """Each entrant less the reference, row by row. None stands for the null model."""
        base = self._null_measures if reference is None else self._measures[reference]
        against = "null model" if reference is None else self.entrants[reference].name
        rows = []
        for k in (k for k in self.ran if k != reference):
            for metric, own in self._measures[k].items():
                with np.errstate(invalid="ignore", divide="ignore"):
                    other = base[metric]
                    row = self._with_interval(
                        Measure(own.estimate - other.estimate, own.influence - other.influence),
                        level,
                    )
                    p = two_sided_p(np.divide(row["estimate"], row["std_error"]), self._df)
                names = {"procedure": self.entrants[k].name, "against": against, "metric": metric}
                rows.append({**names, **row, "p_value": float(p)})
        return pd.DataFrame(rows)

    def scores(self, entrant: int) -> Scored:
        """The out-of-fold chances. Each repeat gives a row its share of the row's weight."""
        places = self.rows.places[self.scored]
        weights = self.target.weights[places] / np.bincount(places)[places]
        y, chances = self.target.y[places], self.held[entrant].predictions[self.scored]
        independent = len(np.unique(self._groups)) == len(places)
        groups = None if independent else self._groups
        return Scored(weights * y, weights * (1 - y), tied_when_equal(chances), groups)


def on_folds(
    entrants: Sequence[Entrant], scheme: Scheme, seed: int, workers: Workers, threshold: float
) -> Validation:
    if needs_individuals(entrants[0].design, scheme):
        entrants = [each._replace(design=by_individual(each.design)) for each in entrants]
    design = entrants[0].design
    sample = scheme.as_split(sample_of(design))
    splits = scheme.splits(sample, generator(seed, SPLITTING))
    held = [predict_held_out(e.procedure, e.design, splits, seed, workers) for e in entrants]
    null = predict_held_out(NullModel(), design, splits, seed, workers)
    method = scheme.describe(sample)
    return Validation(
        entrants, held, null, design, Rows.of(splits), sample.units(), method, threshold
    )


def on_test_rows(
    entrants: Sequence[Entrant], tests: Sequence[Design], threshold: float
) -> Validation:
    """`tests` holds the test table as each entrant reads it."""
    target = tests[0]
    if any(not np.array_equal(test.rows, target.rows) for test in tests):
        raise ShortlistError(
            "The models can use different rows of the test table. Drop its incomplete rows first."
        )
    outcomes = [*(e.outcome for e in entrants), NullModel().run(entrants[0].design, generator(0))]
    *held, null = (
        HeldOut.of([Fold(outcome.predictor.predict(test.data))])
        for outcome, test in zip(outcomes, [*tests, target], strict=True)
    )
    rows, units = Rows.of([Split(np.arange(target.n))]), sample_of(target).units()
    method = f"an outside test table of {target.n:,} rows"
    return Validation(entrants, held, null, target, rows, units, method, threshold)
