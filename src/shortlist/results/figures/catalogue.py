"""The groups of plots that several results have, by kind."""

from collections.abc import Sequence
from functools import partial

from shortlist.core.description import Picture
from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.options import PredictOptions
from shortlist.resampling.contest import usual_scores
from shortlist.resampling.scoring import NO_CHANCES
from shortlist.results.figures import data, validation
from shortlist.results.figures.missing import gap_plots
from shortlist.results.result import Plots, Trained, Undrawable


def _by_kind(pictures: Sequence[Picture]) -> Plots:
    return {picture.kind: picture.draw for picture in pictures}


def of_fit(fit: Fit, model: str, naming: Naming) -> Plots:
    return _by_kind(kind_of(fit.design).pictures(fit, model, naming))


def of_data(design: Design, first: Sequence[str], naming: Naming) -> Plots:
    kind = kind_of(design)
    plots = _by_kind(kind.data_pictures(design, first, naming))
    if kind.observed(design) is not None:
        plots["data"] = partial(data.data_figure, design, naming, first)
    if len(data.numeric_predictors(design)) < 2:
        return plots | {"correlations": Undrawable(data.NO_CORRELATIONS)}
    return plots | {"correlations": partial(data.correlations_figure, design, naming, first)}


def suited(plots: Plots, design: Design, options: PredictOptions, outcomes: object) -> Plots:
    """Chances have plots of their own, and a binary response none against its predictions."""
    kind = kind_of(design)
    if "observed" in plots and design.response.classes and not outcomes:
        plots = plots | {"observed": Undrawable(data.NO_OBSERVED)}
    if kind.tally(design.response, options) is None:
        return plots | dict.fromkeys(
            validation.OF_CHANCES, Undrawable(NO_CHANCES.format(kind.name))
        )
    return plots


def of_rows(result: Trained, own: Design, model: str, naming: Naming) -> Plots:
    """`own` has the terms that the result uses."""
    design, axis = result.design, "Predicted, on the rows that trained the model"
    predictor = result.predictor
    plots = _by_kind(kind_of(design).prediction_pictures(own, predictor, model, naming))
    if not described(design).relative:
        plots["observed"] = lambda: data.observed_figure(
            design, slice(None), predictor.predict(design.data), axis, predictor.outcomes, naming
        )
    plots |= of_data(design, () if own is design else own.formula.predictors, naming)
    plots |= gap_plots(result, naming)
    plots |= validation.chance_plots(
        lambda: {"": usual_scores(result.entrant)}, result.level, validation.UNSEEN
    )
    return suited(plots, design, PredictOptions(), predictor.outcomes)
