"""What the shared layers ask of any family that has several linear predictors."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.description import Picture
from shortlist.core.diagnosis import Check, Diagnosis
from shortlist.core.kind import Kind, Request, Searcher
from shortlist.core.losses import LossScale
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import Predictor, SubmodelMixture
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.naming import Naming
from shortlist.design.response import Response
from shortlist.errors import ShortlistError, choice
from shortlist.inference.errors import is_crowded
from shortlist.kernels.subsets import Moments, Space
from shortlist.kinds.glm.reading import refuse_structure
from shortlist.kinds.responses import diagnosis, residuals
from shortlist.kinds.responses.errors import PartsErrors
from shortlist.kinds.responses.fit import PartsFit, predictor_at
from shortlist.kinds.responses.law import Law
from shortlist.kinds.responses.numerics.model import Peaks
from shortlist.kinds.responses.predictor import PartsPredictor

RESIDUALS = (
    "If the model suits the data, the solid lines are flat, the second panel's points follow the "
    "dashed line, and no row stands far above the rest in the last. Quantile residuals are normal "
    "when the family is right."
)


@dataclass(frozen=True)
class PartsKind(Law, Kind[PartsFit]):
    links: ClassVar[tuple[str, ...]] = ("logit",)  # the first is the usual one
    folded: ClassVar[bool] = False  # whether a shape's sign has no effect

    @classmethod
    @abstractmethod
    def of(cls, request: Request) -> "PartsKind": ...

    @classmethod
    def link_for(cls, request: Request, family: str) -> str:
        """It also refuses the options that no family here takes."""
        options = request.options
        if options.event is not None:
            raise ShortlistError(
                "The option event is only for a binomial response with two labels."
            )
        if options.link is None:
            return cls.links[0]
        return choice(f"link of the {family} family", options.link, cls.links)

    # What a family may add

    @property
    def shape_count(self) -> int:
        return 0

    @property
    def own_scale(self) -> bool:
        """Whether a random effect for each row would be mistaken for the rows' own noise."""
        return True

    @property
    def latent_variance(self) -> float:
        """Of that noise, on the scale of the main part, if it has one there."""
        return np.nan

    @property
    def peaks(self) -> Peaks:
        return Peaks.ONE

    def shape_values(self, shapes: Floats) -> dict[str, float]:
        """For `glance`."""
        return {}

    def informing(self, design: Design) -> float:
        """The rows from which a shape is estimated."""
        return np.inf

    def crowding(self, design: Design, rank: int) -> float:
        """The factor on variances where rows are few, if no estimated shape allows for that."""
        return 1.0

    def contradiction(self, fit: PartsFit) -> str:
        """How the rows clearly depart from the model's variance, to begin a sentence."""
        return ""

    def checks(self, fit: PartsFit) -> Iterable[Check | None]:
        return ()

    # Reading

    @property
    def tallies(self) -> bool:
        return True

    @property
    def weights_count(self) -> bool:
        return True

    def arranged(self, formula: Formula) -> Formula:
        refuse_structure(formula, self.name, random=True)
        return formula

    def check_varies(self, formula: Formula, response: Response) -> None:
        if np.ptp(response.y) == 0:
            raise ShortlistError(
                f"The response {formula.response.label} is constant: it is the same in every row "
                "in use, so there is nothing to explain. Check the column, and which rows are "
                "complete."
            )

    # Fitting and searching

    def parameters(self, design: Design) -> Parameters:
        return self.parameters_for(design.encoding.layout)

    def fit(self, design: Design, firth: bool = False) -> PartsFit:
        return PartsFit.of(design)

    def predictor(self, design: Design, solution: Floats) -> PartsPredictor:
        return predictor_at(design, solution)

    def averaged(self, design: Design, moments: Moments) -> Predictor:
        """The shapes start from the leading submodel's, since the mean may be near no submodel."""
        if moments.weights is None or moments.coefficients is None:
            return super().averaged(design, moments)
        lead = predictor_at(design, moments.coefficients[moments.weights.argmax()])
        weights = moments.weights / moments.weights.sum()
        return SubmodelMixture((lead.at(moments.mean),), weights, moments.coefficients)

    def loss_scale(self, design: Design) -> LossScale:
        base = int((~self.parameters(design).effects).sum())
        return LossScale(n=design.observations, base=base, extra=self.shape_count)

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher:
        from shortlist.kinds.responses.numerics.fitter import PartsFitter

        law = self.for_rows(design)
        fitter = PartsFitter(law.model(design), law.margins, space.owner, self.peaks)
        return Searcher.over(fitter, space, c_hat)

    def uncertainty(self, fit: PartsFit, robust: bool | None, searched: bool) -> PartsErrors:
        """By default, classical unless the data clearly contradict the model's variance."""
        if robust is not None or fit.design.sampling.is_complex:
            return PartsErrors(fit, bool(robust))
        reason = self.contradiction(fit)
        crowding = self.crowding(fit.design, fit.rank) if searched and is_crowded(fit) else 1.0
        return PartsErrors(fit, bool(reason), 1.0, crowding, reason, self.informing(fit.design))

    # What one fit has to say

    def glance(self, fit: PartsFit) -> dict[str, float]:
        return {"null_deviance": self.null_deviance(fit.design)} | self.shape_values(fit.shapes)

    def notes(self, fit: PartsFit, model: str) -> list[str]:
        if not fit.estimate.several_peaks:
            return []
        return [
            f"The likelihood of {model} has several peaks. The estimates are at the highest that "
            "was found, and their intervals may be too narrow. Try fewer terms in the zero part."
        ]

    def residuals(self, fit: PartsFit, kind: str) -> Floats:
        return residuals.residuals(fit, kind)

    def diagnose(self, fit: PartsFit) -> Diagnosis:
        if fit.df_residual < 3 or (~fit.exact_rows).sum() < 4:
            note = "The residuals were not checked: the model fits (nearly) every row exactly."
            return Diagnosis(notes=[note])
        return diagnosis.diagnose(fit, self.checks(fit), bool(self.contradiction(fit)))

    def pictures(self, fit: PartsFit, model: str, naming: Naming) -> list[Picture]:
        def draw() -> Any:
            from shortlist.kinds.responses.figures import residuals_figure

            if fit.exact_rows.all():
                raise ShortlistError(
                    f"There are no residuals to plot: {model} fits every row exactly."
                )
            return residuals_figure(fit, model)

        return [Picture("residuals", f"Residuals of {model}", RESIDUALS, draw)]
