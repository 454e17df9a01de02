"""The global model's checks, and the ranking."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shortlist.core.kind import kind_of, parameters_of
from shortlist.criteria import CV
from shortlist.errors import counted
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture
from shortlist.results.figures.ranking import MOST_MODELS
from shortlist.results.model_summary import fit_sentence
from shortlist.results.set_summary import models_table, standing_sentence, verdict, what_was_tried
from shortlist.tables.document import Table


def checks(analysis: Analysis) -> Iterator[Block]:
    models, design = analysis.models, analysis.models.design
    if models.uncertainty is None:
        yield (
            f"The global model has {counted(len(parameters_of(design)), 'coefficient')} for "
            f"{counted(design.n, 'row')}, so it cannot be fitted or checked. The best model's "
            "residuals stand in, without tests, since the search chose it for fitting well."
        )
        yield from kind_of(design).pictures(models.best.fit, "the best model")
        return
    diagnostics, whole = analysis.diagnostics.get(), models.global_model
    lead, *rest = diagnostics.summary().blocks
    yield (
        "Every candidate is part of the global model, so a fault here affects them all. "
        f"{fit_sentence(whole.fit)} {lead}"
    )
    if advice := [block.partition(" ")[2] for block in rest if isinstance(block, str)]:
        yield Items(advice)
        yield from _already_allowed_for(analysis)
    yield from (_readable(block) for block in rest if isinstance(block, Table))
    yield from diagnostics.diagnosis.notes
    yield from kind_of(design).pictures(whole.fit, "the global model")


def _readable(table: Table) -> Table:
    if "statistic" not in table.frame:
        return table
    rounded = table.frame.round({"statistic": 4})
    return replace(table, shown_frame=rounded, kinds={"statistic": "count"})


def _already_allowed_for(analysis: Analysis) -> Iterator[str]:
    models = analysis.models
    found = {finding.check for finding in analysis.diagnostics.get().findings}
    if models.candidates.whole.c_hat > 1:
        yield "This report's intervals already allow for the overdispersion."
    if "unequal variance" in found and models.uncertainty and models.uncertainty.robust:
        yield "This report's intervals and noise baseline already allow for unequal variance."


def comparison(analysis: Analysis) -> Iterator[Block]:
    models, ranked = analysis.models, analysis.table
    criterion = models.candidates.criterion
    yield f"{what_was_tried(models)} {verdict(models, ranked)}"
    table = models_table(models, ranked)
    if analysis.weighed:
        shown = [name for name in table.shown_columns or () if name != "loglik"]
        caption = f"{table.caption} The evidence ratio is the first model's weight over this one's."
        shown.insert(shown.index("weight") + 1, "evidence_ratio")
        table = replace(table, shown_columns=shown, caption=caption)
    yield table
    if not models.design.terms:
        return
    yield standing_sentence(models)
    if notes := analysis.set_notes:
        yield Items(notes)
    count = min(len(ranked), MOST_MODELS)
    caption = f"Each column is one of the {counted(count, 'best model')}."
    yield Picture("models", "Terms in the best models", caption, partial(models.plot, "models"))
    caption = "Models below the dashed line are about as good as the best."
    if not analysis.weighed:
        caption = f"{'Higher' if criterion.higher_is_better else 'Lower'} is better."
    caption += " Section 8 gives a fair error for the choice." * (criterion is CV)
    title = f"{criterion.title[0].upper()}{criterion.title[1:]} by the size of the model"
    yield Picture("size", title, caption, partial(models.plot, "size"))
