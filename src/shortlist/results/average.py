"""The weighted average of a set's models."""

from typing import TYPE_CHECKING

import pandas as pd

from shortlist.core.predictor import Bands
from shortlist.inference.coefficients import as_ratios
from shortlist.resampling.procedure import Outcome
from shortlist.results.result import Trained
from shortlist.results.selected import bands_after
from shortlist.runtime.lazy import lazy
from shortlist.selection.procedures import Averaging, averaged_outcome
from shortlist.selection.tabulation import average_table
from shortlist.tables.document import Document, Table

if TYPE_CHECKING:
    from shortlist.results.model_set import ModelSet

MEANINGS = {
    "full": "A model without a term counts its effect as zero, so weak effects shrink.",
    "conditional": (
        "Each effect is averaged over the models that hold it, which overstates weak ones."
    ),
}


class Average(Trained):
    """A model set's `average()`."""

    def __init__(self, models: "ModelSet", kind: str) -> None:
        self.models, self.design, self.source, self.kind = (
            models,
            models.design,
            models.source,
            kind,
        )
        self.procedure, self.level = Averaging(models.candidates.plan, kind), models.level

    @lazy
    def outcome(self) -> Outcome:
        return averaged_outcome(self.models.candidates, self.kind)

    @property
    def notes(self) -> list[str]:
        return [
            *self.models.notes,
            "An interval from these unconditional errors would cover too rarely. The model set's "
            "tidy() has intervals that hold.",
        ]

    def tidy(self, exponentiate: bool = False) -> pd.DataFrame:
        """The averaged estimates, with unconditional errors."""
        table = average_table(self.models.candidates, self.kind)
        return as_ratios(table, self.design) if exponentiate else table

    @property
    def bounds_the_mean(self) -> bool:
        return self.models.bounds_the_mean

    @lazy
    def bands(self) -> Bands:
        return bands_after(self.models.candidates, self.procedure)

    def summary(self) -> Document:
        criterion = self.models.candidates.criterion.title
        table = Table("average", "Averaged effects", self.tidy(), MEANINGS[self.kind])
        title = (
            f"{self.kind.capitalize()} average by {criterion} weight: {self.design.formula.brief}"
        )
        return Document(title, [table], self.notes)
