"""The sentences and tables of one model's summary. The report uses them too."""

import numpy as np
import pandas as pd

from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of
from shortlist.core.uncertainty import Uncertainty
from shortlist.design.design import Design
from shortlist.errors import listing
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.retransforming import transform_of
from shortlist.inference.variables.curves import readable_parameters
from shortlist.results.wording import rows_used
from shortlist.tables.cells import capitalised, format_value, percent
from shortlist.tables.document import Kind, Table

RATES = ("accuracy", "sensitivity", "specificity", "false_positive_rate", "false_negative_rate")


def coefficient_tables(uncertainty: Uncertainty, table: pd.DataFrame, level: float) -> list[Table]:
    """As they are, and where they can be read so, as ratios or percentages."""
    fit, design = uncertainty.fit, uncertainty.fit.design
    readable = readable_parameters(design)
    method = f"the {percent(level)} interval, from {uncertainty.method}"
    tables = [Table("coefficients", "Coefficients", table, f"Lower and Upper are {method}.")]
    if (ratio := described(design).ratio) and readable.any():
        shown = [*fit.parameters.labels(), "estimate", "conf_low", "conf_high"]
        ratios = as_ratios(table, design)[shown][readable]
        caption = f"Each {ratio} is for one unit more, or a level against the reference; 1 is none."
        tables.append(Table("ratios", f"{capitalised(ratio)}s", ratios, caption + _held(design)))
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
    return Table("percentages", "Effects as percentages", table, caption + _held(design))


def _held(design: Design) -> str:
    interacts = any(len(term.variables) > 1 for term in design.formula.terms)
    where = "means" if design.encoding.centred else "zero"
    return (
        f" A term inside an interaction is at its partners' reference levels or {where}."
    ) * interacts


def glance_table(glance: pd.DataFrame) -> Table:
    hidden: tuple[str, ...] = ("df_residual", "null_deviance", "mcfadden_r2", "aic")
    hidden += ("individuals",) * bool(glance.individuals[0] == glance.n[0])
    shown = [name for name in glance.dropna(axis=1) if name not in hidden]
    return Table("fit", "Fit", glance, shown_columns=shown)


def clear_sentence(fit: Fit, table: pd.DataFrame, level: float) -> str:
    if not (effects := fit.parameters.effects).any():
        return ""
    clear = fit.parameters.named(
        effects & ((table.conf_low > 0) | (table.conf_high < 0)).to_numpy()
    )
    if not clear:
        return f"Every effect's {percent(level)} interval includes zero."
    return f"The {percent(level)} interval excludes zero for {listing(clear)}."


def confusion_table(table: pd.DataFrame) -> Table:
    row = table.iloc[0]
    counts = [format_value(value, "count") for value in row.iloc[1:5]]
    caption = (
        f"True positives {counts[0]}, false positives {counts[1]}, false negatives {counts[2]}, "
        f"true negatives {counts[3]}. These rows also trained the model: expect worse on new ones."
    )
    kinds: dict[str, Kind] = dict.fromkeys(("threshold", *RATES), "share")
    return Table("confusion", "Classification", table, caption, kinds, None, list(kinds))
