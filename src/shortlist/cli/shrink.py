"""`shortlist shrink`."""

from dataclasses import replace

import shortlist as sl
from shortlist.cli.options import (
    File,
    Formula,
    Interval,
    Level,
    Modelling,
    Output,
    Parallel,
    Predict,
    Predicting,
    Reading,
    Seed,
    Shrinking,
    folds_option,
    given,
)
from shortlist.cli.output import show, with_predictions
from shortlist.cli.plotting import Plot, PlotFile, ShrinkPlot
from shortlist.cli.predict import ModelFile, Save
from shortlist.options import (
    ModelOptions,
    PredictOptions,
    ShrinkOptions,
)


def shrink(
    file: File,
    formula: Formula,
    /,
    *,
    folds: str | None = None,
    seed: Seed = 0,
    predict: Predict = None,
    interval: Interval = None,
    level: Level = 0.95,
    save: Save = None,
    plot: Plot = None,
    plot_kind: ShrinkPlot = None,
    shrinking: Shrinking = ShrinkOptions(),
    modelling: Modelling = ModelOptions(),
    predicting: Predicting = PredictOptions(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Fit the lasso, ridge or the elastic net.

    Args:
        folds: A count (10 by default), loo, or a column of fold labels.
    """
    from shortlist.results.shrinkage_summary import path_coefficients

    model_file = ModelFile(save, file, predict)
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    with parallel.options() as workers:
        options = given(modelling, shrinking) | workers
        result = sl.shrink(formula, data, folds=folds_option(folds), seed=seed, **options)
    document = result.summary(whole_path=output.format == "json" or output.table is not None)
    if output.table is not None:  # far too long to show unasked
        document = replace(document, blocks=[*document.blocks, path_coefficients(result)])
    if predict:
        predictions = result.predict(
            reading.read_another(predict), interval, level, **given(predicting)
        )
        document = with_predictions(document, predictions, "On the scale of the response.", output)
    show(document, output)
    model_file.save(result)
    picture.save(result)
