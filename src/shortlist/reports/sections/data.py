"""The rows and variables, and the models that were considered."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from shortlist.core.kind import described, kind_of, parameters_of
from shortlist.data.columns import Column, Labels, as_labels
from shortlist.design.design import Design
from shortlist.errors import counted, listing
from shortlist.impute.design import imputations_of
from shortlist.impute.wording import gap_counts
from shortlist.inference.remarks import design_notes
from shortlist.plots.clouds import MOST_POINTS
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Code, Items, Picture, or_gap
from shortlist.reports.sections import missing
from shortlist.results.figures.data import (
    MOST_PANELS,
    is_two_valued,
    numeric_predictors,
    predictors_of,
    present,
)
from shortlist.results.wording import rows_used
from shortlist.tables.cells import format_value
from shortlist.tables.document import Table

SHOWN_VARIABLES = 25
SHOWN_LEVELS = 8
ROLES = {
    "weights": "weighted by {}",
    "counts": "counted as often as {} says",
    "sampling_weights": "weighted by the survey's {}",
    "sampling_strata": "sampled within the strata of {}",
}


def the_data(analysis: Analysis) -> Iterator[Block]:
    models, design, file = analysis.models, analysis.models.design, analysis.call.data.file
    origin = design.origin
    text = f"Every model uses the same {rows_used(design)}{f' of {file}' if file else ''}."
    if design.clusters is not None:
        text += (
            f" They lie in {counted(len(design.clusters.levels), 'cluster')} of {origin.cluster}."
        )
    if drawn := how_drawn(design):
        text += f" They are {drawn}."
    yield f"{text} {analysis.credit}".strip()
    if notes := design_notes(design):
        yield Items(notes)
    names = dict.fromkeys([*design.formula.response.names(), *design.formula.predictors])
    imputed = gap_counts(own) if (own := imputations_of(design)) else {}
    rows = [
        (name, origin.gaps.get(name, 0) + imputed.get(name, 0), *_summary(design.data[name]))
        for name in names
    ]
    table = pd.DataFrame(rows, columns=["variable", "missing", "mean", "sd", "values"])
    caption = (
        "Missing counts rows of the whole table. The rest describes the rows used, unweighted."
    )
    yield Table("variables", "Variables", table, caption, shown_rows=SHOWN_VARIABLES)
    yield from or_gap("The missing values", missing.gaps(models))
    yield from kind_of(design).data_pictures(design, models.best.fit.design.formula.predictors)
    if design.terms and kind_of(design).observed(design) is not None:
        yield _response_picture(analysis)
    if len(numeric_predictors(design)) > 1:
        caption = "Strongly correlated predictors can stand in for each other in a model."
        title = "Correlations between the numeric predictors"
        yield Picture("correlations", title, caption, partial(models.plot, "correlations"))


def _response_picture(analysis: Analysis) -> Picture:
    models, design = analysis.models, analysis.models.design
    caption = (
        "Lines join the means of bins, and diamonds mark each level's mean. Each panel ignores the "
        "other predictors."
    )
    caption += " Darker shades hold more rows." * (design.n > MOST_POINTS)
    if len(predictors_of(design)) > MOST_PANELS:
        caption += " The best model's predictors were sure of a place, so they look strong."
    title = "The response against each predictor"
    return Picture("data", title, caption, partial(models.plot, "data"))


def how_drawn(design: Design) -> str:
    """Such as "weighted by w"."""
    roles = design.origin.roles
    return listing(words.format(roles[role]) for role, words in ROLES.items() if role in roles)


def _summary(column: Column) -> tuple[float, float, str]:
    if not len(column := present(column)):
        return np.nan, np.nan, ""
    if isinstance(column, Labels) or is_two_valued(column):
        column = as_labels(column)
        counts = zip(column.levels, np.bincount(column.codes), strict=False)
        levels = (f"{level} ({count:,})" for level, count in counts if count)
        return np.nan, np.nan, listing(levels, most=SHOWN_LEVELS)
    low, high = (format_value(end, "count") for end in (column.min(), column.max()))
    with np.errstate(all="ignore"):
        mean, deviation = column.mean(), column.std(ddof=1)
    rounding = abs(mean) < 1e-12 * deviation  # as in a column that was centred
    return 0.0 if rounding else mean, deviation, f"{low} to {high}"


def candidate_set(analysis: Analysis) -> Iterator[Block]:
    models, design = analysis.models, analysis.models.design
    yield (
        f"The global model is a {family_words(design)} with {counted(len(design.terms), 'term')} "
        f"and {counted(len(parameters_of(design)), 'coefficient')}:"
    )
    yield Code(design.formula.brief if len(design.terms) > 100 else str(design.formula))
    yield " ".join(
        [f"The candidates are {model_count(analysis)} made from its terms.", *analysis.choices]
    )
    rules = list(rules_of(analysis))
    if rules:
        yield Items([f"{rule}." for rule in rules])
    if analysis.choices:
        yield "The options max_terms and method override these choices."
    if models.uncertainty is not None and models.n_models > design.n:
        yield (
            "There are more models than rows, so some will fit well by chance. Sections 7 and 8 "
            "show how much of the result survives."
        )


def family_words(design: Design) -> str:
    kind = described(design).title
    return kind if kind.startswith(("Poisson", "Cox")) else kind[0].lower() + kind[1:]


def model_count(analysis: Analysis) -> str:
    count = analysis.models.candidates.count
    noun = "model" if count.models == 1 else "models"
    return f"the {'roughly ' * (not count.exact)}{format_value(count.models, 'count')} {noun}"


def rules_of(analysis: Analysis) -> Iterator[str]:
    design, space = analysis.models.design, analysis.plan.constraints.space
    formula, terms = design.formula, np.array(design.terms, object)
    if len(design.owner) > len(terms) + formula.intercept:
        yield "A term of several coefficients, such as a factor, enters or leaves whole"
    if any(formula.parents):
        yield "An interaction or a power appears only with the simpler terms that it contains"
    fixed = [node.label for node in formula.offsets] + [own.label for own in formula.structure]
    if always := [*terms[space.keep], *fixed]:
        yield f"Every model holds {listing(always)}"
    if space.max_terms < len(terms):
        yield f"No model has more than {counted(space.max_terms, 'term')}"
    if space.clashes.any():
        pairs = (f"{terms[a]} with {terms[b]}" for a, b in np.argwhere(np.triu(space.clashes)))
        yield f"No model holds {listing(pairs, 'or')}"
