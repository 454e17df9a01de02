"""The printed summary of one model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of
from shortlist.design.design import Design
from shortlist.errors import listing
from shortlist.inference.retransforming import transform_of
from shortlist.inference.variables.curves import readable_parameters
from shortlist.results.wording import capitalised, percent, rows_used, with_gaps
from shortlist.tables.cells import format_value
from shortlist.tables.document import Document, Kind, Table

if TYPE_CHECKING:
    from shortlist.results.model import Model

MOST_TESTED_TERMS = 50  # past this, refitting without each term is left to drop1()
RATES = ("accuracy", "sensitivity", "specificity", "false_positive_rate", "false_negative_rate")


def summarise_model(model: "Model", threshold: float) -> Document:
    fit, design, glance, table = model.fit, model.design, model.glance(), model.tidy()
    uncertainty = model.uncertainty
    opening = [
        with_gaps(fit_sentence(fit), design),
        uncertainty.lead,
        _clear_effects(fit, table, model.level),
    ]
    blocks: list[str | Table] = [" ".join(filter(None, opening)), *coefficient_tables(model)]
    blocks += kind_of(design).tables(fit, uncertainty, model.level)
    if 0 < len(design.terms) <= MOST_TESTED_TERMS:
        caption = "Each row tests the model against itself without that whole term."
        blocks.append(Table("tests", "Dropping each term", model.drop1(), caption))
    blocks.append(glance_table(glance))
    if design.response.classes and design.response.proportions:
        blocks += _confusion(model.confusion(threshold))
    title = described(design).title + ", with Firth's penalty" * fit.firth
    notes = [note for note in model.notes if note != uncertainty.lead]
    return Document(f"{title}: {design.formula.brief}", blocks, notes)


def coefficient_tables(model: "Model") -> list[Table]:
    """As they are, and where they can be read so, as ratios or percentages."""
    design, table, readable = model.design, model.tidy(), readable_parameters(model.design)
    method = f"the {percent(model.level)} interval, from {model.uncertainty.method}"
    tables = [Table("coefficients", "Coefficients", table, f"Lower and Upper are {method}.")]
    if (ratio := described(design).ratio) and readable.any():
        shown = [*model.fit.parameters.labels(), "estimate", "conf_low", "conf_high"]
        ratios = model.tidy(exponentiate=True)[shown][readable]
        caption = f"Each {ratio} is for one unit more, or a level against the reference; 1 is none."
        tables.append(Table("ratios", f"{capitalised(ratio)}s", ratios, caption))
    return [*tables, *filter(None, [percentages_table(design, table)])]


def fit_sentence(fit: Fit) -> str:
    achieved = kind_of(fit.design).achievement(fit)
    return f"Fitted to {rows_used(fit.design)}{achieved and ', the model '}{achieved}."


def percentages_table(design: Design, coefficients: pd.DataFrame) -> Table | None:
    """The effects on a logged response."""
    transform, readable = transform_of(design.formula.response), readable_parameters(design)
    if described(design).scale or not (transform and transform.log_base and readable.any()):
        return None
    table = coefficients[readable][["term", "estimate", "conf_low", "conf_high"]]
    with np.errstate(over="ignore"):
        table = table.assign(**100 * np.expm1(transform.log_base * table.drop(columns="term")))
    response = transform.operand.label + f" + {transform.constant:g}" * bool(transform.constant)
    caption = (
        f"Each is the percentage by which {response} is higher for one unit more, or for a level "
        "against the reference."
    )
    return Table("percentages", "Effects as percentages", table, caption)


def glance_table(glance: pd.DataFrame) -> Table:
    hidden: tuple[str, ...] = ("df_residual", "null_deviance", "mcfadden_r2", "aic")
    hidden += ("individuals",) * bool(glance.individuals[0] == glance.n[0])
    shown = [name for name in glance.dropna(axis=1) if name not in hidden]
    return Table("fit", "Fit", glance, shown_columns=shown)


def _clear_effects(fit: Fit, table: pd.DataFrame, level: float) -> str:
    if not (effects := fit.parameters.effects).any():
        return ""
    clear = fit.parameters.named(
        effects & ((table.conf_low > 0) | (table.conf_high < 0)).to_numpy()
    )
    if not clear:
        return f"Every effect's {percent(level)} interval includes zero."
    return f"The {percent(level)} interval excludes zero for {listing(clear)}."


def _confusion(table: pd.DataFrame) -> list[str | Table]:
    row = table.iloc[0]
    counts = [format_value(value, "count") for value in row.iloc[1:5]]
    caption = (
        f"True positives {counts[0]}, false positives {counts[1]}, false negatives {counts[2]}, "
        f"true negatives {counts[3]}. These rows also trained the model: expect worse on new ones."
    )
    kinds: dict[str, Kind] = dict.fromkeys(("threshold", *RATES), "share")
    return [Table("confusion", "Classification", table, caption, kinds, None, list(kinds))]
