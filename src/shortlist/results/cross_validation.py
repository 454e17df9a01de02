"""How well procedures predict rows that they have not seen."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.data.columns import Labels
from shortlist.design.naming import Labelling
from shortlist.errors import ShortlistError, confidence_level, counted, listing, suggestion
from shortlist.inference.confusion import cross_table, outcome_counts
from shortlist.resampling.procedure import Entrant
from shortlist.resampling.scoring import PREDICTED
from shortlist.resampling.validation import NULL, Validation
from shortlist.results import verdicts
from shortlist.results.result import Plots, Result
from shortlist.results.sample_size import SampleSize
from shortlist.results.wording import impossible_means, with_metric_titles
from shortlist.runtime.lazy import lazy
from shortlist.tables.cells import percent
from shortlist.tables.document import Document, Table

RATES = ("sensitivity", "specificity", "ppv", "npv")
SHOWN_SITES = 30
SITE_ROWS = 10  # on average
SITE_METRICS = ("calibration_slope", "observed_expected")  # after the leading one


class Method(NamedTuple):
    scheme: str  # as in "10-fold cross-validation"
    sentences: str
    where: str  # to open a sentence: "On unseen rows"


class CrossValidation(Result):
    """The result of `cross_validate`."""

    def __init__(
        self,
        validation: Validation,
        entrants: Sequence[Entrant],
        method: Method,
        sites: Labels | None,
        seed: int,
        level: float,
        notes: list[str],
    ) -> None:
        self.validation, self.entrants, self.method = validation, entrants, method
        self.sites, self.seed, self.level, self._notes = sites, seed, level, notes
        self._table = validation.table(level)

    @property
    def procedures(self) -> list[str]:
        """Their names."""
        return list(self.validation.ran)

    @property
    def notes(self) -> list[str]:
        notes, validation = list(self._notes), self.validation
        for entrant, (name, held, *_) in zip(self.entrants, validation.records, strict=True):
            if held.failures:
                failed, (cause, _) = held.failures.total(), held.failures.most_common(1)[0]
                notes.append(
                    f"The {name} failed in {failed} of {validation.rows.folds[-1] + 1} folds, "
                    f"whose rows are not scored. {cause}"
                )
            impossible, way_out = entrant.outcome.predictor.impossible(held.readings[PREDICTED])
            if count := int(impossible.sum()):
                notes.append(impossible_means(count, "held-out row", way_out))
            if held.separated:
                notes.append(
                    f"The {name} separates in {counted(held.separated, 'fold')}. Its predictions "
                    "there are kept short of certainty, so that one miss does not swamp the rest."
                )
        if absent := {
            level: None for each in validation.records for level in each.held.absent_levels
        }:
            notes.append(
                f"Some training folds lack the level {listing(absent)}. Held-out rows at a missing "
                "level are predicted as the average of the other levels."
            )
        return list(dict.fromkeys(notes))

    def tidy(self, level: float | None = None) -> pd.DataFrame:
        """Each metric over the held-out rows, beside its apparent value and the null model's.

        Amounts have mse, rmse, mae and r2, and unless Gaussian the deviance. Events have log_loss,
        brier, auc, calibration_intercept, calibration_slope, observed_expected and deviance; and at
        the threshold, accuracy, error_rate, sensitivity, specificity, false_positive_rate,
        false_negative_rate, ppv and npv.
        """
        table = self._table if level is None else self.validation.table(confidence_level(level))
        return self._named_if_several(table)

    def differences(self, against: str | None = None) -> pd.DataFrame:
        """Paired differences from one procedure, or from the "null model".

        The default is the best of several procedures, and for a single one the null model.
        """
        if against is None:
            against = self.validation.best() if len(self.procedures) > 1 else NULL
        reference = NULL if against == NULL else self.named(against)
        return self.validation.differences(self.procedures, reference, self.level)

    def predictions(self) -> pd.DataFrame:
        """Each held-out row's prediction. `row` is its place in the table, from 0."""
        validation, rows, outcomes = self.validation, self.validation.rows, self._outcomes
        observed = validation.target.y[rows.places]
        shared = {
            "row": validation.target.rows[rows.places],
            "repeat": rows.repeats + 1,
            "fold": rows.folds + 1,
            "observed": np.array(outcomes)[observed.astype(np.int64)] if outcomes else observed,
        }
        names = outcomes or ("estimate",)
        tables = []
        for name in self.procedures:
            columns = validation.predictions(name).reshape(len(observed), -1).T
            table = pd.DataFrame(
                {"procedure": name, **shared, **dict(zip(names, columns, strict=True))}
            )
            tables.append(table.sort_values(["repeat", "row"]))
        return self._named_if_several(pd.concat(tables, ignore_index=True))

    def confusion(self, procedure: str | None = None) -> pd.DataFrame:
        """Held-out rows by what was observed, and by what was predicted."""
        validation, name = self.validation, self.named(procedure)
        if outcomes := self._outcomes:
            places = validation.rows.places[validation.scored]
            chances = validation.predictions(name)[validation.scored]
            weights = validation.target.weights[places] / np.bincount(places)[places]
            counts = outcome_counts(validation.target.y[places], chances, weights)
        else:
            outcomes = validation.target.response.classes or ("no event", "event")
            cells = validation.scores(name).confusion(validation.scorer.threshold).sum(axis=1)
            counts = cells[::-1].reshape(2, 2)
        return cross_table(counts, outcomes)

    def by_site(self, procedure: str | None = None) -> pd.DataFrame:
        """Each metric within each value of `by`, which by default is the cluster."""
        if self.sites is None:
            raise ShortlistError(
                'There are no sites. Name their column: cross_validate(by="site").'
            )
        return self.validation.by_site(self.named(procedure), self.sites, self.level)

    def sample_size(self) -> pd.DataFrame:
        """The rows that Riley's criteria ask for, at the skill found here."""
        if self.needed is None:
            raise ShortlistError(
                "Riley's criteria are for a model with terms, of a mean or of an event's chance."
            )
        return self.needed.table.copy()

    @lazy
    def needed(self) -> SampleSize | None:
        return None if self._first.stored else SampleSize.of(self.validation, self._first.design)

    def named(self, procedure: str | None) -> str:
        """That procedure, or by default the first."""
        if procedure is not None and procedure not in self.procedures:
            raise ShortlistError(
                f'No procedure named "{procedure}". {suggestion(str(procedure), self.procedures)}'
            )
        return self.validation.first if procedure is None else procedure

    def summary(self) -> Document:
        blocks: list[str | Table] = [
            self.method.sentences,
            self.verdict(),
            self.metrics_table(),
            self.differences_table(),
            *self.site_tables(),
            *self.confusion_tables(),
        ]
        if self.needed:
            blocks.append(self.needed.sentence)
        formula = (self._first.stored.reading if self._first.stored else self._first.design).formula
        return Document(f"Validation of {formula.brief}", blocks, self.notes)

    def verdict(self) -> str:
        """How the first procedure does: against no terms, in calibration, and against rivals."""
        return self._verdict

    @lazy
    def _verdict(self) -> str:
        skill = partial(verdicts.skill, where=self.method.where)
        parts = (skill, verdicts.calibration_caution, verdicts.contest)
        return " ".join(filter(None, (part(self.validation, self.level) for part in parts)))

    def metrics_table(self, name: str = "metrics") -> Table:
        table, metrics = self.tidy(), self.validation.metrics
        shown = table
        if len(self.procedures) > 1:
            shown = pd.concat(table[table.metric == n] for n in metrics if metrics[n].headline)
            shown = shown[["metric", *shown.columns.drop(["metric", "std_error"])]]
        caption = (
            f"Estimate is pooled over the held-out rows, with a {percent(self.level)} interval. "
            "Apparent is from the rows that trained the model, and Null from a model with no terms."
        )
        if "sensitivity" in set(shown.metric):
            caption += (
                f" Rates are of calling the event from {self.validation.scorer.threshold:g} up."
            )
        titled = with_metric_titles(shown, metrics)
        return Table(name, "Performance on unseen rows", table, caption, shown_frame=titled)

    def differences_table(self) -> Table:
        first, main = self.validation.first, verdicts.error_metric(self.validation)
        table = self.validation.differences([*self.procedures, NULL], first, self.level)
        table = table.drop(columns="p_value")
        caption = (
            f"Each one's {main.title} less that of {verdicts.spoken(first)}, on the same rows. A "
            f"value above 0 is a gain for {verdicts.spoken(first)}, and is clear if its interval "
            "leaves 0 out."
        )
        shown = table[table.metric == main.name][["procedure", "estimate", "conf_low", "conf_high"]]
        title = f"Paired differences in {main.title}"
        return Table("differences", title, table, caption, shown_frame=shown)

    def rates_table(self) -> Table:
        """Of the first procedure."""
        validation, table = self.validation, self._table
        own = table[(table.procedure == validation.first) & table.metric.isin(RATES)]
        own = own[["metric", "estimate", "conf_low", "conf_high"]]
        title = f"Calling the event from a chance of {validation.scorer.threshold:g}"
        caption = f"For {verdicts.spoken(validation.first)}, on unseen rows."
        return Table(
            "rates", title, own, caption, shown_frame=with_metric_titles(own, validation.metrics)
        )

    def confusion_tables(self) -> list[Table]:
        if not self._outcomes:
            return []
        table, caption = self.confusion(), "Each column is a predicted outcome: the likeliest one."
        shown = table.set_axis(["observed", *(f'"{each}"' for each in self._outcomes)], axis=1)
        return [Table("confusion", "Confusion table", table, caption, shown_frame=shown)]

    @property
    def shows_sites(self) -> bool:
        """Where they are few, and large enough to be judged one by one."""
        sites = self.sites
        return sites is not None and len(sites.levels) <= min(SHOWN_SITES, len(sites) / SITE_ROWS)

    def site_tables(self) -> list[Table]:
        if not self.shows_sites:
            return []
        table, metrics = self.by_site(), self.validation.metrics
        names = [verdicts.leading_metric(self.validation).name, *SITE_METRICS]
        shown = pd.concat(table[table.metric == name] for name in names)
        shown = with_metric_titles(shown, metrics)
        caption = "A site's intervals allow only for which of its rows were tested."
        columns = ["metric", "site", "n", "estimate", "conf_low", "conf_high"]
        return [Table("sites", "Performance by site", table, caption, shown_frame=shown[columns])]

    @property
    def _first(self) -> Entrant:
        return next(each for each in self.entrants if each.name == self.validation.first)

    @property
    def _outcomes(self) -> tuple[str, ...] | None:
        return self._first.outcome.predictor.outcomes

    def _named_if_several(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.copy() if len(self.entrants) > 1 else table.drop(columns="procedure")

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import validation as figures
        from shortlist.results.figures.catalogue import suited

        validation, level = self.validation, self.level
        naming = validation.target.naming.with_labels(labels)
        plots: Plots = {
            "performance": partial(figures.performance_figure, validation, level),
            "observed": partial(figures.held_out_figure, validation, self._outcomes, naming),
            **figures.chance_plots(validation.all_scores, level, figures.UNSEEN),
        }
        if described(validation.target).relative:
            del plots["observed"]
        if self.sites is not None:
            metric = verdicts.leading_metric(validation)
            plots["sites"] = lambda: figures.sites_figure(self.by_site(), validation, metric, level)
        return suited(plots, validation.target, validation.scorer.options, self._outcomes)
