"""The result of `report`."""

import pandas as pd

from shortlist.inference.remarks import design_notes
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Content, Gap, Items, Picture, Section
from shortlist.reports.sections import (
    conclusion,
    data,
    effects,
    methods,
    models,
    performance,
    predictions,
    stability,
)
from shortlist.results.result import Plots, Result
from shortlist.results.wording import rows_used
from shortlist.runtime.destination import REPORT_FORMATS, Destination, PathLike
from shortlist.tables.document import Document, Table
from shortlist.tables.formats import render

SECTIONS = {
    "Conclusion": conclusion.conclusion,
    "The data": data.the_data,
    "The candidate set": data.candidate_set,
    "Checks of the global model": models.checks,
    "The comparison": models.comparison,
    "Effects and effect sizes": effects.effects,
    "Stability of the selection": stability.stability,
    "Performance on unseen rows": performance.performance,
    "Predictions and the fitted equation": predictions.predictions,
    "Methods": methods.methods,
}


class Report(Result):
    """All is computed when it is made; the figures are drawn when it is saved."""

    def __init__(self, analysis: Analysis) -> None:
        self.models, design = analysis.models, analysis.models.design
        self.content = Content(
            f"What explains {design.formula.response.label}?",
            design.formula.brief,
            f"{rows_used(design)} · shortlist {analysis.call.version} · seed {analysis.seed}",
            [Section.of(title, blocks(analysis)) for title, blocks in SECTIONS.items()],
        )
        usual = self.models.notes if analysis.effort.averages else design_notes(design)
        self._notes = [*usual, *analysis.set_notes, *analysis.choices, analysis.credit]

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        for section in self.content.sections:
            notes += (f"{section.title}: {b.text}" for b in section.blocks if isinstance(b, Gap))
        return list(dict.fromkeys(filter(None, notes)))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By name, with every row and at full precision."""
        return {
            block.name: block.frame.copy() for block in self._blocks if isinstance(block, Table)
        }

    def save(self, path: PathLike) -> None:
        """As one HTML file or as a Word document, by the ending: .html or .docx."""
        destination = Destination(path, REPORT_FORMATS, [self.models.source.path])
        if destination.format == "docx":
            from shortlist.reports.word import as_docx

            destination.write(as_docx(self.content))
        else:
            from shortlist.reports.page import as_html

            destination.write(as_html(self.content).encode())

    def summary(self, tables: bool = False) -> Document:
        """The conclusion, and perhaps the tables of all sections."""
        blocks: list[str | Table] = []
        for block in self.content.sections[0].blocks:
            if isinstance(block, Items):
                blocks += block.lines
            elif isinstance(block, str):
                blocks.append(block)
        notes = [note for note in self.notes if not any(note in str(block) for block in blocks)]
        found = [block for block in self._blocks if tables and isinstance(block, Table)]
        blocks += sorted(found, key=lambda table: table.name != "models")  # CSV shows the first
        return Document(f"Report on {self.content.formula}", blocks, notes)

    def render(self, format: str = "text") -> str:
        return render(self.summary(tables=format in ("json", "csv")), format)

    @property
    def _blocks(self) -> list[Block]:
        return [block for section in self.content.sections for block in section.blocks]

    def _plots(self) -> Plots:
        plots = {block.kind: block.draw for block in self._blocks if isinstance(block, Picture)}
        first = {"effects": plots.get("effects", self.models.best.plot)}
        return first | plots
