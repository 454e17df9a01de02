"""A model's diagnostics, with advice."""

from dataclasses import astuple, fields

import pandas as pd

from shortlist.errors import counted
from shortlist.inference.diagnostics import Finding, diagnose
from shortlist.models.fit import Fit
from shortlist.results.result import Result
from shortlist.tables.document import Document, Table

MOST_SHOWN_TERMS = 15


class Diagnostics(Result):
    """The result of a model's `diagnose`."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.diagnosis = fit, diagnose(fit)
        self.findings, self.checks = self.diagnosis.findings, self.diagnosis.checks
        self.collinearity, self.influence = self.diagnosis.collinearity, self.diagnosis.influence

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
            attempt = f" Try: {finding.formula}" if finding.formula and not finding.family else ""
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
