"""Validation that redoes whatever produced a result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shortlist.api.designs import build_design
from shortlist.data.columns import LOGICAL_LEVELS, Labels
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError, choice, confidence_level, number, whole_number
from shortlist.families.family import fractional
from shortlist.inference.nested import check_comparable
from shortlist.inference.remarks import design_notes
from shortlist.inference.roc import Scored
from shortlist.options import ModelOptions, PredictOptions, RunOptions
from shortlist.resampling.contest import scorers_of
from shortlist.resampling.folds import sample_of, scheme_for
from shortlist.resampling.individuals import as_resampled
from shortlist.resampling.original_units import in_original_units
from shortlist.resampling.procedure import Entrant
from shortlist.resampling.scoring import PREDICTED, USUAL_THRESHOLD, Scorer
from shortlist.results.bootstrap import Bootstrap
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.result import Trained
from shortlist.results.rivals import rivals_of
from shortlist.results.roc import Roc
from shortlist.results.saved import Saved, entrant_on
from shortlist.results.validating import Contest
from shortlist.runtime.workers import Workers
from shortlist.signatures import public


@public()
def cross_validate(
    result: Trained | Saved | Mapping[str, Trained] | Sequence[Trained],
    folds: Any = None,
    *,
    repeats: int = 1,
    test: Any = None,
    against: str | Iterable[str] = (),
    groups: str = "new",
    by: Any = None,
    threshold: float = USUAL_THRESHOLD,
    options: PredictOptions,
    level: float = 0.95,
    running: RunOptions,
) -> CrossValidation:
    """Measure prediction on unseen rows. Any selection or tuning is redone in every fold.

    Args:
        result: A fit, a model set, an average or a shrinkage fit; or several, to compare them on
            the same folds.
        folds: A count (10 by default), "loo", a column of fold labels, a label for each row, a
            scheme (KFold, Holdout or Forward), or scikit-learn's list of (train, test) positions.
            The default falls with the rows, groups or events, and needs 5 events.
        repeats: How many times to draw a count of random folds.
        test: An outside table to predict, in place of folds.
        against: Other procedures to compare on the same formula: global, best, stepwise, average,
            ridge or lasso.
        groups: With clusters or random effects: "new" holds out whole groups, and "known" holds
            out rows, to measure prediction within the groups at hand.
        by: A column of sites, or a label for each row, to measure performance within each.
        threshold: The chance from which a binary model predicts the event.
    """
    level, seed = confidence_level(level), running.seed
    workers = Workers.of(running.jobs, running.executor)
    threshold = number("threshold", threshold, 0, 1)
    if isinstance(result, Saved):
        if test is None or folds is not None or against:
            raise ShortlistError(
                "A saved model holds no rows, so it can only be validated alone, on a table that "
                "you give as test."
            )
        table = as_source(test)
        entrant = entrant_on(result, table, options)
        return Contest([entrant], level, seed, [], options, threshold, by).on_table(table)
    named = _named(result)
    first, entrants = next(iter(named.values())), _entrants(named)
    whole_groups = choice("groups", groups, ("new", "known")) == "new"
    if test is not None and (folds is not None or repeats != 1):
        raise ShortlistError("A test table takes the place of folds. Give one or the other.")
    scheme = None
    if test is None:
        scheme = scheme_for(folds, first.design, first.source, repeats, whole_groups)
    rivals, notes = rivals_of(first, [against] if isinstance(against, str) else against, seed)
    if entrants[0].design is not first.design:
        rivals = [in_original_units(rival) for rival in rivals]
    entrants += [rival for rival in rivals if rival.name not in named]
    design = first.design if scheme is None else as_resampled(first.design, scheme, whole_groups)
    notes = [*design_notes(design), *notes]
    contest = Contest(entrants, level, seed, notes, options, threshold, by)
    if scheme is None:
        return contest.on_table(as_source(test))
    return contest.on_folds(scheme, first.source, workers, whole_groups)


@public("seed", "jobs")
def bootstrap(
    result: Trained,
    replicates: int = 2000,
    *,
    options: PredictOptions,
    level: float = 0.95,
    running: RunOptions,
) -> Bootstrap:
    """Redo a result on draws of its rows, or of its clusters, with any selection or tuning."""
    result, level, seed = _checked(result), confidence_level(level), running.seed
    count = whole_number("replicates", replicates, 2)
    workers = Workers.of(running.jobs, running.executor)
    # A selection is slow enough that scoring each draw now beats redoing it later.
    return Bootstrap(result.entrant, count, seed, level, workers, options, result.procedure.selects)


@public()
def roc(
    observed: Any,
    score: Any = None,
    *,
    event: Any = None,
    procedure: str | None = None,
    apparent: bool = False,
    options: PredictOptions,
    level: float = 0.95,
) -> Roc:
    """The ROC curve of a fit, of a cross-validation, or of outcomes and their scores.

    A model is cross-validated first, since its own rows would flatter it.

    Args:
        event: With scores: the label of `observed` that counts as the event.
        procedure: For a cross-validation of several: the one to use.
        apparent: Judge a model on the rows that trained it.
    """
    level = confidence_level(level)
    if score is not None:
        return _roc_of_scores(observed, score, event, level)
    if not isinstance(observed, Trained | CrossValidation):
        raise ShortlistError(
            "roc takes a fit or a cross-validation, or else outcomes and their scores."
        )
    if isinstance(observed, Trained):
        (scorer,) = scorers_of([observed.entrant], options)
        scorer.tally(observed.design.response)  # refuses before the work
        if apparent:
            return _apparent_roc(observed, scorer, level)
        try:
            observed = cross_validate(observed, **options.given())
        except ShortlistError as error:
            raise ShortlistError(
                f"A ROC curve is cross-validated first, and that failed. {error} Choose the folds "
                "with roc(cross_validate(model, folds)), or skip them with apparent=True."
            ) from error
    elif apparent or options.given():
        raise ShortlistError(
            "A cross-validation has made its predictions already. Give that option to "
            "cross_validate, or give roc the model itself."
        )
    validation, name = observed.validation, observed.named(procedure)
    notes = [*observed.notes, observed.method.sentences]
    return Roc(validation.scores(name), level, notes, validation.estimates[name])


def _apparent_roc(result: Trained, scorer: Scorer, level: float) -> Roc:
    design = as_resampled(result.design)
    chances = scorer.read(result.outcome, design, design)[PREDICTED]
    sample, scored = sample_of(design), scorer.scored(design.response, chances)
    if sample.clusters is not None or fractional(scored.trials).any():
        scored = replace(scored, units=sample.units())
    note = "These rows also trained the model, so they flatter it. Leave out apparent to validate."
    return Roc(scored, level, [*design_notes(design), note])


def _roc_of_scores(observed: Any, score: Any, event: Any, level: float) -> Roc:
    if isinstance(score, pd.DataFrame) and "estimate" in score:
        score = score["estimate"]  # as predict gives it
    shapes = np.shape(observed), np.shape(score)
    if shapes[0] != shapes[1] or len(shapes[0]) != 1:
        raise ShortlistError(
            f"observed and score must be flat lists of one length; their shapes are {shapes[0]} "
            f"and {shapes[1]}."
        )
    outcomes, scores = (getattr(given, "array", None) for given in (observed, score))
    if isinstance(scores, pd.Categorical) and scores.ordered:
        score = np.where(scores.codes < 0, np.nan, scores.codes)
    if not isinstance(outcomes, pd.Categorical):  # whose order can decide the event
        outcomes = observed if isinstance(observed, pd.Categorical) else np.asarray(observed)
    table = as_source(pd.DataFrame({"observed": outcomes, "score": np.asarray(score)}))
    if isinstance(scores := table.column("score"), Labels) and scores.levels != LOGICAL_LEVELS:
        raise ShortlistError("score must hold numbers, or the levels of an ordered categorical.")
    options = ModelOptions("binomial", event=event, incomplete="drop")
    design = build_design("observed ~ 0 + I(1 * score)", table, options)
    if design.response.classes is None:
        raise ShortlistError("observed must hold two labels, such as 0 and 1.")
    return Roc(Scored(design.y, 1 - design.y, design.x[:, 0]), level, design_notes(design))


def _checked(result: object) -> Trained:
    if not isinstance(result, Trained):
        raise ShortlistError(
            "Validation takes the result of fit, search, compare or shrink, or a model set's best "
            f"or average(); not a {type(result).__name__}."
        )
    return result


def _named(result: object) -> dict[str, Trained]:
    if isinstance(result, Mapping) and result:
        named = {str(name): _checked(each) for name, each in result.items()}
    else:
        results = [
            _checked(each)
            for each in (result if isinstance(result, list | tuple) and result else [result])
        ]
        labels = [each.procedure.label for each in results]
        named = {
            label if labels.count(label) == 1 else f"{label} {k + 1}": each
            for k, (label, each) in enumerate(zip(labels, results, strict=True))
        }
    return named


def _entrants(named: Mapping[str, Trained]) -> list[Entrant]:
    """On one scale: where the response is transformed in several ways, its own."""
    entrants = [each.entrant._replace(name=name) for name, each in named.items()]
    if len({each.design.formula.response.label for each in entrants}) > 1:
        entrants = [in_original_units(each) for each in entrants]
    first, *others = (each.design for each in entrants)
    for other in others:
        check_comparable(first, other)
        if (
            not np.array_equal(first.rows, other.rows)
            or first.response.proportions != other.response.proportions
        ):
            raise ShortlistError("Only results from the same rows of one table can share folds.")
    return entrants
