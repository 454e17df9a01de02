"""The printed summary of one model."""

from typing import TYPE_CHECKING

import pandas as pd

from shortlist.errors import listing
from shortlist.models.fit import Fit
from shortlist.results.wording import capitalised, model_kind, percent, rows_used
from shortlist.tables.cells import format_value
from shortlist.tables.document import Document, Kind, Table

if TYPE_CHECKING:
    from shortlist.results.model import Model

MOST_TESTED_TERMS = 50  # past this, refitting without each term is left to drop1()
RATES = ("accuracy", "sensitivity", "specificity", "false_positive_rate", "false_negative_rate")


def summarise_model(model: "Model", threshold: float) -> Document:
    fit, design, glance, table = model.fit, model.design, model.glance(), model.tidy()
    method = f"the {percent(model.level)} interval, from {model.uncertainty.method}"
    blocks: list[str | Table] = [
        f"{fit_sentence(fit, glance)} {_clear_effects(table, model.level)}",
        Table("coefficients", "Coefficients", table, f"Lower and Upper are {method}."),
    ]
    if ratio := fit.family.ratio:
        ratios = model.tidy(exponentiate=True)[["term", "estimate", "conf_low", "conf_high"]]
        caption = f"Each {ratio} is for one unit more, or a level against the reference; 1 is none."
        if (design.owner >= 0).any():
            blocks.append(
                Table("ratios", f"{capitalised(ratio)}s", ratios[design.owner >= 0], caption)
            )
    if 0 < len(design.terms) <= MOST_TESTED_TERMS:
        caption = "Each row tests the model against itself without that whole term."
        blocks.append(Table("tests", "Dropping each term", model.drop1(), caption))
    blocks.append(glance_table(glance))
    if design.response.classes:
        blocks += _confusion(model.confusion(threshold))
    penalised = ", with Firth's penalty" * fit.firth
    return Document(
        f"{model_kind(fit.family)}{penalised}: {design.formula.brief}", blocks, model.notes
    )


def fit_sentence(fit: Fit, glance: pd.DataFrame) -> str:
    row, fitted = glance.iloc[0], f"Fitted to {rows_used(fit.design)}"
    share, what = (row.r2, "variation") if "r2" in row else (row.pseudo_r2, "deviance")
    if pd.isna(share):
        return f"{fitted}."
    about = "" if fit.design.formula.intercept else " about zero"
    response = fit.design.formula.response.label
    return f"{fitted}, the model explains {share:z.1%} of the {what}{about} in {response}."


def glance_table(glance: pd.DataFrame) -> Table:
    hidden = ("df_residual", "null_deviance", "mcfadden_r2", "aic")
    shown = [name for name in glance.dropna(axis=1) if name not in hidden]
    return Table("fit", "Fit", glance, shown_columns=shown)


def _clear_effects(table: pd.DataFrame, level: float) -> str:
    effects = table[table.term != "(Intercept)"]
    if effects.empty:
        return ""
    clear = effects.term[(effects.conf_low > 0) | (effects.conf_high < 0)]
    if clear.empty:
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
