"""Which plots each result has, by kind. The first is the default."""

from collections.abc import Sequence
from functools import partial, singledispatch

from matplotlib.figure import Figure

from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of
from shortlist.resampling.contest import usual_scores
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.figures import data, penalties, ranking, validation
from shortlist.results.figures.effects import effects_figure, standardised_figure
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
        **_of_rows(model, model.level),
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
        **_of_rows(best, models.level, own.formula.predictors),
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
        **_of_rows(average, models.level),
    }


@plots_of.register
def _of_shrinkage(result: Shrinkage) -> Plots:
    design, outcome = result.design, result.outcome
    return {
        "path": partial(penalties.path_figure, result),
        "tuning": partial(penalties.tuning_figure, result),
        "effects": lambda: effects_figure(design, result.tidy(), "Shrunken estimate"),
        "predictions": lambda: predictions_figure(
            design, design.select(outcome.included), outcome.predictor
        ),
        **_of_rows(result, 0.95, result.terms),
    }


@plots_of.register
def _of_diagnostics(diagnostics: Diagnostics) -> Plots:
    design = diagnostics.fit.design
    return {
        **_of_kind(diagnostics.fit, "the model"),
        "data": partial(data.data_figure, design),
        "correlations": partial(data.correlations_figure, design),
    }


def _of_kind(fit: Fit, model: str) -> Plots:
    return {picture.kind: picture.draw for picture in kind_of(fit.design).pictures(fit, model)}


def _of_rows(result: Trained, level: float, first: Sequence[str] = ()) -> Plots:
    design, axis = result.design, "Predicted, on the rows that trained the model"
    return {
        "observed": lambda: data.observed_figure(
            design, design.y, result.outcome.predictor.predict(design.data), axis
        ),
        "data": partial(data.data_figure, design, first),
        "correlations": partial(data.correlations_figure, design, first),
        **validation.chance_plots(
            lambda: {"": usual_scores(result.entrant)}, level, validation.UNSEEN
        ),
    }
