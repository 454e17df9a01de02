"""Whether the model suits the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shortlist.core.kind import kind_of, parameters_of
from shortlist.errors import counted
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items
from shortlist.reports.selections import Compared, Searched
from shortlist.results.model_summary import fit_sentence
from shortlist.tables.document import Table
from shortlist.tables.rounding import MISSING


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
    fitted = analysis.naming.phrase(fit_sentence(model.fit), model.design.formula)
    yield f"{opening}{fitted} {lead}"
    if advice := [block.partition(" ")[2] for block in rest if isinstance(block, str)]:
        yield Items(advice)
    yield from filter(None, [model.uncertainty.lead])
    yield from (_readable(block) for block in rest if isinstance(block, Table))
    yield from diagnostics.diagnosis.notes
    yield from kind_of(model.design).pictures(model.fit, name, analysis.naming)


def _readable(table: Table) -> Table:
    if "statistic" not in table.frame:
        return replace(table, kinds=dict.fromkeys(("gvif", "vif", "se_factor"), "score"))
    values = table.frame.statistic
    digits = [
        f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 3):z.3g}" for value in values
    ]
    shown = table.frame.assign(statistic=np.where(values.isna(), MISSING, digits))
    return replace(table, shown_frame=shown, kinds={"statistic": "number"})
