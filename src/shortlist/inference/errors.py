"""The errors of any fit by likelihood: from the model, or from how the rows themselves vary."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import OwnFit, kind_of
from shortlist.core.uncertainty import Uncertainty
from shortlist.errors import counted, listing
from shortlist.inference.sandwich import Influence, Sandwich, StratifiedSandwich, sandwich_of
from shortlist.runtime.lazy import lazy

CROWDED = 10  # rows or events for each coefficient, under which a search's errors need more care


def is_crowded(fit: Fit) -> bool:
    effects = (fit.parameters.effects & ~fit.redundant).sum()
    return bool(kind_of(fit.design).information(fit.design)[0] < CROWDED * effects)


@dataclass(eq=False)
class LikelihoodErrors(Uncertainty, Generic[OwnFit]):
    """A kind adds `bands` and `influence`. Clusters and surveys are always robust."""

    fit: OwnFit
    robust: bool = False
    c_hat: float = 1.0  # the overdispersion to allow for, where the model has none of its own
    crowding: float = 1.0

    def __post_init__(self) -> None:
        self.robust = bool(self.robust) or self.fit.design.sampling.is_complex

    @abstractmethod
    def influence(self) -> Influence: ...

    @property
    def dispersion(self) -> float:
        return self.fit.dispersion * self.c_hat * self.crowding

    @property
    def model_df(self) -> float:
        return self.fit.df_residual if self.c_hat > 1 else np.inf

    @property
    def model_covariance(self) -> Floats:
        return self.dispersion * self.fit.root @ self.fit.root.T

    @property
    def model_method(self) -> str:
        return "Wald's method" + self._widened

    @property
    def _widened(self) -> str:
        if self.crowding > 1:
            return f", widened for few {self._scarce}"
        return f", widened by √ĉ = {self.c_hat**0.5:.2f}" * (self.c_hat > 1)

    @property
    def _scarce(self) -> str:
        return kind_of(self.fit.design).information(self.fit.design)[1]

    @lazy
    def _robust_parts(self) -> tuple[Floats, Sandwich]:
        influence = self.influence()
        return influence.loads, sandwich_of(influence, self.fit.design)

    @property
    def sandwich(self) -> Sandwich | None:
        return self._robust_parts[1] if self.robust else None

    def is_robust(self, gradients: Floats) -> Flags:
        """Whether a robust error is asked for, and exists."""
        if not self.robust:
            return np.zeros(len(gradients), bool)
        loads, sandwich = self._robust_parts
        contrasts = gradients @ loads
        return ~sandwich.is_blind_to(contrasts) & contrasts.any(axis=1)

    @lazy
    def robust_parameters(self) -> Flags:
        return self.is_robust(np.eye(len(self.fit.solution)))

    @lazy
    def covariance(self) -> Floats:
        """The model's own stands in for a coefficient that has no robust error."""
        if not self.robust:
            return self.model_covariance
        loads, sandwich = self._robust_parts
        covariance, blind = sandwich.covariance(loads), ~self.robust_parameters
        if blind.any():
            covariance[blind], covariance[:, blind] = 0.0, 0.0
            covariance[np.ix_(blind, blind)] = self.model_covariance[np.ix_(blind, blind)]
        return covariance

    def covariance_of(self, gradients: Floats) -> Floats:
        if not self.robust:
            return super().covariance_of(gradients)
        loads, sandwich = self._robust_parts
        if self.is_robust(gradients).all():
            return sandwich.covariance(gradients @ loads)
        return gradients @ self.model_covariance @ gradients.T

    def joint_df(self, gradients: Floats) -> float:
        if not self.is_robust(gradients).all():
            return self.model_df
        loads, sandwich = self._robust_parts
        return sandwich.degrees_of_freedom(gradients @ loads)

    def df_of(self, gradients: Floats) -> Floats:
        if self.robust:
            return super().df_of(gradients)
        return np.full(len(gradients), float(self.model_df))

    @property
    def method(self) -> str:
        design, small_sample = self.fit.design, "with Bell–McCaffrey degrees of freedom"
        if isinstance(sandwich := self.sandwich, StratifiedSandwich):
            return f"the survey's design, with {sandwich.df:g} degrees of freedom"
        if design.clusters is not None:
            groups = counted(len(design.clusters.levels), "cluster")
            return f"CR2 errors for {groups} of {design.origin.cluster}, {small_sample}"
        return f"HC2 robust errors {small_sample}" if self.robust else self.model_method

    @property
    def departs(self) -> bool:
        return self.c_hat > 1 or self.crowding > 1 or super().departs

    @property
    def lead(self) -> str:
        design = self.fit.design
        if design.sampling.is_survey:
            return "The errors allow for the survey's design."
        if design.clusters is not None:
            return f"The errors allow for the clusters of {design.origin.cluster}."
        if self.c_hat > 1:
            return (
                f"The data are overdispersed (ĉ = {self.c_hat:.2f}), so the errors are widened to "
                "match."
            )
        return ""

    @property
    def notes(self) -> list[str]:
        if self.crowding > 1:
            return [
                f"With fewer than {CROWDED} {self._scarce} for each coefficient, estimates vary "
                f"more than the likelihood says. The errors are {self.crowding**0.5:.2f} times the "
                "usual ones, to allow for that."
            ]
        if not self.robust:
            return []
        fit, sandwich, notes = self.fit, self.sandwich, []
        if (classical := ~self.robust_parameters & np.isfinite(fit.coefficients)).any():
            unit = "row" if fit.design.clusters is None else "cluster"
            notes.append(
                f"No robust error exists for {listing(fit.parameters.named(classical))}: a single "
                f"{unit} with leverage 1 decides the estimate. Classical errors stand in, and "
                "assume independent rows of equal variance."
            )
        if isinstance(sandwich, StratifiedSandwich) and sandwich.lonely:
            lonely = counted(sandwich.lonely, "stratum", "strata")
            notes.append(
                f"There is one sampling unit only in {lonely}. It is set against the mean of all "
                "units, which widens the errors a little."
            )
        return notes
