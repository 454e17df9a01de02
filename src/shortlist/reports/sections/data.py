"""The rows and variables."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from shortlist.core.kind import kind_of
from shortlist.data.columns import as_labels
from shortlist.design.design import Design
from shortlist.errors import counted, listing
from shortlist.impute.design import imputations_of
from shortlist.impute.wording import gap_counts
from shortlist.inference.marginal.settings import levels_of
from shortlist.inference.remarks import design_notes
from shortlist.inference.variables.listing import round_values, variables_in
from shortlist.plots.clouds import MOST_POINTS
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.sections import missing
from shortlist.reports.selections import Selection
from shortlist.reports.subjects import Group, described_columns, groups_table, variables_table
from shortlist.results.effect_words import spelled
from shortlist.results.figures.data import MOST_PANELS, numeric_predictors, predictors_of
from shortlist.results.wording import rows_used

MOST_GROUPS = 5
ROLES = {
    "weights": "weighted by {}",
    "counts": "counted as often as {} says",
    "sampling_weights": "weighted by the survey's {}",
    "sampling_strata": "sampled within the strata of {}",
}


def the_data(analysis: Analysis) -> Iterator[Block]:
    design, brief = analysis.design, analysis.brief
    origin, file = design.origin, brief.call.data.file
    uses = "Every model uses the same" if isinstance(analysis, Selection) else "The model uses"
    text = f"{uses} {rows_used(design)}{f' of {file}' if file else ''}."
    if design.clusters is not None:
        text += (
            f" They lie in {counted(len(design.clusters.levels), 'cluster')} of {origin.cluster}."
        )
    if drawn := how_drawn(design):
        text += f" They are {drawn}."
    yield f"{text} {brief.credit}".strip()
    if notes := design_notes(design):
        yield Items(notes)
    if brief.exposure and (groups := _by_exposure(design, brief.exposure)):
        columns = [name for name in described_columns(design) if name != brief.exposure]
        title = f"The subjects, by {analysis.naming.column(brief.exposure)}"
        yield groups_table("subjects", title, groups, columns, analysis.naming)
    else:
        imputed = gap_counts(own) if (own := imputations_of(design)) else {}
        gaps = {name: origin.gaps.get(name, 0) + imputed.get(name, 0) for name in design.data.whole}
        yield variables_table(design, gaps, analysis.naming)
    yield from or_gap("The missing values", missing.gaps(analysis.result, analysis.naming))
    first = analysis.named or analysis.predicting_design.formula.predictors
    yield from kind_of(design).data_pictures(design, first, analysis.naming)
    if not brief.exposure:
        yield from _pictures(analysis)


def how_drawn(design: Design) -> str:
    """Such as "weighted by w"."""
    roles = design.origin.roles
    return listing(words.format(roles[role]) for role, words in ROLES.items() if role in roles)


def _by_exposure(design: Design, name: str) -> dict[str, Group]:
    """A number is cut near its thirds."""
    if name not in design.data.whole:
        return {}
    column, levels = design.data[name], levels_of(design, name)
    if levels is not None and len(as_labels(column).without_unused().levels) == len(levels):
        labels = as_labels(column).without_unused()
        groups = {level: labels.codes == code for code, level in enumerate(labels.levels)}
    elif isinstance(column, np.ndarray):
        cuts = [-np.inf, *round_values(column, (1 / 3, 2 / 3)), np.inf]
        groups = {_band(*ends): (ends[0] < column) & (column <= ends[1]) for ends in pairwise(cuts)}
    else:
        return {}
    found = {label: Group(design, rows) for label, rows in groups.items() if rows.any()}
    return found if len(found) <= MOST_GROUPS else {}


def _band(low: float, high: float) -> str:
    parts = [f"over {spelled(low)}"] * bool(low > -np.inf)
    return ", ".join(parts + [f"up to {spelled(high)}"] * bool(high < np.inf))


def _pictures(analysis: Analysis) -> Iterator[Picture]:
    """With one or two variables, the plot of the predictions shows all that these would."""
    design = analysis.design
    if len(variables_in(design.formula)) <= 2 and analysis.predicting_design.terms:
        return
    if design.terms and kind_of(design).observed(design) is not None:
        caption = (
            "Lines join the means of bins, and diamonds mark each level's mean. Each panel ignores "
            "the other predictors."
        )
        caption += " Darker shades hold more rows." * (design.n > MOST_POINTS)
        if len(predictors_of(design)) > MOST_PANELS and analysis.result.procedure.selects:
            caption += " The chosen predictors were sure of a place, so they look strong."
        yield analysis.picture("data", "The response against each predictor", caption)
    if len(numeric_predictors(design)) > 2:
        caption = "Strongly correlated predictors can stand in for each other in a model."
        title = "Correlations between the numeric predictors"
        yield analysis.picture("correlations", title, caption)
