"""`shortlist report`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import shortlist as sl
from shortlist.cli.hypotheses import by_name, one_for_each
from shortlist.cli.options import (
    Choosing,
    Errors,
    File,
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
from shortlist.errors import ShortlistError
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    PredictOptions,
    RankingOptions,
    SearchOptions,
)
from shortlist.runtime.destination import REPORT_FORMATS, Destination
from shortlist.runtime.workers import Workers

SMALL_LASSO = "import shortlist as sl; sl.shrink('body_mass_g ~ species + sex', sl.penguins())"


def report(
    file: File,
    /,
    *formulas: str,
    out: str = "report.html",
    planned: bool = False,
    exposure: str | None = None,
    test: str | None = None,
    labels: list[str] | None = None,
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
        formulas: One, whose terms are searched; or several hypotheses, each in quotes. Name one as
            in "size = y ~ x".
        planned: Report the one formula as it stands, and search nothing.
        exposure: The variable that the study is about.
        test: A file of other rows, on which to validate the model.
        labels: A readable name, as in "bwt=Birth weight (g)". Repeat it for several.
        out: The file to write: .html or .docx.
        top: How many models to find.
        folds: A count, loo, or a column of fold labels. 10 by default; fewer for a large problem.
        replicates: The number of bootstrap draws. For a search, 500 or fewer by default.
    """
    if not formulas:
        raise ShortlistError('report needs a formula after the file, in quotes: "y ~ a + b".')
    Destination(out, REPORT_FORMATS, [file, test])
    model_file = ModelFile(save, file, test)
    picture, data = PlotFile(plot, plot_kind, file, test), reading.read(file)
    options = given(choosing, searching, modelling, errors, predicting)
    options |= {"top": top, "folds": folds_option(folds), "replicates": replicates, "seed": seed}
    options |= {"planned": planned, "exposure": exposure, "labels": labels and _by_column(labels)}
    options |= {"test": None if test is None else reading.read_another(test)}
    with parallel.options() as workers, _lasso_ahead(workers):
        if len(formulas) == 1:
            result = sl.report(formulas[0], data, **options, **workers)
        else:
            result = sl.report(by_name(formulas), data, **one_for_each(options), **workers)
    result.save(out)
    warn(f"Wrote the report to {out}")
    show(result.summary(output.format in ("json", "csv") or output.table is not None), output)
    model_file.save(result.result)
    picture.save(result)


def _lasso_ahead(workers: dict[str, Any]) -> AbstractContextManager[None]:
    """The lasso's kernel is the slowest to compile, and the last that a report needs."""
    from shortlist.kernels.compiling import compiling_ahead

    return compiling_ahead(SMALL_LASSO) if Workers.of(**workers).count > 1 else nullcontext()


def _by_column(labels: list[str]) -> dict[str, str]:
    for label in (label for label in labels if "=" not in label):
        raise ShortlistError(f'--labels takes COLUMN=WORDS, as in "bwt=Weight (g)", not "{label}".')
    return {name.strip(): words for name, _, words in (label.partition("=") for label in labels)}
