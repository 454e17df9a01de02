"""Effects and their sizes. No interval comes from a model that the search chose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from shortlist.core.kind import described, kind_of, parameters_of
from shortlist.core.uncertainty import Uncertainty
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.errors import listing
from shortlist.inference.effects.standardised import standardised_coefficients
from shortlist.inference.variables.curves import readable_parameters
from shortlist.reports.analysis import Analysis, Planned, Shrunk
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections.missing import complete_cases
from shortlist.reports.sections.performance import penalty_pictures
from shortlist.reports.selections import Compared, Searched
from shortlist.results.figures.effects import effects_caption, has_effects
from shortlist.results.figures.ranking import intervals_figure
from shortlist.results.model_summary import coefficient_tables, glance_table, percentages_table
from shortlist.results.set_effects import effects_table, hypotheses_table, ratios_table
from shortlist.selection.remarks import centring_notes
from shortlist.tables.cells import percent
from shortlist.tables.document import Kind, Table

SHOWN_ROWS = 200
MOST_SIZED = 100  # terms: the share of each takes a fit without it
MOST_HYPOTHESES = 8  # whose variables get a table each
SIDE_BY_SIDE = 4  # hypotheses that one table has room for
FROM_GLOBAL = (
    "So the estimates and intervals here come from the global model, which was fixed before the "
    "search."
)
FROM_LASSO = (
    "The rows are too few for the global model to stand in, so the estimates here are the lasso's, "
    "corrected for its shrinkage. Their intervals are approximate: a term that sums up many others "
    "may be credited with their effects."
)
ADJUSTERS = (
    "The other variables are here to adjust the exposure's effect. Their own may be confounded, or "
    "leave out what acts through the exposure."
)
SHARES = ("partial_eta2", "partial_deviance", "partial_r", "r_low", "r_high")


def after_search(analysis: Searched) -> Iterator[Block]:
    models, table = analysis.models, analysis.coefficients
    if models.candidates.whole.intervals is None:
        yield from _without_intervals(analysis)
        return
    own, centred = None if models.approximate else models.uncertainty, models.candidates.centred
    yield (
        "The intervals of a model that a search chose are too narrow, and its estimates too "
        f"large. {FROM_GLOBAL if own else FROM_LASSO} Each interval holds for its own effect, not "
        "for all of them at once."
    )
    yield from or_gap("The effect of each variable", _by_variable(analysis))
    tables = (
        effects_table(models.candidates, table),
        ratios_table(models.candidates, table),
        percentages_table(centred, table),
    )
    yield from (replace(each, shown_rows=SHOWN_ROWS) for each in tables if each)
    yield from _about(analysis, own, centring_notes(centred))
    if analysis.design.terms:
        sizes = standardised_coefficients(centred, table.drop(columns=["p_value", "clear"]))
        yield from _sizes(analysis, sizes, own)


def as_planned(analysis: Planned) -> Iterator[Block]:
    model = analysis.result
    yield from [ADJUSTERS] * bool(analysis.brief.exposure and len(analysis.findings.effects) > 1)
    for table in coefficient_tables(model.uncertainty, model.tidy(), model.level):
        yield replace(table, shown_rows=SHOWN_ROWS)
    yield glance_table(model.glance())
    yield from _about(analysis, model.uncertainty, [])
    if analysis.design.terms:
        yield from _sizes(analysis, model.standardised(), model.uncertainty)


def of_hypotheses(analysis: Compared) -> Iterator[Block]:
    table = hypotheses_table(analysis.models.models, analysis.level)
    count = len(analysis.hypotheses)
    yield (
        table if count <= SIDE_BY_SIDE else replace(table, shown_frame=None, shown_rows=SHOWN_ROWS)
    )
    for place, (name, findings) in enumerate(analysis.hypotheses.items()):
        if findings.effects and place < MOST_HYPOTHESES:
            yield findings.table(
                f"variable_effects_{place + 1}", f'Effect of each variable in "{name}"'
            )
    best = analysis.checked
    yield from kind_of(best.design).tables(best.fit, best.uncertainty, analysis.level)
    if notes := [*_readings(best.design, analysis.naming), *best.uncertainty.notes]:
        yield Items(notes)


def shrunken(analysis: Shrunk) -> Iterator[Block]:
    yield from analysis.result.summary().blocks
    yield from penalty_pictures(analysis, analysis.result)


def _by_variable(analysis: Analysis) -> Iterator[Block]:
    if analysis.findings.effects:
        yield from [ADJUSTERS] * bool(
            analysis.brief.exposure and len(analysis.findings.effects) > 1
        )
        yield analysis.findings.table()


def _about(analysis: Analysis, own: Uncertainty | None, notes: list[str]) -> Iterator[Block]:
    """What follows the coefficients: the kind's own tables, and how to read them all."""
    design = analysis.design
    if own:
        yield from kind_of(design).tables(own.fit, own, analysis.level)
    if notes := [*_readings(design, analysis.naming), *notes, *(own.notes if own else ())]:
        yield Items(notes)
    if own and analysis.whole:
        yield from or_gap("The complete rows' effects", complete_cases(own, analysis.whole.errors))


def _readings(design: Design, naming: Naming) -> Iterator[str]:
    yield from filter(None, [described(design).reading])
    levels, columns = design.encoding.layout.levels, set(design.columns)
    references = [
        f"{own[0]} for {naming.variable(node)}"
        for label, node in design.formula.variables.items()
        if len(own := levels.get(label, ())) > 1 and f"{label}[{own[0]}]" not in columns
    ]
    if references:
        yield f"Each level is set against its factor's reference: {listing(references, most=30)}."
    if any(len(term.key) > 1 and term.made_of & levels.keys() for term in design.formula.terms):
        yield "A main effect that interacts with a factor is that at the factor's reference level."


def _sizes(analysis: Analysis, table: pd.DataFrame, own: Uncertainty | None) -> Iterator[Block]:
    if len(analysis.findings.effects) > 2 and has_effects(analysis.design):
        picture = analysis.picture("effects", "Effects", effects_caption(analysis.design))
        if isinstance(analysis, Searched):  # the set's own plot would weigh its models at any cost
            table_of = analysis.models.candidates, analysis.coefficients, analysis.naming
            picture = picture._replace(draw=partial(intervals_figure, *table_of))
        yield picture
    if analysis.brief.exposure:
        return
    shown = [
        name for name in ("part", "term", "estimate", "conf_low", "conf_high") if name in table
    ]
    design = analysis.design.centred()
    notes = table.attrs["notes"][: 1 + design.encoding.centred]  # any other is about curves
    caption = analysis.naming.phrase(" ".join(notes), design.formula)
    if len(table := table[readable_parameters(design)[parameters_of(design).effects]]):
        yield Table("standardised", "Standardised effects", table, caption, {}, SHOWN_ROWS, shown)
    if own and len(analysis.design.terms) <= MOST_SIZED:
        yield from or_gap("The effect sizes", _shares(own, analysis.level))


def _shares(uncertainty: Uncertainty, level: float) -> Iterator[Block]:
    methods = kind_of(uncertainty.fit.design).methods(uncertainty.fit, uncertainty, level)
    if "effect_sizes" not in methods:
        return
    table = methods["effect_sizes"]()
    meaning = (
        "Partial η² is the share of the variation left by the other terms that a term explains."
    )
    parts = [meaning] * ("partial_eta2" in table)
    parts += [f"Intervals are {percent(level)}.", *table.attrs["notes"]]
    caption = " ".join(parts).replace("partial_deviance", "Partial deviance")
    kinds: dict[str, Kind] = dict.fromkeys((*SHARES, "conf_low", "conf_high"), "score")
    shown = list(table.dropna(axis=1, how="all"))
    yield Table("effect_sizes", "Effect sizes", table, caption, kinds, SHOWN_ROWS, shown)


def _without_intervals(analysis: Searched) -> Iterator[Block]:
    best = analysis.models.best
    yield (
        "No interval or effect size holds after this search, since the global model cannot be "
        "fitted. The best model's estimates are too large on average, because it was chosen for "
        f"them, and other rows might give other terms{analysis.see('stability')}."
    )
    table, caption = best.tidy(), "The best model's, in the data's own units."
    if analysis.lasso and (lasso := analysis.lasso.value):
        table["lasso"] = table.term.map(lasso.tidy().set_index("term").estimate)
        caption += " The lasso's are pulled towards zero on purpose."
    if scale := described(analysis.design).scale:
        caption += f" Effects are on the {scale} scale."
    yield Table("effects", "Estimates, without intervals", table, caption, shown_rows=SHOWN_ROWS)
    if has_effects(best.fit.design):
        yield analysis.picture("effects", "Effects", effects_caption(analysis.design))
