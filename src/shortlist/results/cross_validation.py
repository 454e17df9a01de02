"""How well procedures predict rows that they have not seen."""

import numpy as np
import pandas as pd

from shortlist.errors import ShortlistError, confidence_level, counted, listing, suggestion
from shortlist.resampling.validation import Validation
from shortlist.results.result import Result
from shortlist.results.wording import (
    METRIC_TITLES,
    capitalised,
    impossible_means,
    percent,
    rows_used,
    with_metric_titles,
)
from shortlist.tables.cells import format_value
from shortlist.tables.document import Document, Table

HEADLINE = ("rmse", "r2", "log_loss", "auc", "brier", "deviance")


class CrossValidation(Result):
    """The result of `cross_validate`."""

    def __init__(self, validation: Validation, seed: int, level: float, notes: list[str]) -> None:
        self.validation, self.seed, self.level, self._notes = validation, seed, level, notes
        self._table = validation.table(level)

    @property
    def procedures(self) -> list[str]:
        return [self.validation.entrants[k].name for k in self.validation.ran]

    @property
    def main_metric(self) -> str:
        """The one that procedures are ranked by: MSE, log loss or deviance."""
        return str(self._table.metric[0])

    @property
    def notes(self) -> list[str]:
        notes, validation = list(self._notes), self.validation
        for entrant, held in zip(validation.entrants, validation.held, strict=True):
            if held.failures:
                failed, (cause, _) = held.failures.total(), held.failures.most_common(1)[0]
                folds = validation.rows.folds[-1] + 1
                notes.append(
                    f"The {entrant.name} failed in {failed} of {folds} folds, whose rows are not "
                    f"scored. {cause}"
                )
            impossible, way_out = entrant.outcome.predictor.impossible(held.predictions)
            if impossible.any():
                notes.append(impossible_means(int(impossible.sum()), "held-out row", way_out))
            if held.separated:
                notes.append(
                    f"The {entrant.name} separates in {counted(held.separated, 'fold')}. It then "
                    "predicts with certainty, and each miss weighs heavily in log loss "
                    "and deviance."
                )
        if validation.splits_clusters:
            notes.append(
                f"These folds split clusters of {validation.target.origin.cluster}, so "
                "they measure "
                "prediction within known clusters. For new ones, give a count of folds."
            )
        if absent := {level: None for held in validation.held for level in held.absent_levels}:
            notes.append(
                f"Some training folds lack the level {listing(absent)}. Held-out rows at a missing "
                "level are predicted as the average of the other levels."
            )
        return list(dict.fromkeys(notes))

    def tidy(self, level: float | None = None) -> pd.DataFrame:
        """Each metric over the held-out rows, beside its apparent value and the null model's."""
        table = self._table if level is None else self.validation.table(confidence_level(level))
        return (
            table.copy() if len(self.validation.entrants) > 1 else table.drop(columns="procedure")
        )

    def differences(self, against: str | None = None) -> pd.DataFrame:
        """Paired differences from one procedure, or from the "null model".

        The default is the best of several procedures, and for a single one the null model.
        """
        reference = None
        if against is None and len(self.procedures) > 1:
            reference = self.validation.best(self.main_metric)
        elif against not in (None, "null model"):
            reference = self.place(against)
        return self.validation.differences(reference, self.level)

    def predictions(self) -> pd.DataFrame:
        """Each held-out row's prediction. `row` is its place in the table, from 0."""
        validation, rows = self.validation, self.validation.rows
        shared = {
            "row": validation.target.rows[rows.places],
            "repeat": rows.repeats + 1,
            "fold": rows.folds + 1,
            "observed": validation.target.y[rows.places],
        }
        tables = [
            pd.DataFrame(
                {
                    "procedure": validation.entrants[k].name,
                    **shared,
                    "estimate": validation.held[k].predictions,
                }
            ).sort_values(["repeat", "row"])
            for k in validation.ran
        ]
        table = pd.concat(tables, ignore_index=True)
        return table if len(validation.entrants) > 1 else table.drop(columns="procedure")

    def place(self, procedure: str | None) -> int:
        """Of a procedure among the entrants; by default, the first."""
        if procedure is not None and procedure not in self.procedures:
            raise ShortlistError(
                f'No procedure named "{procedure}". {suggestion(str(procedure), self.procedures)}'
            )
        return self.validation.ran[0 if procedure is None else self.procedures.index(procedure)]

    def summary(self) -> Document:
        several, design = len(self.procedures) > 1, self.validation.entrants[0].design
        table = self.tidy()
        caption = (
            f"Estimate is pooled over the held-out rows, with a {percent(self.level)} "
            "interval. Apparent "
            "is from the rows that trained the model, and Null from a model with no terms."
        )
        shown = table[table.metric.isin(HEADLINE)] if several else table
        blocks: list[str | Table] = [
            f"{self.method_sentence()} {self.skill_sentence()}",
            Table(
                "metrics",
                "Performance on unseen rows",
                table,
                caption,
                shown_frame=with_metric_titles(shown),
            ),
        ]
        if several:
            paired = self.differences()
            main = with_metric_titles(paired[paired.metric == self.main_metric])
            caption = "Each procedure less the best one, on the same rows."
            blocks += [
                self.contest_sentence(),
                Table("differences", "Paired differences", paired, caption, shown_frame=main),
            ]
        return Document(f"Validation of {design.formula.brief}", blocks, self.notes)

    def method_sentence(self) -> str:
        validation = self.validation
        entrant = validation.entrants[0]
        if validation.target is not entrant.design:
            return f"Trained on {rows_used(entrant.design)}, and validated on {validation.method}."
        selects = any(entrant.procedure.selects for entrant in validation.entrants)
        redone = "the whole selection was redone" if selects else "the model was refitted"
        return (
            f"Validated by {validation.method} on {rows_used(entrant.design)}; {redone} each time."
        )

    def skill_sentence(self) -> str:
        """What the first procedure achieves, and whether it beats the null model."""
        name = self.procedures[0]
        own = self._table[self._table.procedure == name].set_index("metric")
        metric = "auc" if "auc" in own.index else "rmse"
        estimate, apparent, null = (
            format_value(own[c][metric]) for c in ("estimate", "apparent", "null")
        )
        gains = self.validation.differences(None, self.level).set_index(["procedure", "metric"])
        gain = gains.loc[(name, self.main_metric)]
        how = "clearly" if gain.conf_high < 0 else "not clearly" if gain.estimate < 0 else "no"
        verdict = f"Its {METRIC_TITLES[self.main_metric]} is {how} better than the null model's."
        return (
            f"On unseen rows, {name} has an {METRIC_TITLES[metric]} of {estimate}, against "
            "an apparent "
            f"{apparent} and the null model's {null}. {verdict}"
        )

    def contest_sentence(self) -> str:
        metric, paired = self.main_metric, self.differences()
        paired = paired[paired.metric == metric]
        worse = paired.procedure[paired.conf_low > 0]
        lead = f"{capitalised(paired.against.iloc[0])} has the least {METRIC_TITLES[metric]}"
        if worse.empty or not np.isfinite(paired.estimate).any():
            return f"{lead}, but no procedure is clearly worse."
        return f"{lead}, and is clearly better than {listing(worse)}."
