"""One model, and tests between models."""

from dataclasses import replace
from typing import Any

import pandas as pd

from shortlist.api.designs import build_design
from shortlist.core.kind import fit_design, require_few_levels, require_spare_rows
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.source import as_training
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.impute.design import imputations_of
from shortlist.inference import nested
from shortlist.options import ErrorOptions, ModelOptions, RunOptions
from shortlist.results.model import Model, require_models
from shortlist.results.result import with_notes
from shortlist.signatures import public


@public("family", "weights", "event", "cluster")
def fit(
    formula: str,
    data: Any,
    *,
    model: ModelOptions,
    errors: ErrorOptions,
    running: RunOptions,
) -> Model:
    """Fit one model.

    Args:
        formula: In R's dialect, such as "log(mass) ~ habitat * elevation".
        data: A pandas, polars or Arrow table, or the path of a file; or a list of such tables,
            imputed elsewhere.
    """
    source = as_training(data)
    design = build_design(formula, source, model, running)
    require_few_levels(design)
    fitted = fit_design(design, bool(errors.firth))
    require_spare_rows(fitted)
    return Model.of(fitted, source, errors)


@public()
def anova(*models: Model) -> pd.DataFrame:
    """Test nested models from `fit`, each against the next smaller one."""
    checked = require_models("anova", *models)
    if len(checked) < 2:
        raise ShortlistError("anova needs two or more models. For one model, use its drop1().")
    if len({bool(model.errors.robust) for model in checked}) > 1:
        raise ShortlistError("The models differ in the option robust. Fit them alike.")
    largest = max(checked, key=lambda model: model.fit.k).design
    table = nested.anova([_imputed_as(largest, model) for model in checked])
    return with_notes(table, (note for model in checked for note in model.notes))


def _imputed_as(largest: Design, model: Model) -> Uncertainty:
    """Refitted to the largest model's imputations, since its own lack the terms to be tested."""
    design = model.design
    imputed = imputations_of(design) or imputations_of(largest)
    if design is largest or not imputed or set(design.formula.predictors) - set(largest.data.whole):
        return model.uncertainty
    nested.check_comparable(design, largest)
    own = largest.as_model(design.encoding.layout, design.completions[0].reader)
    own = replace(own, origin=design.origin)
    return Model.of(fit_design(own, model.fit.firth), model.source, model.errors).uncertainty
