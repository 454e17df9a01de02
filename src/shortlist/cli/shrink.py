"""`shortlist shrink`."""

from dataclasses import replace
from typing import Literal

import shortlist as sl
from shortlist.cli.options import (
    File,
    Formula,
    Modelling,
    Output,
    Parallel,
    Predict,
    Reading,
    Seed,
    folds_option,
)
from shortlist.cli.output import show, with_predictions
from shortlist.cli.plotting import Plot, PlotFile, ShrinkPlot


def shrink(
    file: File,
    formula: Formula,
    /,
    *,
    alpha: float = 1.0,
    penalty: float | None = None,
    keep: list[str] | None = None,
    criterion: Literal["cv", "aicc", "bic"] = "cv",
    folds: str | None = None,
    rule: Literal["min", "1se"] = "min",
    relax: bool = False,
    gamma: float | None = None,
    n_penalties: int = 100,
    seed: Seed = 0,
    predict: Predict = None,
    plot: Plot = None,
    plot_kind: ShrinkPlot = None,
    modelling: Modelling = Modelling(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Fit the lasso, ridge or the elastic net.

    Args:
        alpha: 1 for the lasso, 0 for ridge, and between them the elastic net.
        penalty: Its size. By default the criterion chooses it.
        keep: A term that is not penalised. Repeat it for several.
        criterion: What chooses the penalty.
        folds: A count (10 by default), loo, or a column of fold labels.
        rule: The least error, or the largest penalty within one standard error of it.
        relax: Blend the fit with an unpenalised one of the terms that it keeps.
        gamma: The penalised fit's share in that blend, from 0 to 1.
        n_penalties: The length of the path.
    """
    from shortlist.results.shrinkage_summary import path_coefficients

    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    with parallel.options() as workers:
        result = sl.shrink(
            formula,
            data,
            alpha=alpha,
            penalty=penalty,
            folds=folds_option(folds),
            keep=keep or (),
            criterion=criterion,
            rule=rule,
            relax=relax,
            gamma=gamma,
            n_penalties=n_penalties,
            seed=seed,
            **modelling.options(),
            **workers,
        )
    document = result.summary(whole_path=output.format == "json" or output.table is not None)
    if output.table is not None:  # far too long to show unasked
        document = replace(document, blocks=[*document.blocks, path_coefficients(result)])
    if predict:
        predictions = result.predict(reading.read_another(predict))
        document = with_predictions(document, predictions, "On the scale of the response.", output)
    show(document, output)
    picture.save(result)
