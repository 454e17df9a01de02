"""`shortlist report`."""

import shortlist as sl
from shortlist.cli.options import (
    Choosing,
    Errors,
    File,
    Formula,
    Modelling,
    Output,
    Parallel,
    Predicting,
    Reading,
    Searching,
    Seed,
    folds_option,
    given,
)
from shortlist.cli.output import show, warn
from shortlist.cli.plotting import Plot, PlotFile, ReportPlot
from shortlist.cli.using import ModelFile, Save
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    PredictOptions,
    RankingOptions,
    SearchOptions,
)
from shortlist.runtime.destination import REPORT_FORMATS, Destination


def report(
    file: File,
    formula: Formula,
    /,
    *,
    out: str = "report.html",
    top: int = 1000,
    folds: str | None = None,
    replicates: int | None = None,
    seed: Seed = 0,
    save: Save = None,
    plot: Plot = None,
    plot_kind: ReportPlot = None,
    choosing: Choosing = RankingOptions(),
    searching: Searching = SearchOptions(),
    modelling: Modelling = ModelOptions(),
    errors: Errors = ErrorOptions(),
    predicting: Predicting = PredictOptions(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Write a full report, and print its conclusion.

    Args:
        out: The file to write: .html or .docx.
        top: How many models to find.
        folds: A count, loo, or a column of fold labels. 10 by default; fewer for a large problem.
        replicates: The number of bootstrap draws. 500 by default; fewer for a large problem.
    """
    Destination(out, REPORT_FORMATS, [file])
    model_file = ModelFile(save, file)
    picture, data = PlotFile(plot, plot_kind, file), reading.read(file)
    options = given(choosing, searching, modelling, errors, predicting)
    options |= {"top": top, "folds": folds_option(folds), "replicates": replicates}
    with parallel.options() as workers:
        result = sl.report(formula, data, seed=seed, **options, **workers)
    result.save(out)
    warn(f"Wrote the report to {out}")
    show(result.summary(output.format in ("json", "csv") or output.table is not None), output)
    model_file.save(result.models)
    picture.save(result)
