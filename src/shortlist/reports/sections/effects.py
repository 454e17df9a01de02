"""Effects and their sizes. No interval comes from a model that the search chose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shortlist.core.kind import described, kind_of
from shortlist.core.uncertainty import Uncertainty
from shortlist.errors import listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.sections.missing import complete_cases
from shortlist.results.set_summary import effects_table, ratios_table
from shortlist.results.wording import percent
from shortlist.selection.remarks import centring_notes
from shortlist.tables.document import Kind, Table

SHOWN_ROWS = 200
FROM_GLOBAL = (
    "So the estimates and intervals here come from the global model, which was fixed before the "
    "search."
)
FROM_LASSO = (
    "The rows are too few for the global model to stand in, so the estimates here are the lasso's, "
    "corrected for its shrinkage. Their intervals are approximate: a term that sums up many others "
    "may be credited with their effects."
)
SHARES = (
    "partial_eta2",
    "partial_deviance",
    "conf_low",
    "conf_high",
    "partial_r",
    "r_low",
    "r_high",
)


def effects(analysis: Analysis) -> Iterator[Block]:
    models, design = analysis.models, analysis.models.design
    if models.candidates.whole.intervals is None:
        yield from _without_intervals(analysis)
        return
    own = None if models.approximate else models.uncertainty
    yield (
        "The intervals of a model that a search chose are too narrow, and its estimates too "
        f"large. {FROM_GLOBAL if own else FROM_LASSO} Each interval holds for its own effect, not "
        "for all of them at once."
    )
    tables = effects_table(models, analysis.effects), ratios_table(models, analysis.effects)
    yield from (replace(table, shown_rows=SHOWN_ROWS) for table in tables if table)
    notes = [*_references(analysis), *centring_notes(models.candidates.centred)]
    if own:
        yield from kind_of(design).tables(own.fit, own, models.level)
        notes += own.notes
    if notes:
        yield Items(notes)
    if own:
        yield from or_gap("The complete rows' effects", complete_cases(own, analysis.plan.errors))
    if not design.terms:
        return
    caption = "Standardised, so that effects in different units can be set side by side."
    yield Picture("effects", "Effects", caption, partial(models.plot, "effects"))
    table = analysis.standardised
    shown = ["term", "estimate", "conf_low", "conf_high"]
    caption = " ".join(table.attrs["notes"])
    kinds: dict[str, Kind] = dict.fromkeys(shown[1:], "share")
    yield Table("standardised", "Standardised effects", table, caption, kinds, SHOWN_ROWS, shown)
    if own:
        yield from or_gap("The effect sizes", _sizes(own, models.level))


def _references(analysis: Analysis) -> Iterator[str]:
    design = analysis.models.design
    levels, columns = design.encoding.layout.levels, set(design.columns)
    firsts = (f"{factor}[{own[0]}]" for factor, own in levels.items() if len(own) > 1)
    if references := [name for name in firsts if name not in columns]:
        yield f"Each level is set against its factor's reference: {listing(references, most=30)}."
    terms = design.formula.terms
    if any(len(term.key) > 1 and term.key & levels.keys() for term in terms):
        yield "A main effect that interacts with a factor is that at the factor's reference level."


def _sizes(uncertainty: Uncertainty, level: float) -> Iterator[Block]:
    methods = kind_of(uncertainty.fit.design).methods(uncertainty.fit, uncertainty, level)
    if "effect_sizes" not in methods:
        return
    table = methods["effect_sizes"]()
    meaning = (
        "Partial η² is the share of the variation left by the other terms that a term explains."
    )
    parts = [meaning] * ("partial_eta2" in table)
    parts += [f"Intervals are {percent(level)}, from the global model.", *table.attrs["notes"]]
    caption = " ".join(parts).replace("partial_deviance", "Partial deviance")
    kinds: dict[str, Kind] = dict.fromkeys(SHARES, "share")
    shown = list(table.dropna(axis=1, how="all"))
    yield Table("effect_sizes", "Effect sizes", table, caption, kinds, SHOWN_ROWS, shown)


def _without_intervals(analysis: Analysis) -> Iterator[Block]:
    models, best = analysis.models, analysis.models.best
    yield (
        "No interval or effect size holds after this search, since the global model cannot be "
        "fitted. The best model's estimates are too large on average, because it was chosen for "
        "them. Section 7 shows how often each term comes back on other draws of the rows."
    )
    table, caption = best.tidy(), "The best model's, in the data's own units."
    if lasso := analysis.lasso.value:
        table["lasso"] = table.term.map(lasso.tidy().set_index("term").estimate)
        caption += " The lasso's are pulled towards zero on purpose."
    if scale := described(models.design).scale:
        caption += f" Effects are on the {scale} scale."
    yield Table("effects", "Estimates, without intervals", table, caption, shown_rows=SHOWN_ROWS)
    if best.fit.design.terms:
        caption = "Standardised, so that effects in different units can be set side by side."
        yield Picture("effects", "Effects", caption, partial(models.plot, "effects"))
