"""Whether the selection would come out the same on other rows, and what noise would earn."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from shortlist.errors import counted
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.selections import UNWEIGHED, Searched, Selection
from shortlist.resampling.folds import grouping_of, groups_of
from shortlist.results.bootstrap import SHOWN_MODELS, Bootstrap
from shortlist.results.set_summary import SHARES
from shortlist.tables.document import Table

MOSTLY = 0.5
SHOWN_TERMS = 25
SCALED_DOWN = "The size of the problem set this number, by a fixed rule."


def stability(analysis: Selection) -> Iterator[Block]:
    models, draws = analysis.models, analysis.drawn
    if models.n_models == 1:
        yield "There is only one candidate, so nothing was selected."
        return
    yield from or_gap("The bootstrap", _opening(analysis))
    if isinstance(analysis, Searched):
        yield from _of_terms(analysis, draws)
    if draws:
        yield _of_models(draws)


def _of_terms(analysis: Searched, draws: Bootstrap | None) -> Iterator[Block]:
    models = analysis.models
    table, parts = draws.inclusion()[["term", "frequency"]] if draws else None, []
    if analysis.averaged:
        weights = models.importance()
        table = weights if table is None else weights.merge(table, on="term")
        parts.append(
            "Weight sums those of the models that hold the term. Noise is the weight that a term "
            "of pure noise would earn in its place on average, and Noise 95 what it passes one "
            "time in twenty."
        )
    elif analysis.weighed:
        yield UNWEIGHED
    else:
        yield f"Ranking by {models.candidates.criterion.title} gives no weights or noise baseline."
    if draws:
        parts.append("Frequency is the share of bootstrap draws whose search chose the term.")
    if table is not None:
        if draws and models.uncertainty is None:
            table = table.sort_values("frequency", ascending=False, kind="stable")
        title = "Support for each term"
        yield Table("importance", title, table, " ".join(parts), SHARES, SHOWN_TERMS)
    if analysis.is_small:
        return
    if analysis.averaged:
        caption = "A term inside its grey bar has no more support than noise often gets."
        caption += " One term of noise in twenty passes its bar."
        yield analysis.picture("importance", "Importance beside noise", caption)
    if draws and not (analysis.averaged and models.uncertainty):
        caption = "A real effect comes back in most draws; correlated terms share theirs."
        yield Picture(
            "inclusion",
            "How often each term is chosen",
            caption,
            partial(draws.plot, labels=analysis.naming),
        )


def _opening(analysis: Selection) -> Iterator[Block]:
    assert analysis.bootstrap is not None
    draws, design = analysis.bootstrap.get(), analysis.models.design
    unit = "rows" if groups_of(design) is None else grouping_of(design)
    count = counted(draws.replicates, "bootstrap draw")
    text = f"The whole selection was redone on {count} of {unit}."
    if (
        isinstance(analysis, Searched)
        and not analysis.brief.replicates
        and analysis.effort.fewer_draws
    ):
        text += f" {SCALED_DOWN}"
    yield f"{text} {draws.stability_sentence()}"
    if failures := [note for note in draws.notes if "draws failed" in note]:
        yield Items(failures)


def _of_models(draws: Bootstrap) -> Table:
    table, caption = draws.models(), "Chosen marks the best model of the original rows."
    if not table.chosen.any():
        caption = "No draw chose the best model of the original rows."
    first = table.chosen | (table.index < SHOWN_MODELS // 2)
    table = pd.concat([table[first], table[~first]])
    title = "How often each model is chosen"
    return Table("bootstrap_models", title, table, caption, shown_rows=int(first.sum()))
