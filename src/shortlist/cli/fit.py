"""`shortlist fit`."""

import shortlist as sl
from shortlist.cli.effects import Effects
from shortlist.cli.options import (
    Errors,
    File,
    Formula,
    Modelling,
    Output,
    Parallel,
    Reading,
    Seed,
    given,
)
from shortlist.cli.output import show
from shortlist.cli.plotting import FitPlot, Plot, PlotFile
from shortlist.cli.using import ModelFile, Predict, Save, Scoring
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
)


def fit(
    file: File,
    formula: Formula,
    /,
    *,
    threshold: float = 0.5,
    predict: Predict = None,
    save: Save = None,
    plot: Plot = None,
    plot_kind: FitPlot = None,
    seed: Seed = 0,
    modelling: Modelling = ModelOptions(),
    errors: Errors = ErrorOptions(),
    effects: Effects = Effects(),
    scoring: Scoring = Scoring(),
    reading: Reading = Reading(),
    output: Output = Output(),
    parallel: Parallel = Parallel(),
) -> None:
    """Fit one model.

    Args:
        threshold: The chance from which a binary model predicts the event.
    """
    model_file = ModelFile(save, file, predict)
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    with parallel.options() as workers:
        model = sl.fit(formula, data, seed=seed, **given(modelling, errors), **workers)
    document = effects.added_to(model.summary(threshold), model, scoring)
    show(scoring.of_file(document, model, predict, reading, output, "confidence"), output)
    scoring.warn_if_idle(predict, effects.of_predictions)
    model_file.save(model)
    picture.save(model)
