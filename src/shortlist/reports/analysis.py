"""The computations behind a report. Each runs once, and may fail without harm to the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from shortlist.core.kind import kind_of
from shortlist.errors import ShortlistError
from shortlist.inference.effects.standardised import standardised_coefficients
from shortlist.options import PredictOptions
from shortlist.reports.call import Call
from shortlist.reports.effort import Effort
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.loop import generator
from shortlist.resampling.scoring import Scorer
from shortlist.results.bootstrap import Bootstrap
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Trained
from shortlist.results.rivals import rivals_of
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.validating import Contest
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.remarks import set_notes
from shortlist.selection.search import SearchPlan
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.tuning import Tuning
from shortlist.splits.scheme import Scheme

Value = TypeVar("Value")

MOST_CORRECTED = 10_000  # rows; with more, held-out rows measure calibration closely enough
UNWEIGHED = (
    "Weighing so many models would take too long, so by a fixed rule there is no importance, noise "
    "baseline or model average."
)


class Attempt(Generic[Value]):
    """A value, or else the error that stood in its way."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self.value: Value | None = None
        self.error: Exception | None = None
        try:
            self.value = compute()
        except Exception as error:
            self.error = error

    def get(self) -> Value:
        if self.value is None:
            assert self.error is not None
            raise self.error
        return self.value


@dataclass(eq=False)
class Analysis:
    models: ModelSet
    plan: SearchPlan
    call: Call
    effort: Effort
    folds: Scheme | None  # these two are the user's, in place of the rule's
    replicates: int | None
    choices: list[str]  # how the search was made feasible, in words
    credit: str
    workers: Workers
    predicting: PredictOptions

    @property
    def seed(self) -> int:
        return self.models.candidates.seed

    @property
    def weighed(self) -> bool:
        """Whether the criterion gives weights."""
        return self.models.candidates.criterion.penalty is not None

    @property
    def averaged(self) -> bool:
        """Whether the report has importance, its noise baseline and the average."""
        return self.weighed and self.effort.averages

    @lazy
    def set_notes(self) -> list[str]:
        if self.effort.averages:
            return set_notes(self.models.candidates)
        return [UNWEIGHED]  # the usual notes would set off the weighing

    @lazy
    def table(self) -> pd.DataFrame:
        return self.models.table()

    @lazy
    def effects(self) -> pd.DataFrame:
        """`tidy()` weighs the models, and without a global model it resamples too."""
        affordable = self.models.uncertainty and self.effort.averages
        return self.models.tidy() if affordable else self.models.judged

    @lazy
    def standardised(self) -> pd.DataFrame:
        sizes = self.effects.drop(columns=["p_value", "clear"])
        return standardised_coefficients(self.models.candidates.centred, sizes)

    @lazy
    def diagnostics(self) -> Attempt[Diagnostics]:
        return Attempt(lambda: self.models.global_model.diagnose())

    @lazy
    def bootstrap(self) -> Attempt[Bootstrap]:
        models, count = self.models, self.replicates or self.effort.draws
        # Scoring each draw costs a pass over the rows, so it is done only to correct calibration.
        scored = self.corrects_calibration
        settings = count, self.seed, models.level, self.workers, self.predicting, scored
        return Attempt(lambda: Bootstrap(models.entrant, *settings))

    @property
    def corrects_calibration(self) -> bool:
        design = self.models.design
        return design.n <= MOST_CORRECTED and bool(Scorer.of(design, self.predicting).of_chances)

    @lazy
    def lasso(self) -> Attempt[Shrinkage]:
        return Attempt(lambda: self._shrunk(1.0))

    @lazy
    def validation(self) -> Attempt[CrossValidation]:
        return Attempt(self._validated)

    def _shrunk(self, alpha: float) -> Shrinkage:
        options = Shrink(alpha, self.plan.constraints.kept, folds=self.effort.folds)
        tuning = Tuning(options, self.models.design, generator(self.seed), self.workers)
        return Shrinkage(tuning, self.models.source)

    def _validated(self) -> CrossValidation:
        """As `cross_validate` with `against`, but from the fits that the report already has."""
        models, design = self.models, self.models.design
        scheme = self.folds or scheme_for(self.effort.folds, design, models.source)
        entrants = [models.entrant]
        notes: list[str] = []
        if not self.effort.averages:
            notes.append(UNWEIGHED)
        elif self.weighed:
            entrants.append(models.average().entrant)
        else:
            rivals, notes = rivals_of(models, ["average"], self.seed)
            entrants += rivals
        others: dict[str, Callable[[], Trained]] = {
            "global model": lambda: models.global_model,
            "ridge": lambda: self._shrunk(0.0),
            "lasso": self.lasso.get,
        }
        if models.uncertainty is None:
            del others["global model"]
            notes.append("The global model cannot be fitted, so it is left out of the comparison.")
        if kind_of(design).objective(design) is None:
            del others["ridge"], others["lasso"]
        for name, fitted in others.items():
            try:
                entrants.append(fitted().entrant)
            except ShortlistError as error:
                notes.append(f"The {name} is left out of the comparison. {error}")
        contest = Contest(entrants, models.level, self.seed, notes, self.predicting)
        return contest.on_folds(scheme, models.source, self.workers)
