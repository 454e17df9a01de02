"""The first model of a set."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from shortlist.inference.coefficients import as_ratios
from shortlist.inference.remarks import design_notes, fit_notes
from shortlist.models.fitting import fit_design
from shortlist.resampling.procedure import Outcome
from shortlist.results.model import Fitted
from shortlist.results.model_summary import fit_sentence, glance_table
from shortlist.results.selected import with_global_interval
from shortlist.results.wording import model_kind
from shortlist.tables.document import Document, Table

if TYPE_CHECKING:
    from shortlist.results.model_set import ModelSet


class ChosenModel(Fitted):
    """Validating it redoes the search that chose it."""

    def __init__(self, models: "ModelSet") -> None:
        self.models, self.design, self.source = models, models.design, models.source
        self.procedure = models.procedure
        self.fit = fit_design(models.candidates.design_of(0))

    @property
    def outcome(self) -> Outcome:
        return self.models.outcome

    @property
    def notes(self) -> list[str]:
        unproven = [] if self.models.exact else ["It is not proven to be the best model."]
        return [
            *design_notes(self.design),
            *fit_notes(self.fit),
            *unproven,
            "A search chose this model, so its fit is flattering and its usual errors and p-values "
            "would be wrong. The model set's tidy() has intervals that hold.",
        ]

    def tidy(self, exponentiate: bool = False) -> pd.DataFrame:
        """The estimates alone."""
        table = pd.DataFrame(
            {"term": list(self.fit.design.columns), "estimate": self.fit.coefficients}
        )
        return as_ratios(table, self.fit.family) if exponentiate else table

    def predict(
        self, new: Any = None, interval: str | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """Its predictions. An interval is the global model's, and needs all of its columns."""
        table = self._predictions(new, self.fit.design)
        return with_global_interval(table, self.models, new, interval, level)

    def summary(self) -> Document:
        glance = self.glance()
        blocks: list[str | Table] = [
            fit_sentence(self.fit, glance),
            Table("coefficients", "Estimates", self.tidy()),
            glance_table(glance),
        ]
        title = f"Best of the set. {model_kind(self.fit.family)}: {self.fit.design.formula.brief}"
        return Document(title, blocks, self.notes)
