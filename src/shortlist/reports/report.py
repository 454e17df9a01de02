"""The result of `report`."""

from functools import partial

import pandas as pd

from shortlist.design.naming import Labelling
from shortlist.errors import ShortlistError
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Content, Gap, Items, Picture, Section
from shortlist.reports.labelling import Labeller
from shortlist.reports.outline import formula_of, outline_of, title_of
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Plots, Result
from shortlist.results.wording import rows_used
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.destination import REPORT_FORMATS, Destination, PathLike
from shortlist.tables.document import Document, Table
from shortlist.tables.formats import render


class Report(Result):
    """The result of `report`. Its attribute `result` is the fit or model set that it describes.

    All is computed when it is made; the figures are drawn when it is saved.
    """

    @single_threaded_blas()  # its matrices are small, and BLAS would fight the workers for cores
    def __init__(self, analysis: Analysis) -> None:
        self.result, design, brief = analysis.result, analysis.design, analysis.brief
        outline, labeller = outline_of(analysis), Labeller([design], brief.naming)
        analysis.numbers = {key: number for number, key in enumerate(outline, 1)}
        self._files = [source.path for source in (self.result.source, brief.test) if source]
        _ = analysis.tested  # a faulty test table is refused before the long work
        sections = [Section.of(part.title, part.blocks(analysis)) for part in outline.values()]
        self.content = Content(
            title_of(analysis),
            formula_of(analysis),
            f"{rows_used(design)} · shortlist {brief.call.version} · seed {brief.seed}",
            [section.with_tables(labeller.for_people) for section in sections],
        )
        self._notes = [*analysis.notes, *brief.choices, brief.credit]

    @property
    def models(self) -> ModelSet:
        """As `search` or `compare` returns them."""
        if not isinstance(self.result, ModelSet):
            raise ShortlistError("This report is of one model, which is its attribute result.")
        return self.result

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
        destination = Destination(path, REPORT_FORMATS, self._files)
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

    def _plots(self, labels: Labelling) -> Plots:
        if labels is not None:
            raise ShortlistError("A report's plots have its own labels. Give them to report.")
        plots = {block.kind: block.draw for block in self._blocks if isinstance(block, Picture)}
        first = {"effects": plots.get("effects", partial(self.result.plot, "effects"))}
        return first | plots
