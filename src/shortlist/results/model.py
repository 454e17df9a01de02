"""One fitted model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.kind import described, fit_design, kind_of
from shortlist.core.predictor import Bands
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.source import Source
from shortlist.design.naming import Labelling
from shortlist.errors import ShortlistError, number
from shortlist.inference import nested
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.confusion import confusion, cross_table, outcome_counts
from shortlist.inference.effects.standardised import standardised_coefficients
from shortlist.inference.goodness import glance
from shortlist.inference.remarks import design_notes, fit_notes
from shortlist.options import ErrorOptions
from shortlist.resampling.procedure import Outcome
from shortlist.resampling.refit import Refit, outcome_of
from shortlist.results import model_summary as words
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.equation import equation
from shortlist.results.marginal import Explains
from shortlist.results.result import Plots, Trained, by_row, with_notes
from shortlist.results.wording import with_gaps
from shortlist.signatures import public
from shortlist.tables.cells import percent
from shortlist.tables.document import Document, Table

MOST_TESTED_TERMS = 50  # past this, refitting without each term is left to drop1()


class Fitted(Trained):
    """What can be said of one model, whether or not a search chose it."""

    fit: Fit

    @property
    def formula(self) -> str:
        """As text that `fit` takes."""
        return str(self.fit.design.formula)

    def equation(self) -> str:
        return equation(self.fit)

    def glance(self) -> pd.DataFrame:
        """One row: n, k, log-likelihood, the criteria, deviance, and R² or its analogues."""
        return glance(self.fit)

    def residuals(self, kind: str = "deviance") -> pd.Series:
        """By row of the table.

        Args:
            kind: deviance, pearson, response or standardised. Cox's model has deviance and
                martingale residuals, and ordinal, multinomial, beta and two-part ones add quantile.
        """
        values = kind_of(self.fit.design).residuals(self.fit, kind)
        return by_row(pd.DataFrame({"residual": values}), self.design, self.source)["residual"]

    def confusion(self, threshold: float = 0.5) -> pd.DataFrame:
        """Right and wrong calls on the rows used, predicting the event from `threshold` up.

        Among several outcomes, the likeliest is the one predicted.
        """
        threshold = threshold if threshold in (0, 1) else number("threshold", threshold, 0, 1)
        chances = self.fit.predictor.predict(self.design.data)
        design, outcomes = self.fit.design, self.fit.predictor.outcomes
        if outcomes:
            table = cross_table(outcome_counts(design.y, chances, design.weights), outcomes)
        else:
            table = confusion(design, chances, threshold)
        return with_notes(table, design_notes(self.design))

    def _methods(self) -> Mapping[str, Callable[..., pd.DataFrame]]:
        return kind_of(self.fit.design).methods(self.fit, None, self.level)

    def __getattr__(self, name: str) -> Any:
        """A method that only some kinds of model have."""
        if name.startswith("_") or "fit" not in vars(self) or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        if name not in (methods := self._methods()):
            raise AttributeError(f"This {self.fit.design.reader.name} model has no {name}.")
        return public()(methods[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._methods()]


class Model(Fitted, Explains):
    """The result of `fit`."""

    def __init__(
        self, uncertainty: Uncertainty, source: Source, errors: ErrorOptions, name: str
    ) -> None:
        self.uncertainty, self.fit = uncertainty, uncertainty.fit
        self.design = self.fit.design
        self.source, self.errors, self.level = source, errors, errors.level
        self.procedure = Refit(self.fit.firth, name)
        self._tables: dict[float, pd.DataFrame] = {}

    @classmethod
    def of(cls, fit: Fit, source: Source, errors: ErrorOptions) -> "Model":
        """For a model that was planned alone."""
        uncertainty = kind_of(fit.design).uncertainty(fit, errors.robust, searched=False)
        return cls(uncertainty, source, errors, "fixed model")

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.fit)

    @property
    def _planned(self) -> Uncertainty:
        return self.uncertainty

    @property
    def bands(self) -> Bands:
        return self.uncertainty.bands

    @property
    def notes(self) -> list[str]:
        notes = [*design_notes(self.design), *fit_notes(self.fit), *self.uncertainty.notes]
        if (
            self.uncertainty.lead
            and self.uncertainty.departs
            and not self.design.sampling.is_complex
        ):
            notes.insert(0, self.uncertainty.lead)
        if self.errors.robust is False and not self.uncertainty.departs:
            usual = kind_of(self.design).uncertainty(self.fit, None, searched=False)
            if usual.departs:
                notes.append(f"These classical errors may be too small. By default: {usual.lead}")
        return notes

    def tidy(self, level: float | None = None, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients, with tests and intervals. `exponentiate` gives them as ratios."""
        level = self._level(level)
        if level not in self._tables:
            self._tables[level] = self.uncertainty.table(level)
        table = self._tables[level].copy()
        return as_ratios(table, self.design) if exponentiate else table

    def drop1(self) -> pd.DataFrame:
        """A test of each term that no interaction or power needs."""
        return nested.drop1(self.uncertainty)

    def standardised(self, level: float | None = None) -> pd.DataFrame:
        """The coefficients in standard deviations, with main effects at their partners' means.

        It rescales `tidy`, and takes the (weighted) deviations as known. A numeric predictor's is
        that of what enters the model, such as log(x), and an interaction's is their product.
        Factors are not scaled, nor is the response unless it is Gaussian.
        """
        model = self._centred()
        return standardised_coefficients(model.fit.design, model.tidy(level))

    def diagnose(self) -> Diagnostics:
        """Checks of the model's assumptions, with something to do about each fault."""
        return Diagnostics(self.fit, self.source)

    def summary(self, threshold: float = 0.5) -> Document:
        fit, design, uncertainty, table = self.fit, self.design, self.uncertainty, self.tidy()
        opening = [
            with_gaps(words.fit_sentence(fit), design),
            uncertainty.lead,
            words.clear_sentence(fit, table, self.level),
        ]
        blocks: list[str | Table] = [
            " ".join(filter(None, opening)),
            *words.coefficient_tables(uncertainty, table, self.level),
            *kind_of(design).tables(fit, uncertainty, self.level),
        ]
        if 0 < len(design.terms) <= MOST_TESTED_TERMS:
            caption = "Each row tests the model against itself without that whole term."
            blocks.append(Table("tests", "Dropping each term", self.drop1(), caption))
        blocks.append(words.glance_table(self.glance()))
        if design.response.classes and design.response.proportions:
            blocks.append(words.confusion_table(self.confusion(threshold)))
        title = described(design).title + ", with Firth's penalty" * fit.firth
        notes = [note for note in self.notes if note != uncertainty.lead]
        return Document(f"{title}: {design.formula.brief}", blocks, notes)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import catalogue, effects, predictions

        design, naming = self.design, self.design.naming.with_labels(labels)
        name = f"Estimate, with {percent(self.level)} interval"
        plots: Plots = {
            "effects": lambda: effects.effects_figure(
                design.centred(), self._centred().tidy(), name, naming
            ),
            "predictions": lambda: predictions.predictions_figure(
                design, design, self.fit.predictor, naming, self.uncertainty, self.level
            ),
        }
        if design.terms and not effects.has_effects(design):  # curves are seen by their predictions
            plots = dict(reversed(plots.items()))
        plots |= catalogue.of_fit(self.fit, "the model", naming)
        return plots | catalogue.of_rows(self, design, "the model", naming)

    def _centred(self) -> "Model":
        """The same fit, with each main effect taken at the mean of its numeric partners."""
        if (centred := self.design.centred()) is self.design:
            return self
        errors = replace(self.errors, robust=self.uncertainty.robust or self.errors.robust)
        return Model.of(fit_design(centred, self.fit.firth), self.source, errors)

    def _methods(self) -> Mapping[str, Callable[..., pd.DataFrame]]:
        return kind_of(self.design).methods(self.fit, self.uncertainty, self.level)


def require_models(function: str, *models: object) -> list[Model]:
    """Refuses anything but results of `fit`, since a test after a search would ignore it."""
    checked = [model for model in models if isinstance(model, Model)]
    if len(checked) < len(models):
        raise ShortlistError(
            f"{function} takes models from fit. A model that a search chose cannot be tested as if "
            "it had been planned; the model set's tidy() has intervals that hold."
        )
    return checked
