"""The first model of a set."""

import pandas as pd

from shortlist.core.kind import fit_design
from shortlist.core.predictor import Bands
from shortlist.design.naming import Labelling
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.remarks import design_notes, fit_notes
from shortlist.resampling.procedure import Outcome
from shortlist.results.model import Fitted
from shortlist.results.model_summary import fit_sentence, glance_table
from shortlist.results.result import Plots, Trained, title_of
from shortlist.results.wording import with_gaps
from shortlist.selection.candidates import Candidates
from shortlist.tables.document import Document, Table


class ChosenModel(Fitted):
    """A model set's `best`. Validating it redoes the search that chose it."""

    def __init__(self, models: Trained, candidates: Candidates) -> None:
        self.models, self.design, self.source = models, models.design, models.source
        self.procedure, self.level = models.procedure, models.level
        self.candidates, self.fit = candidates, fit_design(candidates.design_of(0))

    @property
    def outcome(self) -> Outcome:
        return self.models.outcome

    @property
    def notes(self) -> list[str]:
        unproven = ["It is not proven to be the best model."] * (not self.candidates.found.proven)
        return [
            *design_notes(self.design),
            *fit_notes(self.fit),
            *unproven,
            "A search chose this model, so its fit is flattering and its usual errors and p-values "
            "would be wrong. The model set's tidy() has intervals that hold.",
        ]

    def tidy(self, exponentiate: bool = False) -> pd.DataFrame:
        """The estimates alone."""
        table = self.fit.parameters.labels().assign(estimate=self.fit.coefficients)
        return as_ratios(table, self.fit.design) if exponentiate else table

    @property
    def bounds_the_mean(self) -> bool:
        return self.models.bounds_the_mean

    @property
    def bands(self) -> Bands:
        return self.models.bands

    def summary(self) -> Document:
        glance = self.glance()
        blocks: list[str | Table] = [
            with_gaps(fit_sentence(self.fit), self.design),
            Table("coefficients", "Estimates", self.tidy()),
            glance_table(glance),
        ]
        return Document(self._title, blocks, self.notes)

    @property
    def _title(self) -> str:
        return f"Best of the set. {title_of(self.fit.design)}"

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import catalogue, effects, predictions

        own, whole = self.fit.design, self.candidates.whole
        naming, name = self.design.naming.with_labels(labels), "Best model; no interval holds"
        return {
            "effects": lambda: (
                self.models.plot("effects", labels)
                if whole.intervals
                else effects.effects_figure(own, self.tidy(), name, naming)
            ),
            "predictions": lambda: predictions.predictions_figure(
                self.design, own, self.fit.predictor, naming, whole.uncertainty, self.level
            ),
            **catalogue.of_fit(self.fit, "the best model", naming),
            **catalogue.of_rows(self, own, "the best model", naming),
        }
