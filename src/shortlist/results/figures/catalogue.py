"""Which plots each result has, by kind. The first is the default."""

from collections.abc import Sequence
from functools import partial, singledispatch

from matplotlib.figure import Figure

from shortlist.core.description import Picture
from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of
from shortlist.design.design import Design
from shortlist.resampling.contest import usual_scores
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.figures import data, penalties, ranking, validation
from shortlist.results.figures.effects import effects_figure, standardised_figure
from shortlist.results.figures.missing import gap_plots
from shortlist.results.figures.predictions import predictions_figure
from shortlist.results.model import Model
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Plots, Trained
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.wording import percent


@singledispatch
def plots_of(result: object) -> Plots:
    raise NotImplementedError(f"No plots are registered for {type(result).__name__}.")


@plots_of.register
def _of_model(model: Model) -> Plots:
    design, name = model.design, f"Estimate, with {percent(model.level)} interval"
    return {
        "effects": lambda: standardised_figure(design, model.standardised(), name),
        "predictions": partial(
            predictions_figure, design, design, model.fit.predictor, model.uncertainty, model.level
        ),
        **_of_kind(model.fit, "the model"),
        **_of_rows(model, model.level, design, "the model"),
    }


@plots_of.register
def _of_set(models: ModelSet) -> Plots:
    fit = models.candidates.whole.fit
    return {
        "models": partial(ranking.models_figure, models),
        "size": partial(ranking.size_figure, models),
        "importance": partial(ranking.importance_figure, models),
        **_of_chosen(models.best),
        **(_of_kind(fit, "the global model") if fit else {}),
    }


@plots_of.register
def _of_chosen(best: ChosenModel) -> Plots:
    models, own = best.models, best.fit.design
    return {
        "effects": partial(ranking.set_effects_figure, models),
        "predictions": lambda: predictions_figure(
            best.design, own, best.fit.predictor, models.uncertainty, models.level
        ),
        **_of_kind(best.fit, "the best model"),
        **_of_rows(best, models.level, own, "the best model"),
    }


@plots_of.register
def _of_average(average: Average) -> Plots:
    models, design = average.models, average.design

    def effects() -> Figure:
        if models.candidates.whole.intervals is None:
            return effects_figure(design, average.tidy(), "Averaged; no interval holds")
        table = models.judged.assign(averaged=average.tidy().estimate)
        return ranking.intervals_figure(models, table)

    return {
        "effects": effects,
        "importance": partial(ranking.importance_figure, models),
        "predictions": lambda: predictions_figure(
            design, design, average.outcome.predictor, models.uncertainty, models.level
        ),
        **_of_rows(average, models.level, design, "the average"),
    }


@plots_of.register
def _of_shrinkage(result: Shrinkage) -> Plots:
    design, outcome = result.design, result.outcome
    own = design.select(outcome.included)
    return {
        "path": partial(penalties.path_figure, result),
        "tuning": partial(penalties.tuning_figure, result),
        "effects": lambda: effects_figure(design, result.tidy(), "Shrunken estimate"),
        "predictions": lambda: predictions_figure(design, own, outcome.predictor),
        **_of_rows(result, 0.95, own, "the shrunken model"),
    }


@plots_of.register
def _of_diagnostics(diagnostics: Diagnostics) -> Plots:
    return _of_kind(diagnostics.fit, "the model") | _of_data(diagnostics.fit.design, ())


def _by_kind(pictures: Sequence[Picture]) -> Plots:
    return {picture.kind: picture.draw for picture in pictures}


def _of_kind(fit: Fit, model: str) -> Plots:
    return _by_kind(kind_of(fit.design).pictures(fit, model))


def _of_data(design: Design, first: Sequence[str]) -> Plots:
    kind = kind_of(design)
    plots = _by_kind(kind.data_pictures(design, first))
    if kind.observed(design) is not None:
        plots["data"] = partial(data.data_figure, design, first)
    return plots | {"correlations": partial(data.correlations_figure, design, first)}


def _of_rows(result: Trained, level: float, own: Design, model: str) -> Plots:
    """`own` has the terms that the result uses."""
    design, axis = result.design, "Predicted, on the rows that trained the model"
    predictor = result.outcome.predictor
    plots = _by_kind(kind_of(design).prediction_pictures(own, predictor, model))
    if not described(design).relative:
        plots["observed"] = lambda: data.observed_figure(
            design, slice(None), predictor.predict(design.data), axis, predictor.outcomes
        )
    plots |= _of_data(design, () if own is design else own.formula.predictors)
    plots |= gap_plots(result)
    return plots | validation.chance_plots(
        lambda: {"": usual_scores(result.entrant)}, level, validation.UNSEEN
    )
