"""`shortlist search` and `shortlist compare`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import shortlist as sl
from shortlist.cli.effects import Effects
from shortlist.cli.hypotheses import by_name, one_for_each
from shortlist.cli.options import (
    Choosing,
    Errors,
    File,
    Formula,
    Modelling,
    Output,
    Parallel,
    Reading,
    Searching,
    Seed,
    folds_option,
    given,
)
from shortlist.cli.output import show
from shortlist.cli.plotting import Plot, PlotFile, SetPlot
from shortlist.cli.using import ModelFile, Predict, Save, Scoring
from shortlist.errors import ShortlistError
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    RankingOptions,
    SearchOptions,
)
from shortlist.runtime.deadline import accepting_best_so_far

if TYPE_CHECKING:
    from shortlist.results.model_set import ModelSet
    from shortlist.tables.document import Document

Folds = Annotated[
    str | None, Parameter(help="For --criterion cv: a count, loo, or a column of fold labels.")
]


def search(
    file: File,
    formula: Formula,
    /,
    *,
    top: int | None = None,
    by_size: bool = False,
    folds: Folds = None,
    predict: Predict = None,
    seed: Seed = 0,
    save: Save = None,
    plot: Plot = None,
    plot_kind: SetPlot = None,
    choosing: Choosing = RankingOptions(),
    searching: Searching = SearchOptions(),
    modelling: Modelling = ModelOptions(),
    errors: Errors = ErrorOptions(),
    effects: Effects = Effects(),
    scoring: Scoring = Scoring(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Find the best subsets of a formula's terms.

    Args:
        top: How many models to list. By default 1,000 are found, and text shows 10.
        by_size: Add the best model of each size.
    """
    model_file = ModelFile(save, file, predict)
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    options = given(choosing, searching, modelling, errors)
    options |= {"folds": folds_option(folds), "seed": seed}
    if top is not None:
        options["top"] = top
    with accepting_best_so_far():
        with parallel.options() as workers:
            models = sl.search(formula, data, **options, **workers)
        document = models.summary(top, by_size or output.table == "by_size")
    document = effects.added_to(document, models, scoring)
    show(_with_predictions(document, models, predict, scoring, reading, output), output)
    scoring.warn_if_idle(predict, effects.of_predictions)
    model_file.save(models)
    picture.save(models)
    if models.candidates.interrupted:
        raise KeyboardInterrupt  # so that a script can tell by the exit status


def compare(
    file: File,
    /,
    *formulas: str,
    folds: Folds = None,
    predict: Predict = None,
    seed: Seed = 0,
    save: Save = None,
    plot: Plot = None,
    plot_kind: SetPlot = None,
    choosing: Choosing = RankingOptions(),
    modelling: Modelling = ModelOptions(),
    errors: Errors = ErrorOptions(),
    effects: Effects = Effects(),
    scoring: Scoring = Scoring(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Rank a few hypotheses. For a family each, list them with commas: --family poisson,negbin.

    Args:
        formulas: Two or more, each in quotes. Name one as in "size = y ~ x".
    """
    if len(formulas) < 2:
        raise ShortlistError("compare needs two or more formulas. For one, use fit or search.")
    model_file = ModelFile(save, file, predict)
    picture = PlotFile(plot, plot_kind, file, predict)
    options = given(choosing, modelling, errors)
    options |= {"folds": folds_option(folds), "seed": seed}
    with parallel.options() as workers:
        models = sl.compare(
            by_name(formulas), reading.read(file), **one_for_each(options), **workers
        )
    document = effects.added_to(models.summary(), models, scoring)
    show(_with_predictions(document, models, predict, scoring, reading, output), output)
    scoring.warn_if_idle(predict, effects.of_predictions)
    model_file.save(models)
    picture.save(models)


def _with_predictions(
    document: "Document",
    models: "ModelSet",
    file: str | None,
    scoring: Scoring,
    reading: Reading,
    output: Output,
) -> "Document":
    if file is None:
        return document
    new = reading.read_another(file)
    table = scoring.predictions(models, new, "confidence" if models.bounds_the_mean else None)
    table.attrs["caption"] += " They are the best model's."
    if models.candidates.criterion.penalty and "estimate" in table:
        table["averaged"] = (
            replace(scoring, interval=None).predictions(models.average(), new, None).estimate
        )
        table.attrs["caption"] += " Averaged is the mean over all models by weight."
    return scoring.added_to(document, table, new, output)
