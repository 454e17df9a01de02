"""Whether the model suits the data."""

from collections.abc import Iterator
from dataclasses import replace

from shortlist.core.kind import kind_of, parameters_of
from shortlist.errors import counted
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items
from shortlist.reports.selections import Compared, Searched
from shortlist.results.model_summary import fit_sentence
from shortlist.tables.document import Table


def checks(analysis: Analysis) -> Iterator[Block]:
    design, model = analysis.design, analysis.checked
    if model is None or analysis.diagnostics is None:
        assert isinstance(analysis, Searched)
        yield (
            f"The global model has {counted(len(parameters_of(design)), 'coefficient')} for "
            f"{counted(design.n, 'row')}, so it cannot be fitted or checked. The best model's "
            "residuals stand in, without tests, since the search chose it for fitting well."
        )
        yield from kind_of(design).pictures(
            analysis.models.best.fit, "the best model", analysis.naming
        )
        return
    diagnostics, name, opening = analysis.diagnostics.get(), "the model", ""
    lead, *rest = diagnostics.summary().blocks
    if isinstance(analysis, Searched):
        name = "the global model"
        opening = "Every candidate is part of the global model, so a fault here affects them all. "
    elif isinstance(analysis, Compared):
        name = "the best model"
    yield f"{opening}{fit_sentence(model.fit)} {lead}"
    if advice := [block.partition(" ")[2] for block in rest if isinstance(block, str)]:
        yield Items(advice)
        yield from filter(None, [model.uncertainty.lead])
    yield from (_readable(block) for block in rest if isinstance(block, Table))
    yield from diagnostics.diagnosis.notes
    yield from kind_of(model.design).pictures(model.fit, name, analysis.naming)


def _readable(table: Table) -> Table:
    if "statistic" not in table.frame:
        return table
    rounded = table.frame.round({"statistic": 3})
    return replace(table, shown_frame=rounded, kinds={"statistic": "count"})
