"""How a procedure's answers vary from one bootstrap draw to another."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.kind import parameters_of
from shortlist.design.naming import Labelling
from shortlist.errors import choice, counted, listing
from shortlist.inference.remarks import design_notes
from shortlist.options import PredictOptions
from shortlist.resampling.bootstrap import draw_and_redo, jackknife
from shortlist.resampling.contest import scorers_of
from shortlist.resampling.folds import grouping_of, groups_of
from shortlist.resampling.individuals import as_resampled
from shortlist.resampling.intervals import INTERVALS, bca_interval, expanded, percentile_interval
from shortlist.resampling.procedure import Entrant
from shortlist.results.result import Plots, Result
from shortlist.results.wording import rows_used, with_metric_titles
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.tables.cells import format_value, percent
from shortlist.tables.document import Document, Table

SHOWN_MODELS = 10
SHOWN_TERMS = 60
FEW_CLUSTERS = 30


class Bootstrap(Result):
    """The result of `bootstrap`. `failed` counts the draws that could not be fitted."""

    def __init__(
        self,
        entrant: Entrant,
        replicates: int,
        seed: int,
        level: float,
        workers: Workers,
        options: PredictOptions,
        scored: bool,
    ) -> None:
        """With `scored` each draw is scored as it is made, and otherwise when that is asked for."""
        self.design, self.procedure = as_resampled(entrant.design), entrant.procedure
        self.original, self.replicates = entrant.outcome, replicates
        self.seed, self.level, self._workers = seed, level, Workers(workers.count)
        self.scorer = replace(scorers_of([entrant], options)[0], new_groups=True)
        scorer = self.scorer if scored else None
        self._draws = draw_and_redo(self.procedure, self.design, replicates, seed, workers, scorer)
        self.failed = self._draws.failures.total()

    @lazy
    def _estimates(self) -> Floats:
        return self._draws.estimates(self.original)

    @property
    def notes(self) -> list[str]:
        notes, names = design_notes(self.design), self._names
        for cause, count in self._draws.failures.most_common(3):
            notes.append(f"{count:,} of {self.replicates:,} draws failed and are left out. {cause}")
        for faulty, what in (
            (
                np.isnan(self._estimates),
                "Left out for one coefficient are draws that cannot estimate it, as when a level "
                "is not drawn",
            ),
            (
                np.isinf(self._estimates),
                "Draws that separate count as infinite in an interval, and not at all in the error",
            ),
        ):
            counts = faulty.sum(axis=0) * ~np.isnan(self.original.estimates)
            if counts.any():
                parts = (f"{n} ({c:,})" for n, c in zip(names, counts, strict=True) if c)
                notes.append(f"{what}: {listing(parts)}.")
        if self._few_clusters:
            notes.append(
                f"With only {self._few_clusters} clusters, the intervals take further percentiles, "
                "to reach as far as Student's t."
            )
        return notes + self.procedure.caveats(self.design)

    @property
    def _few_clusters(self) -> int:
        """Their number, or 0 if they are many or there are none."""
        clusters = groups_of(self.design)
        count = 0 if clusters is None else len(clusters.levels)
        return count if 1 < count < FEW_CLUSTERS else 0

    def tidy(self, level: float | None = None, interval: str = "percentile") -> pd.DataFrame:
        """The original estimates, with the draws' spread and a "percentile" or "bca" interval.

        A draw that cannot estimate a coefficient, as where a level is absent, is counted in its
        `left_out`. One that separates counts as infinite, and a term that a search omits as zero.
        """
        level = self._level(level)
        if self._few_clusters:
            level = expanded(level, self._few_clusters)
        bca, rows = choice("interval", interval, INTERVALS) == "bca", []
        for column, estimate in enumerate(self.original.estimates):
            draws = self._estimates[:, column]
            draws, finite = draws[~np.isnan(draws)], _finite(draws)
            if bca:
                bounds = bca_interval(draws, estimate, _finite(self._jackknifed[:, column]), level)
            else:
                bounds = percentile_interval(draws, level)
            spread = finite.std(ddof=1) if len(finite) > 1 else np.nan
            rows.append((estimate, spread, *bounds, self.replicates - len(draws)))
        table = pd.DataFrame(
            rows, columns=["estimate", "std_error", "conf_low", "conf_high", "left_out"]
        )
        return pd.concat([parameters_of(self.design).labels(), table], axis=1)

    @property
    def _names(self) -> list[str]:
        return [": ".join(row) for row in parameters_of(self.design).labels().to_numpy()]

    @lazy
    def _jackknifed(self) -> Floats:
        return jackknife(self.procedure, self.design, self.seed, self._workers).estimates(
            self.original
        )

    def draws(self) -> pd.DataFrame:
        """The coefficients of each draw that succeeded."""
        return pd.DataFrame(self._estimates.copy(), columns=self._names)

    def inclusion(self) -> pd.DataFrame:
        """The share of draws that chose each term."""
        table = pd.DataFrame(
            {"term": list(self.design.terms), "frequency": self._draws.included.mean(axis=0)}
        )
        table["chosen"] = self.original.included
        return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)

    def models(self) -> pd.DataFrame:
        """The share of draws that chose each model. `chosen` marks that of the original rows."""
        describe, original = self.design.formula.describe, self.original
        choices = [draw.choice for draw in self._draws.each]
        counts = Counter(zip(choices, describe(self._draws.included), strict=True))
        own = (original.choice, *describe(original.included[None]))
        rows = [(*key, count / counts.total(), key == own) for key, count in counts.most_common()]
        table = pd.DataFrame(rows, columns=["model", "terms", "frequency", "chosen"])
        return table if original.choice else table.drop(columns="model")

    def performance(self) -> pd.DataFrame:
        """Each metric's apparent value, less the optimism that the draws show."""
        optimism = pd.DataFrame(self._optimism).replace([np.inf, -np.inf], np.nan)
        design, scorer = self.design, self.scorer
        apparent = scorer.measures(design.response, scorer.read(self.original, design, design))
        table = pd.DataFrame(
            {"metric": list(apparent), "apparent": [m.estimate for m in apparent.values()]}
        )
        table["optimism"] = optimism.mean()
        with np.errstate(over="ignore"):  # a draw's counts can extrapolate without bound
            return table.assign(estimate=table.apparent - table.optimism, std_error=optimism.std())

    @lazy
    def _optimism(self) -> Floats | None:
        if self._draws.optimism is not None:
            return self._draws.optimism
        procedure, design = self.procedure, self.design
        return draw_and_redo(
            procedure, design, self.replicates, self.seed, self._workers, self.scorer
        ).optimism

    def summary(self, interval: str = "percentile") -> Document:
        design, selects = self.design, self.procedure.selects
        unit = "rows" if groups_of(design) is None else grouping_of(design)
        opening = (
            f"Redid the {self.procedure.label} on {counted(self.replicates, 'draw')} of "
            f"{unit} from "
            f"{rows_used(design)} (seed {self.seed}); {self.failed or 'none'} failed."
        )
        kind = {"bca": "BCa"}.get(interval, interval)
        caption = f"Estimates are the original ones, with {percent(self.level)} {kind} intervals."
        table = self.tidy(interval=interval)
        shown = [name for name in table if name != "left_out" or table.left_out.any()]
        blocks: list[str | Table] = [
            f"{opening} {self.stability_sentence()}" if selects else opening,
            Table("coefficients", "Coefficients", table, caption, {}, SHOWN_TERMS, shown),
        ]
        if selects:
            blocks += [
                Table(
                    "inclusion",
                    "How often each term is chosen",
                    self.inclusion(),
                    shown_rows=SHOWN_TERMS,
                ),
                Table(
                    "models",
                    "How often each model is chosen",
                    self.models(),
                    shown_rows=SHOWN_MODELS,
                ),
            ]
        blocks.append(self.performance_table())
        return Document(f"Bootstrap of {design.formula.brief}", blocks, self.notes)

    def performance_table(self, name: str = "performance", shown: Collection[str] = ()) -> Table:
        """Showing these metrics, or all."""
        table, title = self.performance(), "Performance, corrected for optimism"
        caption = (
            "Optimism is how much better a draw's model does on its own rows than on the "
            "original ones."
        )
        if self.design.response.groups is not None:
            caption += " Each group is predicted as if it were new."
        part = table[table.metric.isin(shown)] if shown else table
        titled = with_metric_titles(part, self.scorer.metrics)
        return Table(name, title, table, caption, shown_frame=titled)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures.effects import effects_figure
        from shortlist.results.figures.validation import inclusion_figure

        name = f"Estimate, with the middle {percent(self.level)} of the draws"
        naming = self.design.naming.with_labels(labels)
        inclusion: Plots = {
            "inclusion": lambda: inclusion_figure(
                self.inclusion(), len(self._draws.each), self.design, naming
            )
        }
        effects: Plots = {"effects": lambda: effects_figure(self.design, self.tidy(), name, naming)}
        return inclusion | effects if self.procedure.selects else effects

    def stability_sentence(self) -> str:
        models = self.models()
        share = format_value(models.frequency[models.chosen].sum(), "share")
        return (
            f"The draws chose {counted(len(models), 'different model')}, and the original choice "
            f"came back with a frequency of {share}."
        )


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]
