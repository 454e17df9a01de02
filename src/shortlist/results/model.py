"""One fitted model."""

from typing import Any

import pandas as pd

from shortlist.arrays import Floats
from shortlist.data.source import Source
from shortlist.design.new_rows import for_each_new_row
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, choice, confidence_level, counted, number
from shortlist.inference import goodness, nested
from shortlist.inference.coefficients import as_ratios, coefficient_table
from shortlist.inference.effects.standardised import standardised_coefficients
from shortlist.inference.effects.terms import term_effect_sizes
from shortlist.inference.prediction import INTERVALS, predict_with_interval
from shortlist.inference.remarks import design_notes, fit_notes, overdispersion_notes
from shortlist.inference.uncertainty import Uncertainty
from shortlist.models.fit import Fit
from shortlist.models.fitting import fit_design
from shortlist.resampling.procedure import Outcome
from shortlist.resampling.refit import Refit, outcome_of
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.model_summary import summarise_model
from shortlist.results.result import Predictor, by_row, new_rows_table, with_notes
from shortlist.tables.document import Document


class Fitted(Predictor):
    """What can be said of one model, whether or not a search chose it."""

    fit: Fit

    @property
    def formula(self) -> str:
        return str(self.fit.design.formula)

    def glance(self) -> pd.DataFrame:
        """One row: n, k, log-likelihood, the criteria, deviance, and R² or its analogues."""
        return goodness.glance(self.fit)

    def residuals(self, kind: str = "deviance") -> pd.Series:
        """Deviance, Pearson, response or standardised residuals, by row of the table."""
        return by_row({"residual": goodness.residuals(self.fit, kind)}, self.design)["residual"]

    def confusion(self, threshold: float = 0.5) -> pd.DataFrame:
        """Right and wrong calls on the rows used, predicting the event from `threshold` up."""
        threshold = threshold if threshold in (0, 1) else number("threshold", threshold, 0, 1)
        table = goodness.confusion(self.design, self.fit.fitted, threshold)
        return with_notes(table, design_notes(self.design))


class Model(Fitted):
    """The result of `fit`."""

    def __init__(
        self, fit: Fit, source: Source, robust: bool, level: float, name: str = "fixed model"
    ) -> None:
        self.fit, self.design, self.source, self.level = fit, fit.design, source, level
        self.procedure = Refit(fit.firth, name)
        self.uncertainty = Uncertainty(fit, robust)
        self._tables: dict[float, pd.DataFrame] = {}

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.fit)

    @property
    def notes(self) -> list[str]:
        doubts = [] if self.uncertainty.sandwich else overdispersion_notes(self.fit)
        return [*design_notes(self.design), *fit_notes(self.fit), *self.uncertainty.notes, *doubts]

    def tidy(self, level: float | None = None, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients, with tests and intervals. `exponentiate` gives odds or rate ratios."""
        level = self._level(level)
        if level not in self._tables:
            self._tables[level] = coefficient_table(self.uncertainty, level)
        table = self._tables[level].copy()
        return as_ratios(table, self.fit.family) if exponentiate else table

    def predict(
        self, new: Any = None, interval: str | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """The mean response in new rows, with a "confidence" or "prediction" interval if asked."""
        if interval is None:
            return self._predictions(new)
        return predictions_with_interval(self.uncertainty, new, interval, self._level(level))

    def drop1(self) -> pd.DataFrame:
        """A test of each term that no interaction or power needs."""
        return nested.drop1(self.uncertainty)

    def effect_sizes(self, level: float | None = None) -> pd.DataFrame:
        """By term: type II partial η² and partial r, or for a GLM the partial share of deviance."""
        return term_effect_sizes(self.uncertainty, self._level(level))

    def standardised(self, level: float | None = None) -> pd.DataFrame:
        """The coefficients in standard deviations, with main effects at their partners' means."""
        model, centred = self, self.design.centred()
        if centred is not self.design:
            refit = fit_design(centred, self.fit.firth)
            model = Model(refit, self.source, self.uncertainty.robust, self.level)
        return standardised_coefficients(model.fit, model.tidy(level))

    def diagnose(self) -> Diagnostics:
        """Checks of the model's assumptions, with something to do about each fault."""
        return Diagnostics(self.fit)

    def summary(self, threshold: float = 0.5) -> Document:
        return summarise_model(self, threshold)

    def _level(self, level: float | None) -> float:
        return self.level if level is None else confidence_level(level)


def predictions_with_interval(
    uncertainty: Uncertainty, new: object, interval: str, level: float
) -> pd.DataFrame:
    kind, design = choice("interval", interval, INTERVALS), uncertainty.fit.design

    def compute(data: Columns) -> Floats:
        return predict_with_interval(uncertainty, data, kind, level)

    names = ["estimate", "conf_low", "conf_high"]
    if new is None:
        table = by_row(dict(zip(names, compute(design.data).T, strict=True)), design)
    else:
        values = pd.DataFrame(for_each_new_row(design, new, compute), columns=names)
        table = new_rows_table(new, values, design.family)
    if unbounded := int((table.estimate.notna() & table.conf_low.isna()).sum()):
        why = "the data have no such combination of terms, or the fit separates there"
        table = with_notes(table, [f"No interval exists for {counted(unbounded, 'row')}: {why}."])
    if kind == "prediction" and design.origin.weights:
        return with_notes(table, ["The interval is for a new observation of weight 1."])
    return table


def require_models(function: str, *models: object) -> list[Model]:
    """Refuses anything but results of `fit`, since a test after a search would ignore it."""
    checked = [model for model in models if isinstance(model, Model)]
    if len(checked) < len(models):
        raise ShortlistError(
            f"{function} takes models from fit. A model that a search chose cannot be tested as if "
            "it had been planned; the model set's tidy() has intervals that hold."
        )
    return checked
