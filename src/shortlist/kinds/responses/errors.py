"""The errors of a fit, and its table of coefficients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri

from shortlist.arrays import Flags
from shortlist.core.uncertainty import Uncertainty, two_sided_p
from shortlist.inference.errors import LikelihoodErrors
from shortlist.inference.profiling import one_sided_interval, within_reach
from shortlist.inference.sandwich import Influence
from shortlist.kinds.responses.bands import PartsBands
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.numerics.descent import descend
from shortlist.kinds.responses.numerics.estimate import Estimate
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import progress

ROUGHLY = 1e-7  # the gain at which a profile's refit stops
SCORES_SHARE = 0.5  # in a row's leverage, against its curvature; set by simulation


@dataclass(eq=False)
class PartsErrors(LikelihoodErrors[PartsFit]):
    contradiction: str = ""  # how the rows clearly depart from the model's variance
    informing: float = np.inf  # the rows from which a shape was estimated

    def influence(self) -> Influence:
        """A row's information is taken to lie along its score."""
        fit, found = self.fit, self.fit.estimate
        scores = fit.scores() @ fit.root
        sizes = fit.model.information_sizes(fit.point, found.root[:, : found.rank])
        lengths = np.maximum(np.linalg.norm(scores, axis=1), np.finfo(float).tiny)
        # Curvature alone overlooks the long tails of counts, and scores alone overstate them.
        squares = lengths**2 / fit.design.counts
        sizes = sizes / sizes.sum() + SCORES_SHARE * squares / max(squares.sum(), 1e-300)
        rows = scores / lengths[:, None] * np.sqrt(sizes)[:, None]
        return Influence.of_information(fit.root, rows, scores)

    @property
    def model_df(self) -> float:
        return max(self.informing - self.fit.k, 1.0)

    @property
    def dispersion(self) -> float:
        """Like a variance, a shape found by maximum likelihood understates the rows' noise."""
        return self.crowding * (1 + self.fit.rank / (self.model_df + 1))

    @property
    def model_method(self) -> str:
        return super().model_method + ", with Student's t" * bool(self.informing < np.inf)

    @property
    def departs(self) -> bool:
        return bool(self.contradiction) or super().departs

    @property
    def lead(self) -> str:
        reason = self.contradiction
        return super().lead or (reason and f"{reason}, so the errors are robust ones (HC2).")

    @lazy
    def bands(self) -> PartsBands:
        return bands_of(self.fit, self)

    @lazy
    def _reached(self) -> tuple[Flags, list[str]]:
        return within_reach(self.fit, ~(self.fit.redundant | np.isfinite(self.fit.coefficients)))

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._reached[1]]

    def table(self, level: float) -> pd.DataFrame:
        """Wald's, but for coefficients without a finite estimate, which are profiled."""
        fit, table = self.fit, super().table(level)
        profiled = np.flatnonzero(self._reached[0])
        if not len(profiled):
            return table
        columns, tries = ["statistic", "p_value", "conf_low", "conf_high"], fit.limit_tries
        values = np.array(table[columns])
        with progress("Profiling", len(profiled)) as advance:
            for place in profiled.tolist():
                values[place] = self._profiled(place, level, float(tries[place]))
                advance(1)
        return table.assign(**dict(zip(columns, values.T, strict=True)))

    def _profiled(self, place: int, level: float, tries: float) -> tuple[float, ...]:
        if np.isnan(sign := np.sign(self.fit.coefficients[place])):
            return 0.0, 1.0, -np.inf, np.inf
        profile = Profile(self.fit.estimate, len(self.fit.shapes) + place)
        root = sign * np.sqrt(profile.rise(0.0) / self.crowding)
        rise = float(chdtri(1, (1 - level) / tries))
        bounds = -np.inf, np.inf
        if tries == 1 or root**2 > rise:
            bounds = one_sided_interval(profile.rise, rise * self.crowding, sign * profile.unit)
        return root, min(tries * float(two_sided_p(root, np.inf)), 1.0), *bounds


def bands_of(fit: PartsFit, errors: Uncertainty) -> PartsBands:
    """`fit` has the estimates, and `errors` their covariance."""
    count, found, covariance = len(fit.shapes), fit.estimate, errors.covariance
    scales = np.sqrt(np.maximum(np.diagonal(covariance), np.finfo(float).tiny))
    values, vectors = np.linalg.eigh(covariance / scales / scales[:, None])
    root = (scales[:, None] * vectors * np.sqrt(np.abs(values))).T[values > 0]
    moves = np.vstack(
        [np.pad(root, ((0, 0), (count, 0))), np.pad(fit.leeway.T, ((0, 0), (0, len(scales))))]
    )
    unknown = np.vstack([found.flat, found.standardised.unseen])
    unknown[:, :count] -= unknown[:, count:] @ fit.predictor.drift.T
    return PartsBands(fit.predictor, moves, unknown, float(errors.df.min(initial=np.inf)))


class Profile:
    """Twice the rise in the loss when one parameter is held fixed."""

    def __init__(self, estimate: Estimate, place: int) -> None:
        standardised = estimate.standardised
        self.model, self.least = standardised.model, estimate.peak.at.loss
        self.reading = standardised.transform[place]
        self.free = np.linalg.qr(self.reading[:, None], mode="complete")[0][:, 1:]
        # Thresholds move together, so that they stay in order.
        move = self.reading * (np.arange(self.model.size) >= standardised.plain)
        if self.model.level is not None:
            move = move + self.model.level * (self.reading @ self.model.level)
        move = move if move.any() else self.reading
        self.move, self.last = move / (self.reading @ move), self.model.starts[0]
        self.unit = 1 / float(np.abs(self.model.predictors(self.move)).max())

    def rise(self, value: float) -> float:
        starts = [
            at + self.move * (value - self.reading @ at) for at in (self.last, *self.model.starts)
        ]
        start = min(starts, key=lambda point: self.model.at(point).loss)
        peak = descend(self.model, start, self.free, ROUGHLY)
        self.last = peak.point
        return max(2 * (peak.at.loss - self.least), 0.0)
