"""The computations behind a report. Each runs once, and may fail without harm to the others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import pandas as pd

from shortlist.core.description import Picture
from shortlist.core.kind import kind_of
from shortlist.data.source import Source
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.inference.variables.effect import Effect
from shortlist.options import PredictOptions
from shortlist.reports.call import Call
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.procedure import Entrant
from shortlist.results.bootstrap import Bootstrap
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.diagnostics import Diagnostics
from shortlist.results.equation import equation
from shortlist.results.findings import Findings
from shortlist.results.model import Model
from shortlist.results.result import Trained
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.validating import Contest
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme

Value = TypeVar("Value")

MOST_CORRECTED = 10_000  # rows; with more, held-out rows measure calibration closely enough
FEW_TERMS = 3  # up to this many, a table says all that a figure or a lasso would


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


@dataclass(frozen=True, eq=False)
class Brief:
    """What the user asks of a report, besides the model."""

    call: Call
    naming: Naming
    exposure: str | None  # the name of a variable
    test: Source | None
    folds: Scheme | None  # these two take the place of the rule's
    replicates: int | None
    predicting: PredictOptions
    seed: int
    workers: Workers
    credit: str
    choices: Sequence[str]  # how the search was made feasible, in words


class Analysis(ABC):
    predicts: str  # the model whose predictions and equation are shown, as a sentence has it

    def __init__(self, result: Trained, brief: Brief) -> None:
        self.result, self.design, self.level = result, result.design, result.level
        self.brief, self.naming = brief, brief.naming
        self.numbers: Mapping[str, int] = {}  # of the report's sections, by key

    @property
    @abstractmethod
    def whole(self) -> Model | None:
        """The model that no search chose, if it can be fitted."""

    @property
    @abstractmethod
    def predicting_design(self) -> Design:
        """With the terms that the predictions use."""

    @abstractmethod
    def equation(self) -> str: ...

    @lazy
    def findings(self) -> Findings:
        if self.whole is None:
            return Findings([], self.naming)
        return Findings.of_model(self.whole.uncertainty, self.level, self.naming, self.named)

    @property
    def named(self) -> list[str]:
        """The variables that the report was told to speak of."""
        return [self.brief.exposure] if self.brief.exposure else []

    @property
    def exposure(self) -> Effect | None:
        named = (each for each in self.findings.effects if each.name == self.brief.exposure)
        return next(named, None)

    @property
    def notes(self) -> list[str]:
        return self.result.notes

    @property
    def is_small(self) -> bool:
        return len(self.design.terms) <= FEW_TERMS

    @property
    def gives_chances(self) -> bool:
        """A risk by a horizon is one, even where late entry keeps it from being validated."""
        return self.brief.predicting.horizon is not None or self._scores_chances

    @lazy
    def _scores_chances(self) -> bool:
        tally = partial(kind_of(self.design).tally, self.design.response, self.brief.predicting)
        return Attempt(tally).value is not None

    def see(self, section: str) -> str:
        """To end a sentence. It is empty if this report lacks the section."""
        return f" (section {self.numbers[section]})" if section in self.numbers else ""

    def picture(self, kind: str, title: str, caption: str, of: Trained | None = None) -> Picture:
        return Picture(kind, title, caption, partial((of or self.result).plot, kind, self.naming))

    @property
    def checked(self) -> Model | None:
        """The model whose assumptions are checked."""
        return self.whole

    @lazy
    def diagnostics(self) -> Attempt[Diagnostics] | None:
        return Attempt(self.checked.diagnose) if self.checked else None

    @property
    def draws(self) -> int | None:
        return self.brief.replicates

    @lazy
    def bootstrap(self) -> Attempt[Bootstrap] | None:
        brief, draws = self.brief, self.draws
        if draws is None or not {"stability", "performance"} & self.numbers.keys():
            return None
        # Scoring each draw costs a pass over the rows, so it is done only to correct calibration.
        scores = self.corrects_calibration
        predicting = brief.predicting if scores else PredictOptions()
        settings = brief.seed, self.level, brief.workers, predicting, scores
        return Attempt(lambda: Bootstrap(self.result.entrant, draws, *settings))

    @property
    def drawn(self) -> Bootstrap | None:
        return self.bootstrap.value if self.bootstrap else None

    @property
    def corrects_calibration(self) -> bool:
        return self.design.n <= MOST_CORRECTED and self._scores_chances

    @property
    def usual_folds(self) -> Scheme:
        return KFold()

    def rivals(self) -> tuple[list[Entrant], list[str]]:
        """Other procedures to validate on the same folds, and notes on any that are left out."""
        return [], []

    @lazy
    def validation(self) -> Attempt[CrossValidation] | None:
        """As `cross_validate` gives it, but from the fits that the report already has."""

        def validate() -> CrossValidation:
            source = self.result.source
            scheme = self.brief.folds or scheme_for(self.usual_folds, self.design, source)
            return self._contest(*self.rivals()).on_folds(scheme, source, self.brief.workers)

        return Attempt(validate) if "performance" in self.numbers else None

    @property
    def validated(self) -> CrossValidation | None:
        return self.validation.value if self.validation else None

    @lazy
    def tested(self) -> CrossValidation | None:
        """A fault in the test table is the user's to mend, so it is raised."""
        return self._contest([], []).on_table(self.brief.test) if self.brief.test else None

    def _contest(self, rivals: list[Entrant], notes: list[str]) -> Contest:
        entrants, brief = [self.result.entrant, *rivals], self.brief
        return Contest(entrants, self.level, brief.seed, notes, brief.predicting)


class Planned(Analysis):
    result: Model
    predicts = "the model"

    @property
    def whole(self) -> Model:
        return self.result

    @property
    def predicting_design(self) -> Design:
        return self.design

    def equation(self) -> str:
        return equation(self.result.fit, self.brief.predicting)

    @lazy
    def anova(self) -> pd.DataFrame:
        return self.result.anova()


class Shrunk(Analysis):
    result: Shrinkage
    predicts = "the shrunken model"

    @property
    def whole(self) -> None:
        return None

    @property
    def predicting_design(self) -> Design:
        return self.design.select(self.result.outcome.included)

    def equation(self) -> str:
        return self.result.equation()
