"""Which plots each result has, by kind. The first is the default."""

from collections.abc import Callable, Sequence
from functools import partial, singledispatch

from matplotlib.figure import Figure

from shortlist.core.description import Picture
from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of
from shortlist.design.design import Design
from shortlist.design.naming import Labelling, Naming
from shortlist.resampling.contest import usual_scores
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.figures import data, penalties, ranking, validation
from shortlist.results.figures.effects import effects_figure, has_effects
from shortlist.results.figures.missing import gap_plots
from shortlist.results.figures.predictions import predictions_figure
from shortlist.results.model import Model, centred_model
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Plots, Trained
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.wording import percent


@singledispatch
def plots_of(result: object, labels: Labelling) -> Plots:
    raise NotImplementedError(f"No plots are registered for {type(result).__name__}.")


@plots_of.register
def _of_model(model: Model, labels: Labelling) -> Plots:
    design, name = model.design, f"Estimate, with {percent(model.level)} interval"
    naming, predictor = design.naming.with_labels(labels), model.fit.predictor

    def effects() -> Figure:
        centred = centred_model(model)
        return effects_figure(centred.design, centred.tidy(), name, naming)

    def predictions() -> Figure:
        return predictions_figure(design, design, predictor, naming, model.uncertainty, model.level)

    return {
        **_leading(design, effects, predictions),
        **_of_kind(model.fit, "the model", naming),
        **_of_rows(model, model.level, design, "the model", naming),
    }


@plots_of.register
def _of_set(models: ModelSet, labels: Labelling) -> Plots:
    fit, naming = models.candidates.whole.fit, models.design.naming.with_labels(labels)
    return {
        "models": partial(ranking.models_figure, models, naming),
        "size": partial(ranking.size_figure, models),
        "importance": partial(ranking.importance_figure, models, naming),
        **_of_chosen(models.best, labels),
        **(_of_kind(fit, "the global model", naming) if fit else {}),
    }


@plots_of.register
def _of_chosen(best: ChosenModel, labels: Labelling) -> Plots:
    models, own, naming = best.models, best.fit.design, best.design.naming.with_labels(labels)
    return {
        "effects": partial(ranking.set_effects_figure, models, naming),
        "predictions": lambda: predictions_figure(
            best.design, own, best.fit.predictor, naming, models.uncertainty, models.level
        ),
        **_of_kind(best.fit, "the best model", naming),
        **_of_rows(best, models.level, own, "the best model", naming),
    }


@plots_of.register
def _of_average(average: Average, labels: Labelling) -> Plots:
    models, design = average.models, average.design
    naming = design.naming.with_labels(labels)

    def effects() -> Figure:
        if models.candidates.whole.intervals is None:
            name = "Averaged; no interval holds"
            return effects_figure(models.candidates.centred, average.tidy(), name, naming)
        table = models.judged.assign(averaged=average.tidy().estimate)
        return ranking.intervals_figure(models, table, naming)

    return {
        "effects": effects,
        "importance": partial(ranking.importance_figure, models, naming),
        "predictions": lambda: predictions_figure(
            design, design, average.outcome.predictor, naming, models.uncertainty, models.level
        ),
        **_of_rows(average, models.level, design, "the average", naming),
    }


@plots_of.register
def _of_shrinkage(result: Shrinkage, labels: Labelling) -> Plots:
    design, outcome = result.design, result.outcome
    own, naming = design.select(outcome.included), design.naming.with_labels(labels)
    return {
        "path": partial(penalties.path_figure, result, naming),
        "tuning": partial(penalties.tuning_figure, result),
        "effects": lambda: effects_figure(design, result.tidy(), "Shrunken estimate", naming),
        "predictions": lambda: predictions_figure(design, own, outcome.predictor, naming),
        **_of_rows(result, 0.95, own, "the shrunken model", naming),
    }


@plots_of.register
def _of_diagnostics(diagnostics: Diagnostics, labels: Labelling) -> Plots:
    fit = diagnostics.fit
    naming = fit.design.naming.with_labels(labels)
    return _of_kind(fit, "the model", naming) | _of_data(fit.design, (), naming)


def _leading(
    design: Design, effects: Callable[[], Figure], predictions: Callable[[], Figure]
) -> Plots:
    """A model of curves alone is better seen by its predictions."""
    plots = {"effects": effects, "predictions": predictions}
    return plots if has_effects(design) or not design.terms else dict(reversed(plots.items()))


def _by_kind(pictures: Sequence[Picture]) -> Plots:
    return {picture.kind: picture.draw for picture in pictures}


def _of_kind(fit: Fit, model: str, naming: Naming) -> Plots:
    return _by_kind(kind_of(fit.design).pictures(fit, model, naming))


def _of_data(design: Design, first: Sequence[str], naming: Naming) -> Plots:
    kind = kind_of(design)
    plots = _by_kind(kind.data_pictures(design, first, naming))
    if kind.observed(design) is not None:
        plots["data"] = partial(data.data_figure, design, naming, first)
    return plots | {"correlations": partial(data.correlations_figure, design, naming, first)}


def _of_rows(result: Trained, level: float, own: Design, model: str, naming: Naming) -> Plots:
    """`own` has the terms that the result uses."""
    design, axis = result.design, "Predicted, on the rows that trained the model"
    predictor = result.outcome.predictor
    plots = _by_kind(kind_of(design).prediction_pictures(own, predictor, model, naming))
    if not described(design).relative:
        plots["observed"] = lambda: data.observed_figure(
            design, slice(None), predictor.predict(design.data), axis, predictor.outcomes, naming
        )
    plots |= _of_data(design, () if own is design else own.formula.predictors, naming)
    plots |= gap_plots(result, naming)
    return plots | validation.chance_plots(
        lambda: {"": usual_scores(result.entrant)}, level, validation.UNSEEN
    )
