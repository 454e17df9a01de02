"""`shortlist validate`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

import shortlist as sl
from shortlist.cli.options import (
    Choosing,
    File,
    Formula,
    Level,
    Modelling,
    Output,
    Parallel,
    Predicting,
    Reading,
    Searching,
    Seed,
    folds_option,
)
from shortlist.cli.output import show
from shortlist.cli.plotting import BOOTSTRAP_PLOTS, Plot, PlotFile, ValidatePlot
from shortlist.cli.using import ModelFile, Save
from shortlist.errors import ShortlistError, listing
from shortlist.options import (
    ModelOptions,
    PredictOptions,
    RankingOptions,
    SearchOptions,
)

if TYPE_CHECKING:
    from shortlist.results.result import Trained
    from shortlist.tables.document import Document

Procedure = Literal["best", "average", "global", "ridge", "lasso"]


@Parameter(name="*", group="Held-out rows")
@dataclass(frozen=True)
class Splitting:
    folds: str | None = None
    """A count (10 by default), loo, or a column of fold labels."""
    repeats: int = 1
    """How many times to draw random folds."""
    group: str | None = None
    """A column whose rows stay in one fold."""
    time: str | None = None
    """A column of times; each period is predicted from the earlier ones."""
    holdout: float | None = None
    """The share of rows to hold out, once."""
    test: str | None = None
    """An outside table to predict."""
    groups: Literal["new", "known"] = "new"
    """With clusters or random effects: hold out whole groups, or rows within the known ones."""
    by: str | None = None
    """A column of sites, to measure performance within each."""

    def scheme(self) -> Any:
        folds = folds_option(self.folds)
        given = [
            name for name in ("group", "time", "holdout", "test") if getattr(self, name) is not None
        ]
        counted = folds is None or (isinstance(folds, int) and self.holdout is None)
        if len(given) + (not counted) > 1:
            names = listing(f"--{name}" for name in given + ["folds"] * (not counted))
            raise ShortlistError(f"{names} are different ways to hold rows out. Give one.")
        count = folds if isinstance(folds, int) else None
        if self.group is not None:
            return sl.KFold(count, group=self.group)
        if self.time is not None:
            return sl.Forward(self.time, count)
        return folds if self.holdout is None else sl.Holdout(self.holdout)


def validate(
    file: File,
    formula: Formula,
    /,
    *,
    procedure: Procedure = "best",
    against: list[str] | None = None,
    replicates: int | None = None,
    interval: Literal["percentile", "bca"] = "percentile",
    threshold: float = 0.5,
    level: Level = 0.95,
    seed: Seed = 0,
    save: Save = None,
    plot: Plot = None,
    plot_kind: ValidatePlot = None,
    splitting: Splitting = Splitting(),
    choosing: Choosing = RankingOptions(),
    searching: Searching = SearchOptions(),
    modelling: Modelling = ModelOptions(),
    predicting: Predicting = PredictOptions(),
    reading: Reading = Reading(),
    parallel: Parallel = Parallel(),
    output: Output = Output(),
) -> None:
    """Measure prediction on unseen rows, redoing the whole selection in each fold.

    Args:
        procedure: What to validate. "global" is the formula as it stands, with no search.
        against: Another procedure for the same folds: global, best, stepwise, average, ridge or
            lasso. Repeat it for several.
        replicates: Add a bootstrap of this many draws.
        interval: The kind of bootstrap interval.
        threshold: The chance from which a binary model predicts the event.
    """
    model_file = ModelFile(save, file, splitting.test)
    picture = PlotFile(plot, plot_kind, file, splitting.test)
    if plot_kind in BOOTSTRAP_PLOTS and replicates is None:
        raise ShortlistError(f'The plot "{plot_kind}" shows a bootstrap. Add --replicates.')
    data, scheme = reading.read(file), splitting.scheme()
    test = None if splitting.test is None else reading.read_another(splitting.test)
    with parallel.options() as workers:
        shared = {"seed": seed, **workers}
        result = _result(procedure, formula, data, modelling.given(), choosing, searching, shared)
        validated = sl.cross_validate(
            result,
            scheme,
            repeats=splitting.repeats,
            test=test,
            against=[name for given in against or () for name in given.split(",")],
            groups=splitting.groups,
            by=splitting.by,
            threshold=threshold,
            level=level,
            **predicting.given(),
            **shared,
        )
        documents = [validated.summary()]
        if validated.validation.scorer.of_chances:
            documents.append(sl.roc(validated, level=level).summary())
        if replicates is not None:
            draws = sl.bootstrap(result, replicates, level=level, **predicting.given(), **shared)
            documents.append(draws.summary(interval))
    show(_joined(documents), output)
    model_file.save(result)
    picture.save(draws if plot_kind in BOOTSTRAP_PLOTS else validated)


def _result(
    procedure: Procedure,
    formula: str,
    data: Any,
    options: dict[str, Any],
    choosing: Choosing,
    searching: Searching,
    shared: dict[str, Any],
) -> "Trained":
    if procedure in ("best", "average"):
        models = sl.search(
            formula, data, top=1, **options, **choosing.given(), **searching.given(), **shared
        )
        return models if procedure == "best" else models.average()
    if replace(searching, keep=None) != SearchOptions() or (
        procedure == "global" and choosing != RankingOptions()
    ):
        raise ShortlistError(
            f"The procedure {procedure} makes no search. Leave out the search's options."
        )
    if procedure == "global":
        return sl.fit(formula, data, **options)
    tuning: dict[str, Any] = {
        "criterion": choosing.criterion or "cv",
        "rule": choosing.rule,
        "keep": searching.keep or (),
    }
    return sl.shrink(
        formula, data, alpha=float(procedure == "lasso"), **options, **tuning, **shared
    )


def _joined(documents: list["Document"]) -> "Document":
    blocks = [block for document in documents for block in document.blocks]
    notes = dict.fromkeys(note for document in documents for note in document.notes)
    return replace(
        documents[0], blocks=blocks, notes=[note for note in notes if not _said(note, blocks)]
    )


def _said(note: str, blocks: list[Any]) -> bool:
    return any(isinstance(block, str) and note in block for block in blocks)
