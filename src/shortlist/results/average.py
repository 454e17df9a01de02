"""The weighted average of a set's models."""

from typing import TYPE_CHECKING

import pandas as pd

from shortlist.core.predictor import Bands
from shortlist.design.naming import Labelling
from shortlist.inference.coefficients import as_ratios
from shortlist.resampling.procedure import Outcome
from shortlist.results.result import Plots, Trained
from shortlist.results.selected import bands_after
from shortlist.runtime.lazy import lazy
from shortlist.selection.candidates import Candidates
from shortlist.selection.effects import judged_effects
from shortlist.selection.procedures import Averaging, averaged_outcome
from shortlist.selection.tabulation import average_table
from shortlist.tables.document import Document, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEANINGS = {
    "full": "A model without a term counts its effect as zero, so weak effects shrink.",
    "conditional": (
        "Each effect is averaged over the models that hold it, which overstates weak ones."
    ),
}


class Average(Trained):
    """A model set's `average()`."""

    def __init__(self, models: Trained, candidates: Candidates, kind: str) -> None:
        self.models, self.design, self.source = models, models.design, models.source
        self.candidates, self.kind = candidates, kind
        self.procedure, self.level = Averaging(candidates.plan, kind), models.level

    @lazy
    def outcome(self) -> Outcome:
        return averaged_outcome(self.candidates, self.kind)

    @property
    def notes(self) -> list[str]:
        return [
            *self.models.notes,
            "An interval from these unconditional errors would cover too rarely. The model set's "
            "tidy() has intervals that hold.",
        ]

    @property
    def _title(self) -> str:
        return f"Average of the set. {super()._title}"

    def tidy(self, exponentiate: bool = False) -> pd.DataFrame:
        """The averaged estimates, with unconditional errors."""
        table = average_table(self.candidates, self.kind)
        return as_ratios(table, self.design) if exponentiate else table

    @property
    def bounds_the_mean(self) -> bool:
        return self.models.bounds_the_mean

    @lazy
    def bands(self) -> Bands:
        return bands_after(self.candidates, self.procedure)

    def summary(self) -> Document:
        criterion = self.candidates.criterion.title
        table = Table("average", "Averaged effects", self.tidy(), MEANINGS[self.kind])
        title = (
            f"{self.kind.capitalize()} average by {criterion} weight: {self.design.formula.brief}"
        )
        return Document(title, [table], self.notes)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import catalogue, effects, predictions, ranking

        candidates, design = self.candidates, self.design
        naming = design.naming.with_labels(labels)

        def averaged_effects() -> "Figure":
            if candidates.whole.intervals is None:
                name = "Averaged; no interval holds"
                return effects.effects_figure(candidates.centred, self.tidy(), name, naming)
            table = judged_effects(candidates, self.level).assign(averaged=self.tidy().estimate)
            return ranking.intervals_figure(candidates, table, naming)

        return {
            "effects": averaged_effects,
            "importance": lambda: self.models.plot("importance", labels),
            "predictions": lambda: predictions.predictions_figure(
                design, design, self.predictor, naming, candidates.whole.uncertainty, self.level
            ),
            **catalogue.of_rows(self, design, "the average", naming),
        }
