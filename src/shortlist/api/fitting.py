"""One model, and tests between models."""

from typing import Any

import pandas as pd

from shortlist.data.source import as_source
from shortlist.design.building import DesignOptions, build_design
from shortlist.errors import ShortlistError, confidence_level
from shortlist.inference import nested
from shortlist.models.fitting import fit_design, require_spare_rows
from shortlist.results.model import Model, require_models
from shortlist.results.result import with_notes


def fit(
    formula: str,
    data: Any,
    family: str | None = None,
    weights: str | None = None,
    event: object = None,
    cluster: str | None = None,
    *,
    link: str | None = None,
    robust: bool = False,
    firth: bool = False,
    level: float = 0.95,
) -> Model:
    """Fit one linear or generalised linear model.

    Args:
        formula: In R's dialect, such as "log(mass) ~ habitat * elevation".
        data: A pandas, polars or Arrow table, or the path of a file.
        family: gaussian, binomial, poisson, negbin, gamma, quasibinomial or quasipoisson. The
            default is binomial for a binary or cbind response, and otherwise gaussian.
        weights: The column of prior weights: precisions, or a proportion's trials.
        event: The label of a binary response that counts as the event.
        cluster: The column of sites or subjects. Errors then allow for their correlation.
        link: Another link: probit or cloglog for proportions, log for gamma.
        robust: Use errors that hold under unequal variance.
        firth: Use Firth's penalty, which keeps estimates finite under separation.
        level: The confidence level of intervals.
    """
    level, source = confidence_level(level), as_source(data)
    design = build_design(formula, source, DesignOptions(family, link, weights, event, cluster))
    if firth and design.family.name not in ("binomial", "poisson"):
        raise ShortlistError(
            f"Firth's penalty is for the binomial and poisson families, not {design.family.name}."
        )
    fitted = fit_design(design, firth)
    require_spare_rows(fitted)
    return Model(fitted, source, robust, level)


def anova(*models: Model) -> pd.DataFrame:
    """Test nested models from `fit`, each against the next smaller one."""
    checked = require_models("anova", *models)
    if len(checked) < 2:
        raise ShortlistError("anova needs two or more models. For one model, use its drop1().")
    table = nested.anova([model.uncertainty for model in checked])
    return with_notes(table, (note for model in checked for note in model.notes))
