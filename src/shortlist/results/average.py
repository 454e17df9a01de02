"""The weighted average of a set's models."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from shortlist.inference.coefficients import as_ratios
from shortlist.resampling.procedure import Outcome
from shortlist.results.result import Predictor
from shortlist.results.selected import with_global_interval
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


class Average(Predictor):
    def __init__(self, models: "ModelSet", kind: str) -> None:
        self.models, self.design, self.source, self.kind = (
            models,
            models.design,
            models.source,
            kind,
        )
        self.procedure = Averaging(models.candidates.plan, kind)

    @property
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
        return as_ratios(table, self.design.family) if exponentiate else table

    def predict(
        self, new: Any = None, interval: str | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """Averaged on the scale of the response. An interval is the global model's."""
        return with_global_interval(self._predictions(new), self.models, new, interval, level)

    def summary(self) -> Document:
        criterion = self.models.candidates.criterion.title
        table = Table("average", "Averaged effects", self.tidy(), MEANINGS[self.kind])
        title = (
            f"{self.kind.capitalize()} average by {criterion} weight: {self.design.formula.brief}"
        )
        return Document(title, [table], self.notes)
