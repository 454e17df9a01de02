"""From results to their validation, for the library, the commands and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shortlist.data.columns import Labels
from shortlist.data.source import Source
from shortlist.design.design import Design
from shortlist.design.new_rows import Reading, designs_for_testing
from shortlist.errors import listing
from shortlist.options import PredictOptions
from shortlist.resampling.contest import on_folds, on_test_rows, scorers_of
from shortlist.resampling.folds import described, grouping_of, groups_of, labels_by_row
from shortlist.resampling.procedure import Entrant
from shortlist.resampling.scoring import USUAL_THRESHOLD
from shortlist.resampling.validation import Validation
from shortlist.results.cross_validation import CrossValidation, Method
from shortlist.results.wording import by_horizon, rows_used
from shortlist.runtime.workers import Workers
from shortlist.splits.scheme import Scheme


@dataclass(frozen=True)
class Contest:
    entrants: Sequence[Entrant]
    level: float
    seed: int
    notes: Sequence[str] = ()
    options: PredictOptions = field(default_factory=PredictOptions)
    threshold: float = USUAL_THRESHOLD
    by: object = None  # the sites: a column's name, or a label for each row

    def on_folds(
        self, scheme: Scheme, source: Source, workers: Workers, whole_groups: bool = True
    ) -> CrossValidation:
        entrants, sites = self.entrants, self._sites(source)
        scorers = scorers_of(entrants, self.options, self.threshold)
        validation = on_folds(entrants, scorers, scheme, self.seed, workers, whole_groups)
        design, selects = validation.target, any(each.procedure.selects for each in entrants)
        scheme_name = described(scheme, entrants[0].design, whole_groups)
        redone = "the whole selection was redone" if selects else "the model was refitted"
        method = f"Validated by {scheme_name} on {rows_used(design)}; {redone} each time."
        method += _what_is_predicted(design, validation.scorer.new_groups)
        held_out = groups_of(design) is not None and validation.scorer.new_groups
        where = f"For new {grouping_of(design)}" if held_out else "On unseen rows"
        return self._result(validation, Method(scheme_name, method, where), sites, ())

    def on_table(self, table: Source) -> CrossValidation:
        entrants, sites = self.entrants, self._sites(table)
        scorers = scorers_of(entrants, self.options, self.threshold)
        predictors = [each.outcome.predictor.with_options(self.options) for each in entrants]
        inputs = [node for predictor in predictors for node in predictor.inputs]
        optional = [name for predictor in predictors for name in predictor.optional_columns]
        readings = [e.stored.reading if e.stored else Reading.of(e.design) for e in entrants]
        tests = designs_for_testing(readings, table, inputs, optional)
        validation, target = on_test_rows(entrants, scorers, tests), tests[0]
        notes = [f"In the test table: {note}" for note in target.notes]
        if unseen := target.data.unseen:
            notes.append(
                f"The training rows lack the level {listing(unseen)}. Test rows at a missing "
                "level are predicted as the average of the other levels."
            )
        scheme_name = f"an outside test table of {target.n:,} rows"
        method = f"Trained on {rows_used(entrants[0].design)}, and validated on {scheme_name}."
        if entrants[0].stored:
            method = f"Validated as it was saved, on {scheme_name}."
        return self._result(
            validation, Method(scheme_name, method, "In the test table"), sites, notes
        )

    def _sites(self, source: Source) -> Labels | None:
        return None if self.by is None else labels_by_row(source, self.by, "site")

    def _result(
        self,
        validation: Validation,
        method: Method,
        sites: Labels | None,
        notes: Sequence[str],
    ) -> CrossValidation:
        target = validation.target
        sentences = f"{method.sentences} {by_horizon(self.options)}".rstrip()
        return CrossValidation(
            validation,
            self.entrants,
            method._replace(sentences=sentences),
            groups_of(target) if sites is None else sites[target.rows].without_unused(),
            self.seed,
            self.level,
            [*self.notes, *notes],
        )


def _what_is_predicted(design: Design, new_groups: bool) -> str:
    if groups_of(design) is None:
        return ""
    if new_groups:
        return (
            f" Whole {grouping_of(design)} were held out, so this measures prediction for new ones."
        )
    return f" The folds split {grouping_of(design)}, so this measures prediction within known ones."
