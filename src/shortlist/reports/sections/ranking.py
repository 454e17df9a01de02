"""The ranking of the models."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shortlist.criteria import CV
from shortlist.errors import counted
from shortlist.reports.content import Block, Items
from shortlist.reports.selections import Searched, Selection
from shortlist.results.figures.ranking import MOST_MODELS
from shortlist.results.set_summary import (
    SHOWN_MODELS,
    models_table,
    standing_sentence,
    verdict,
    what_was_tried,
)
from shortlist.tables.cells import capitalised
from shortlist.tables.document import Table

LARGEST_SET = 30  # models of the 95% set that are listed


def ranking(analysis: Selection) -> Iterator[Block]:
    candidates = analysis.models.candidates
    yield f"{what_was_tried(candidates)} {verdict(candidates, analysis.table, analysis.naming)}"
    yield _ranked(analysis)
    if not analysis.design.terms:
        return
    yield standing_sentence(candidates)
    if notes := analysis.set_notes:
        yield Items(notes)
    if isinstance(analysis, Searched) and not (analysis.is_small or analysis.brief.exposure):
        yield from _pictures(analysis)


def _ranked(analysis: Selection) -> Table:
    models, ranked = analysis.models, analysis.table
    table = models_table(models.candidates, ranked)
    if not analysis.weighed:
        return table
    shown = list(table.shown_columns or ())
    shown.insert(shown.index("weight") + 1, "evidence_ratio")
    caption = f"{table.caption} The evidence ratio is the first model's weight over this one's."
    rows, in_set = table.shown_rows, int(np.searchsorted(ranked.cumulative, 0.95)) + 1
    whole = models.candidates.found.proven and models.candidates.best_score() is not None
    if rows and whole and in_set <= min(LARGEST_SET, len(ranked)):
        rows = max(in_set, SHOWN_MODELS)
        first = "first model makes" if in_set == 1 else f"first {in_set} models make"
        caption += f" The {first} up the 95% set."
    elif rows and whole:
        rows = LARGEST_SET // 2
    return replace(table, shown_columns=shown, caption=caption, shown_rows=rows)


def _pictures(analysis: Searched) -> Iterator[Block]:
    criterion, count = analysis.models.candidates.criterion, min(len(analysis.table), MOST_MODELS)
    caption = f"Each column is one of the {counted(count, 'best model')}."
    yield analysis.picture("models", "Terms in the best models", caption)
    plan = analysis.plan
    if criterion is not CV and (
        plan.method != "exact" or plan.time_limit or plan.work_limit < np.inf
    ):
        return  # the best model of each size would take far longer than the search did
    caption = "Models below the dashed line are about as good as the best."
    if not analysis.weighed:
        caption = f"{'Higher' if criterion.higher_is_better else 'Lower'} is better."
    if criterion is CV:
        caption += f" The least error flatters the choice{analysis.see('performance')}."
    title = f"{capitalised(criterion.title)} by the size of the model"
    yield analysis.picture("size", title, caption)
