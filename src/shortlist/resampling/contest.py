"""Putting several procedures to the same test: the same folds, or the same outside table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.roc import Scored
from shortlist.options import PredictOptions
from shortlist.resampling.folds import sample_of
from shortlist.resampling.held_out import Fold, HeldOut, Rows, run_folds
from shortlist.resampling.individuals import as_resampled, as_scored
from shortlist.resampling.loop import PROBING, SPLITTING, generator
from shortlist.resampling.probing import probed
from shortlist.resampling.procedure import Entrant
from shortlist.resampling.refit import NullModel
from shortlist.resampling.scoring import USUAL_THRESHOLD, Scorer
from shortlist.resampling.validation import NULL, Record, Validation
from shortlist.runtime.workers import Workers
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme, Split


def scorers_of(
    entrants: Sequence[Entrant], options: PredictOptions, threshold: float = USUAL_THRESHOLD
) -> list[Scorer]:
    """Each reads its own kind of model, for the metrics that all of them have."""
    for entrant in entrants:
        entrant.outcome.predictor.with_options(options)  # refused here, and not in every fold
    scorers = [Scorer.of(entrant.design, options, threshold) for entrant in entrants]
    shared = set.intersection(*(set(scorer.metrics) for scorer in scorers))
    if not any(scorers[0].metrics[name].direction < 0 for name in shared):
        raise ShortlistError("These kinds of model share no measure of error. Validate each alone.")
    return [scorer.only(shared) for scorer in scorers]


def on_folds(
    entrants: Sequence[Entrant],
    scorers: Sequence[Scorer],
    scheme: Scheme,
    seed: int,
    workers: Workers,
    whole_groups: bool = True,
) -> Validation:
    entrants = [
        each._replace(design=as_resampled(each.design, scheme, whole_groups)) for each in entrants
    ]
    design = entrants[0].design
    sample = scheme.as_split(sample_of(design, whole_groups))
    splits = scheme.splits(sample, generator(seed, SPLITTING))
    rows, units, groups = Rows.of(splits), sample.units(), sample_of(design).clusters
    if groups is not None and not rows.split_any(groups):
        scorers = [replace(scorer, new_groups=True) for scorer in scorers]
    task, probe = probed(splits, sample, generator(seed, PROBING))
    everyone = [*entrants, entrants[0]._replace(name=NULL, procedure=NullModel())]
    judge = scorers[0]
    folds = [
        run_folds(entrant.procedure, entrant.design, scorer, task, seed, workers)
        for entrant, scorer in zip(everyone, [*scorers, judge], strict=True)
    ]
    ran = [own for own in folds if any(fold.held for fold in own)]
    usable = [k for k in probe.folds if all(own[k].held for own in ran)]
    records = []
    for entrant, scorer, own in zip(everyone, [*scorers, judge], folds, strict=True):
        readings = [found for k in usable if (found := own[k].probed)]
        records.append(
            Record(
                entrant.name,
                HeldOut.of(own[: len(splits)], splits),
                _apparent(entrant, scorer, judge),
                probe.variation(judge, design.response, readings),
            )
        )
    return Validation(
        records[:-1], records[-1], judge, design, rows, units, _shortfall(splits, design)
    )


def usual_scores(entrant: Entrant) -> Scored:
    """The out-of-fold chances, as `cross_validate` finds them without options."""
    scheme, scorers = KFold(), scorers_of([entrant], PredictOptions())
    scorers[0].tally(entrant.design.response)  # refuses before the work
    scheme.check(sample_of(as_resampled(entrant.design, scheme)))
    return on_folds([entrant], scorers, scheme, 0, Workers.of()).scores(entrant.name)


def on_test_rows(
    entrants: Sequence[Entrant], scorers: Sequence[Scorer], tests: Sequence[Design]
) -> Validation:
    """`tests` holds the same rows of the test table, as each entrant reads them."""
    tests = [as_scored(test) for test in tests]
    target, judge = tests[0], scorers[0]
    splits, records = [Split(np.arange(target.n))], []
    for entrant, scorer, test in zip(
        [*entrants, _null(entrants[0])], [*scorers, judge], [*tests, target], strict=True
    ):
        held = HeldOut.of([Fold(scorer.read(entrant.outcome, entrant.design, test))], splits)
        records.append(Record(entrant.name, held, _apparent(entrant, scorer, judge), {}))
    units = sample_of(target).units()
    return Validation(records[:-1], records[-1], judge, target, Rows.of(splits), units)


def _null(first: Entrant) -> Entrant:
    rng = generator(0, SPLITTING)
    outcome = first.stored.null if first.stored else NullModel().run(first.design, rng)
    return first._replace(name=NULL, procedure=NullModel(), outcome=outcome)


def _apparent(entrant: Entrant, scorer: Scorer, judge: Scorer) -> dict[str, float]:
    if entrant.stored or isinstance(entrant.procedure, NullModel):
        return {}
    design = entrant.design
    found = judge.measures(design.response, scorer.read(entrant.outcome, design, design))
    return {name: measure.estimate for name, measure in found.items()}


def _shortfall(splits: Sequence[Split], design: Design) -> float:
    """A model of m rows loses in proportion to 1/m, and that of all n seems to gain by 1/n."""
    sizes = [
        design.n - len(split.test) if split.only_train is None else len(split.only_train)
        for split in splits
    ]
    trained = 1 / np.average(1 / np.array(sizes), weights=[len(split.test) for split in splits])
    return float((design.n - trained) / (design.n + trained))
