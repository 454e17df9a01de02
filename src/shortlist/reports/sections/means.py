"""What a planned model leads with: its tests, and each factor's means and contrasts."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from shortlist.core.kind import described
from shortlist.inference.marginal.settings import levels_of
from shortlist.inference.marginal.tables import Marginals
from shortlist.inference.variables.effect import MOST_PARTNER_LEVELS, Effect
from shortlist.reports.analysis import Analysis, Planned
from shortlist.reports.content import Block, or_gap
from shortlist.results.effect_words import spelled
from shortlist.tables.cells import percent
from shortlist.tables.document import Table

MOST_FACTORS, MOST_LEVELS, MOST_CONTRASTED = 4, 30, 8
SHOWN_ROWS = 60


def means(analysis: Planned) -> Iterator[Block]:
    yield f"The model was planned, and nothing was searched: {analysis.design.formula.brief}"
    yield from or_gap("The tests", _anova(analysis))
    effects, factors, done = analysis.findings.effects, factors_shown(analysis), set()
    if len(factors) < len(effects):
        yield analysis.findings.table()
    for effect in factors:
        by = _partner(analysis, effect)
        cells = frozenset([effect.name, *by])
        yield from or_gap(f"The means of {effect.name}", _of(analysis, effect, by, cells in done))
        done.add(cells)


def factors_shown(analysis: Analysis) -> list[Effect]:
    """A relative hazard has no mean worth giving, and an exposure has its own section."""
    design, found = analysis.design, []
    if (described(design).relative and not analysis.gives_chances) or analysis.brief.exposure:
        return []
    for effect in analysis.findings.effects:
        levels = levels_of(design, effect.name) if effect.name in design.data.whole else None
        if levels is not None and 1 < len(levels) <= MOST_LEVELS:
            found.append(effect)
    return found if len(found) <= MOST_FACTORS else []


def _anova(analysis: Planned) -> Iterator[Block]:
    table = analysis.anova
    caption, names = (
        " ".join(table.attrs["notes"]),
        ["term", "df", "df_error", "statistic", "p_value"],
    )
    if len(tests := set(table.test) - {""}) == 1:
        caption += f" Each is by the {tests.pop()} test."
    shown = [name for name in (*names, *["test"] * bool(tests)) if name in table]
    yield Table("anova", "ANOVA table", table, caption, shown_rows=SHOWN_ROWS, shown_columns=shown)


def _partner(analysis: Planned, effect: Effect) -> list[str]:
    """The factor on which its effect clearly depends, if any."""
    levels = effect.partner and levels_of(analysis.design, effect.partner.name)
    few = effect.partner and levels is not None and len(levels) <= MOST_PARTNER_LEVELS
    return [effect.partner.name] if effect.partner and few else []


def _of(analysis: Planned, effect: Effect, by: list[str], has_means: bool) -> Iterator[Block]:
    naming, name, measure = analysis.naming, effect.name, effect.estimates.measure
    marginals = Marginals.of(
        analysis.result.uncertainty, analysis.brief.predicting, analysis.level, name, by
    )
    marginals = replace(marginals, original=measure == "percent")
    where = "".join(f", at each level of {naming.name(other)}" for other in by)
    if not has_means:
        title = f"Means for {naming.name(name)}{where}"
        yield marginal_table(analysis, f"means_{name}", title, marginals.means())
    if len(marginals.settings[name]) <= MOST_CONTRASTED and not effect.estimates.outcomes:
        ratios = measure == "percent" or described(analysis.design).scale == "log"
        table = marginals.contrasts("ratio" if ratios else "difference", "tukey")
        title = f"Contrasts for {naming.name(name)}{where}"
        yield marginal_table(analysis, f"contrasts_{name}", title, table)


def marginal_table(analysis: Analysis, name: str, title: str, frame: pd.DataFrame) -> Table:
    """With the variables' own names and values in its first columns."""
    own = list(frame.columns[: frame.columns.get_loc("estimate")])
    shown = frame.assign(**{column: frame[column].map(spelled) for column in own})
    shown = shown.rename(columns={column: analysis.naming.column(column) for column in own})
    notes = analysis.naming.phrase(" ".join(frame.attrs["notes"]), analysis.design.formula)
    caption = f"{notes} Intervals are {percent(analysis.level)}."
    return Table(name, title, frame, caption, shown_rows=SHOWN_ROWS, shown_frame=shown)
