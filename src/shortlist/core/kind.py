"""A kind of model: the one door through which the shared layers reach it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from shortlist.arrays import Floats, Ints
from shortlist.core.description import Description, Observed, Picture
from shortlist.core.diagnosis import Diagnosis, Finding
from shortlist.core.fit import Fit
from shortlist.core.losses import LossScale
from shortlist.core.metrics import Metric, Tally
from shortlist.core.objective import Objective
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import LinearPredictor, Predictor, SubmodelMixture
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.naming import Naming
from shortlist.design.response import Response, ResponseReader
from shortlist.design.rows import Columns, describe_gaps
from shortlist.errors import ShortlistError
from shortlist.families.family import Family
from shortlist.kernels.subsets import Engine, Moments, Space
from shortlist.options import ModelOptions, PredictOptions
from shortlist.splits.scheme import Split
from shortlist.tables.document import Table

if TYPE_CHECKING:
    from shortlist.kernels.fitter import Fitter

FEW_EVENTS = 5  # for each coefficient
MOST_ENUMERATED = 2**16
MANY_LEVELS, CROWDED_SHARE = 100, 2 / 3  # past both, half of the levels have only one row

OwnFit = TypeVar("OwnFit", bound=Fit)


class Searcher(NamedTuple):
    engine: Engine
    enumerable: int  # the most models that it visits one by one

    @classmethod
    def over(
        cls, fitter: "Fitter", space: Space, c_hat: float, enumerable: int = MOST_ENUMERATED
    ) -> "Searcher":
        """The generic engine, for any kind's fitter of submodels."""
        from shortlist.subsets.engine import SubsetEngine

        return cls(SubsetEngine(fitter, space, c_hat), enumerable)


class Kind(ResponseReader, Generic[OwnFit]):
    """A frozen value that holds no rows: the options, and what was learned of the response.

    The abstract methods are all that a kind must write. Whatever it leaves at its default, the
    results leave out or do the plain way.
    """

    @abstractmethod
    def describe(self, design: Design) -> Description: ...

    @abstractmethod
    def fit(self, design: Design, firth: bool = False) -> OwnFit: ...

    @abstractmethod
    def loss_scale(self, design: Design) -> LossScale: ...

    @abstractmethod
    def predictor(self, design: Design, solution: Floats) -> LinearPredictor:
        """For coefficients that no fit gave: averaged or shrunken ones."""

    @abstractmethod
    def uncertainty(self, fit: OwnFit, robust: bool | None, searched: bool) -> Uncertainty:
        """It allows for any clusters or survey. `searched` marks the global model of a set."""

    @property
    def offers_firth(self) -> bool:
        return False

    def predicted(self, design: Design, options: PredictOptions) -> str:
        """What the predictions are of under these options, as in "the risk of death by 365"."""
        description = self.describe(design)
        return description.mean or description.predicted

    def scale(self, design: Design, options: PredictOptions) -> str | None:
        """That of the coefficients behind the predictions under these options."""
        return self.describe(design).scale

    def parameters(self, design: Design) -> Parameters:
        return Parameters.of_columns(design)

    # Searching

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher | None:
        """A compiled engine, whose variances are widened by `c_hat`. Else PlainFitter serves."""
        return None

    def averaged(self, design: Design, moments: Moments) -> Predictor:
        """The submodels' predictions, averaged on the scale of the response."""
        whole = self.predictor(design, moments.mean)
        if moments.weights is None or moments.coefficients is None:
            return whole
        weights = moments.weights / moments.weights.sum()
        return SubmodelMixture((whole,), weights, moments.coefficients)

    def ranks_by_wald(self, design: Design) -> bool:
        """Whether the likelihood would misjudge submodels, so that `uncertainty` must rank them."""
        return design.sampling.is_complex

    def overdispersion(self, fit: OwnFit) -> float:
        """ĉ where the rows clearly vary more than the model allows, and otherwise 1."""
        return 1.0

    def needs_firth(self, fit: OwnFit) -> bool:
        """Whether the events are too few for this fit's estimates, and a penalty would serve."""
        count, unit = self.information(fit.design)
        scarce = (
            unit != "rows" and count < FEW_EVENTS * (fit.parameters.effects & ~fit.redundant).sum()
        )
        return self.offers_firth and bool(scarce or fit.separation)

    def measure(self, design: Design) -> object:
        """Two kinds' likelihoods can be compared where this is equal."""
        return self.name

    def unlike(self, design: Design, other: Design) -> str:
        """Why two models of this kind, on the same rows, cannot be compared. Empty if they can."""
        return ""

    def stand_ins(self, response: Response) -> Floats:
        """Rows by columns: what speaks for the response where predictors are imputed."""
        return response.y[:, None]

    def exposure(self, response: Response) -> Callable[[Floats], Floats] | None:
        """For times to an event: from relative hazards to each row's baseline cumulative hazard."""
        return None

    def contains(self, large: Design, small: Design) -> bool:
        """Whether the small model is a special case of the large, if its columns are."""
        return described(small).title == self.describe(large).title

    # Shrinking

    def objective(self, design: Design) -> Objective | None:
        """The loss to be penalised. Without one, shrinkage is refused with `no_objective`."""
        return None

    @property
    def no_objective(self) -> str:
        return f"Shrinkage cannot fit {self.name} models. Use search."

    def at_shape_of(self, fit: OwnFit) -> "Kind[OwnFit]":
        """The same, with the fit's θ where its objective holds one fixed."""
        return self

    # What one fit has to say

    def glance(self, fit: OwnFit) -> dict[str, float]:
        """Its own measures, which follow n, k, the log-likelihood and the criteria."""
        return {}

    def achievement(self, fit: OwnFit) -> str:
        """To end the sentence "Fitted to 80 rows, the model …"."""
        return ""

    def notes(self, fit: OwnFit, model: str) -> list[str]:
        """Doubts about the fit, besides redundancy, separation and convergence."""
        return []

    def limit(self, fit: OwnFit, model: str, terms: str) -> Finding | None:
        """Why some estimates are infinite, if not because `terms` predict rows perfectly."""
        return None

    def test(self, small: OwnFit, large: Uncertainty, largest: Uncertainty) -> Test | None:
        """Of nested fits, where the likelihood ratio, or with robust errors Wald's, will not do."""
        return None

    def drop1(self, uncertainty: Uncertainty, terms: Sequence[int]) -> list[Test] | None:
        """A test of each of these terms, where refitting without it and testing will not do."""
        return None

    def residuals(self, fit: OwnFit, kind: str) -> Floats:
        raise ShortlistError(f"A {self.name} model has no residuals.")

    def diagnose(self, fit: OwnFit) -> Diagnosis:
        return Diagnosis()

    def null_deviance(self, design: Design) -> float:
        """Of the model without terms."""
        return self.fit(design.select(np.zeros(len(design.terms), bool))).deviance

    def family_of(self, design: Design) -> Family | None:
        """Where each row follows one distribution, about a mean that one linear predictor sets."""
        return None

    def information(self, design: Design) -> tuple[float, str]:
        """What limits the number of coefficients, and its name: the rows, or scarce events."""
        return design.observations, "rows"

    def methods(
        self, fit: OwnFit, uncertainty: Uncertainty | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        """Public methods that only its models have. A chosen model has no uncertainty."""
        return {}

    def tables(self, fit: OwnFit, uncertainty: Uncertainty, level: float) -> list[Table]:
        """Its own tables, for a summary and for the report."""
        return []

    def pictures(self, fit: OwnFit, model: str, naming: Naming) -> list[Picture]:
        """Its own plots that check a fit, such as residuals. `model` names it in their titles."""
        return []

    def data_pictures(self, design: Design, first: Sequence[str], naming: Naming) -> list[Picture]:
        """Of the rows alone. Where not all predictors fit in, these come `first`."""
        return []

    def prediction_pictures(
        self, design: Design, predictor: Predictor, model: str, naming: Naming
    ) -> list[Picture]:
        """Along the design's terms, for a predictor from a fit, an average or shrinkage."""
        return []

    def observed(self, design: Design) -> Observed | None:
        return None

    def response_spread(self, design: Design) -> Floats | None:
        """The response, where standardised effects are to be in its standard deviations."""
        return None

    def equation(self, fit: OwnFit, linear: Callable[..., str]) -> list[str]:
        """Lines that give the prediction.

        `linear(chosen, offset=True)` spells some parameters times their columns.
        """
        return []

    # Validation

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        """The first is a loss, by which procedures are ranked and tuned."""
        raise ShortlistError(f"A {self.name} model has no measure of prediction to validate.")

    def tally(self, response: Response, options: PredictOptions) -> Tally | None:
        """Where predictions are chances of one event. It brings the AUC, calibration and more."""
        return None

    # Fast paths for resampling one fixed model. None leaves a resample to a plain refit.

    def refit_draws(self, design: Design, counts: Floats) -> Sequence[Floats | None]:
        """The coefficients on each draw, given as the times that it holds each row."""
        return [None] * len(counts)

    def predict_held_out(
        self, design: Design, splits: Sequence[Split], probes: Sequence[Ints]
    ) -> Sequence[Floats | None]:
        """For each split's held-out rows, and then for the rows of its probe."""
        return [None] * len(splits)


class Request(NamedTuple):
    """What the registry shows each kind's `claim`, which answers with a kind or with None."""

    formula: Formula
    data: Columns  # the rows in use
    options: ModelOptions  # `family` is in lower case, and known to some kind
    others: Callable[[Formula], Kind[Any]]  # the choice of the later kinds, for one that wraps it


def kind_of(design: Design) -> Kind[Any]:
    """A design knows its kind only as the reader of its response."""
    return cast(Kind[Any], design.reader)


def fit_design(design: Design, firth: bool = False) -> Fit:
    if firth:
        require_firth(design)
    return kind_of(design).fit(design, firth)


def require_firth(design: Design) -> None:
    if not kind_of(design).offers_firth:
        raise ShortlistError(
            "Firth's penalty is for models of events, such as the binomial and poisson families, "
            f"not {design.reader.name}."
        )


def objective_of(design: Design) -> Objective:
    kind = kind_of(design)
    if (objective := kind.objective(design)) is None:
        raise ShortlistError(kind.no_objective)
    return objective


def parameters_of(design: Design) -> Parameters:
    return kind_of(design).parameters(design)


def loss_scale_of(design: Design) -> LossScale:
    return kind_of(design).loss_scale(design)


def described(design: Design) -> Description:
    return kind_of(design).describe(design)


def require_few_levels(design: Design) -> None:
    """Only least squares can afford a factor that all but names the rows."""
    rows = design.observations
    for label, levels in design.encoding.layout.levels.items():
        crowded = len(levels) > max(MANY_LEVELS, CROWDED_SHARE * rows)
        if crowded and not loss_scale_of(design).squares:
            raise ShortlistError(
                f"{label} has {len(levels):,} levels in {rows:,} rows. A model with it fits most "
                "rows exactly, and so tells nothing about the other terms. Leave it out, as in "
                f'"y ~ . - {label}"; or if it names sites or subjects, give it as cluster.'
            )


def require_spare_rows(fit: Fit) -> None:
    if fit.has_spare_rows:
        return
    design, owner = fit.design, fit.parameters.owner
    widest = design.terms[np.bincount(owner + 1)[1:].argmax()]
    culprit = f" ({widest} has the most)" if len(design.terms) + 1 < len(owner) else ""
    gaps = f" Rows were lost: {describe_gaps(design.origin.gaps)}." if design.origin.gaps else ""
    raise ShortlistError(
        f'Too few rows: "{design.formula.brief}" has {len(owner):,} coefficients{culprit} '
        f"and only {design.n:,} rows.{gaps} Use fewer terms, search with max_terms, or use shrink."
    )
