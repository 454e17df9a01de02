"""`shortlist shrink`."""

from dataclasses import replace

import shortlist as sl
from shortlist.cli.options import (
    File,
    Formula,
    Level,
    Modelling,
    Output,
    Parallel,
    Reading,
    Seed,
    Shrinking,
    folds_option,
    given,
)
from shortlist.cli.output import show
from shortlist.cli.plotting import Plot, PlotFile, ShrinkPlot
from shortlist.cli.using import ModelFile, Predict, Save, Scoring
from shortlist.options import (
    ModelOptions,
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
    level: Level = 0.95,
    save: Save = None,
    plot: Plot = None,
    plot_kind: ShrinkPlot = None,
    shrinking: Shrinking = ShrinkOptions(),
    modelling: Modelling = ModelOptions(),
    scoring: Scoring = Scoring(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Fit the lasso, ridge or the elastic net. --table path_coefficients gives the whole path.

    Args:
        folds: A count (10 by default), loo, or a column of fold labels.
    """
    from shortlist.tables.document import Table

    model_file = ModelFile(save, file, predict)
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    with parallel.options() as workers:
        options = given(modelling, shrinking) | workers
        result = sl.shrink(formula, data, folds=folds_option(folds), seed=seed, **options)
    document = result.summary(whole_path=output.format == "json" or output.table is not None)
    if output.table is not None:  # far too long to show unasked
        caption = "Standardised is the change for one standard deviation of the column."
        title = "Coefficients along the path"
        table = Table("path_coefficients", title, result.coefficients(), caption)
        document = replace(document, blocks=[*document.blocks, table])
    show(scoring.of_file(document, result, predict, reading, output, level=level), output)
    scoring.warn_if_idle(predict)
    model_file.save(result)
    picture.save(result)
