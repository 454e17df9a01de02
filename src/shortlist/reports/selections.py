"""The computations behind a report on several models: a search, or named hypotheses."""

from collections.abc import Callable

import pandas as pd

from shortlist.core.kind import kind_of
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.remarks import design_notes
from shortlist.reports.analysis import Analysis, Attempt, Brief
from shortlist.reports.effort import effort_for
from shortlist.resampling.loop import generator
from shortlist.resampling.procedure import Entrant
from shortlist.results.equation import equation
from shortlist.results.findings import Findings
from shortlist.results.model import Model
from shortlist.results.model_set import ModelSet
from shortlist.results.result import Trained
from shortlist.results.rivals import rivals_of
from shortlist.results.shrinkage import Shrinkage
from shortlist.runtime.lazy import lazy
from shortlist.selection.remarks import set_notes
from shortlist.selection.search import Search
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.tuning import Tuning
from shortlist.splits.scheme import Scheme

UNWEIGHED = (
    "Weighing so many models would take too long, so by a fixed rule there is no importance, noise "
    "baseline or model average."
)


class Selection(Analysis):
    result: ModelSet
    predicts = "the best model"

    @property
    def models(self) -> ModelSet:
        return self.result

    @property
    def whole(self) -> Model | None:
        return self.models.global_model if self.models.uncertainty else None

    @property
    def predicting_design(self) -> Design:
        return self.models.best.fit.design

    def equation(self) -> str:
        return equation(self.models.best.fit, self.brief.predicting)

    @lazy
    def findings(self) -> Findings:
        return Findings.of_set(self.models.candidates, self.naming, self.named)

    @property
    def weighed(self) -> bool:
        """Whether the criterion gives weights."""
        return self.models.candidates.criterion.penalty is not None

    @lazy
    def table(self) -> pd.DataFrame:
        return self.models.table()

    @lazy
    def set_notes(self) -> list[str]:
        return set_notes(self.models.candidates)


class Compared(Selection):
    @lazy
    def hypotheses(self) -> dict[str, Findings]:
        """Each one's own effects, best first."""
        return {
            name: Findings.of_model(model.uncertainty, self.level, self.naming, self.named)
            for name, model in self.models.models.items()
        }

    @property
    def checked(self) -> Model:
        """The global model may be one that nobody proposed."""
        return next(iter(self.models.models.values()))

    def rivals(self) -> tuple[list[Entrant], list[str]]:
        return [self.models.average().entrant] if self.weighed else [], []


class Searched(Selection):
    def __init__(self, result: ModelSet, brief: Brief) -> None:
        super().__init__(result, brief)
        assert isinstance(result.candidates, Search)
        self.plan, self.effort = result.candidates.plan, effort_for(result.candidates)

    @property
    def averaged(self) -> bool:
        """Whether the report has importance, its noise baseline and the average."""
        return self.weighed and self.effort.averages

    @lazy
    def set_notes(self) -> list[str]:
        """The usual ones would set off the weighing."""
        return set_notes(self.models.candidates) if self.effort.averages else [UNWEIGHED]

    @property
    def notes(self) -> list[str]:
        usual = self.models.notes if self.effort.averages else design_notes(self.design)
        return [*usual, *self.set_notes]

    @lazy
    def coefficients(self) -> pd.DataFrame:
        """`tidy()` weighs the models, and without a global model it resamples too."""
        affordable = self.models.uncertainty and self.effort.averages
        return self.models.tidy() if affordable else self.models.judged

    @property
    def draws(self) -> int:
        return self.brief.replicates or self.effort.draws

    @property
    def usual_folds(self) -> Scheme:
        return self.effort.folds

    @lazy
    def lasso(self) -> Attempt[Shrinkage] | None:
        shrinks = not self.is_small and kind_of(self.design).objective(self.design) is not None
        return Attempt(lambda: self._shrunk(1.0)) if shrinks else None

    def rivals(self) -> tuple[list[Entrant], list[str]]:
        models, entrants, notes = self.models, list[Entrant](), list[str]()
        if not self.effort.averages:
            notes.append(UNWEIGHED)
        elif self.weighed:
            entrants.append(models.average().entrant)
        else:
            entrants, notes = rivals_of(models, ["average"], self.brief.seed)
        others: dict[str, Callable[[], Trained]] = {"global model": lambda: models.global_model}
        if models.uncertainty is None:
            others.clear()
            notes.append("The global model cannot be fitted, so it is left out of the comparison.")
        if self.lasso:
            others |= {"ridge": lambda: self._shrunk(0.0), "lasso": self.lasso.get}
        for name, fitted in others.items():
            try:
                entrants.append(fitted().entrant)
            except ShortlistError as error:
                notes.append(f"The {name} is left out of the comparison. {error}")
        return entrants, notes

    def _shrunk(self, alpha: float) -> Shrinkage:
        options = Shrink(alpha, self.plan.constraints.kept, folds=self.effort.folds)
        tuning = Tuning(options, self.design, generator(self.brief.seed), self.brief.workers)
        return Shrinkage(options, tuning, self.models.source)
