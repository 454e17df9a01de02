"""One model, and tests between models."""

from typing import Any

import pandas as pd

from shortlist.api.designs import build_design
from shortlist.core.kind import fit_design, require_spare_rows
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from shortlist.inference import nested
from shortlist.options import ErrorOptions, ModelOptions
from shortlist.results.model import Model, require_models
from shortlist.results.result import with_notes
from shortlist.signatures import public


@public("family", "weights", "event", "cluster")
def fit(formula: str, data: Any, *, model: ModelOptions, errors: ErrorOptions) -> Model:
    """Fit one model.

    Args:
        formula: In R's dialect, such as "log(mass) ~ habitat * elevation".
        data: A pandas, polars or Arrow table, or the path of a file.
    """
    source = as_source(data)
    fitted = fit_design(build_design(formula, source, model), bool(errors.firth))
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
    table = nested.anova([model.uncertainty for model in checked])
    return with_notes(table, (note for model in checked for note in model.notes))
