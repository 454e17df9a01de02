"""A model's diagnostics, with advice."""

from dataclasses import astuple, fields

import pandas as pd

from shortlist.core.diagnosis import Finding
from shortlist.core.fit import Fit
from shortlist.data.source import Source
from shortlist.design.naming import Labelling
from shortlist.errors import counted
from shortlist.inference.diagnostics.diagnosis import diagnose
from shortlist.results.result import Plots, Result, by_row
from shortlist.tables.document import Document, Table

MOST_SHOWN_TERMS = 15


class Diagnostics(Result):
    """The result of a model's `diagnose`.

    `findings` lists the faults, each with the `formula` and `family` to try, if any. `checks` has
    each check's measure, statistic, p_value and verdict, "ok" or "act". `collinearity` has each
    term's gvif, vif (gvif^(1/df)) and se_factor (its root). `influence` has each row's fitted
    value, residual, leverage and Cook's distance, and whether it was flagged.
    """

    def __init__(self, fit: Fit, source: Source) -> None:
        self.fit, (self.diagnosis, self.collinearity) = fit, diagnose(fit)
        checks, influence = self.diagnosis.checks, self.diagnosis.influence
        self.findings = [finding for check in checks for finding in check.findings]
        self.checks = pd.DataFrame(
            [
                (c.name, c.measure, float(c.statistic), c.p_value, "act" if c.findings else "ok")
                for c in checks
            ],
            columns=["check", "measure", "statistic", "p_value", "verdict"],
        )
        self.influence = None if influence is None else by_row(influence, fit.design, source)

    @property
    def notes(self) -> list[str]:
        return [*self.fit.design.notes, *self.diagnosis.notes]

    def tidy(self) -> pd.DataFrame:
        """A row for each finding: check, message, advice, and the formula and family to try."""
        names = [field.name for field in fields(Finding)]
        return pd.DataFrame([astuple(finding) for finding in self.findings], columns=names)

    def summary(self) -> Document:
        ran = counted(len(self.checks), "check")
        blocks: list[str | Table] = [f"Nothing to act on, after {ran}."]
        if self.findings:
            blocks = [f"{counted(len(self.findings), 'finding')} to act on, after {ran}."]
        for number, finding in enumerate(self.findings, 1):
            new = finding.formula and finding.formula != str(self.fit.design.formula)
            attempt = f" Try: {finding.formula}" if new else ""
            blocks.append(f"{number}. {finding.message} {finding.advice}{attempt}")
        caption = (
            "A check calls for action when a fault is both beyond chance and large enough to "
            "matter. Each p allows for the number of rows or predictors tried."
        )
        blocks.append(Table("checks", "Checks", self.checks, caption))
        if len(self.collinearity) > 1:
            caption = "The SE factor is how much the other terms widen a term's intervals."
            worst_first = self.collinearity.sort_values("vif", ascending=False, kind="stable")
            blocks.append(
                Table("collinearity", "Collinearity", worst_first, caption, {}, MOST_SHOWN_TERMS)
            )
        return Document(f"Diagnostics: {self.fit.design.formula.brief}", blocks, self.notes)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures.catalogue import of_data, of_fit

        naming = self.fit.design.naming.with_labels(labels)
        return of_fit(self.fit, "the model", naming) | of_data(self.fit.design, (), naming)
