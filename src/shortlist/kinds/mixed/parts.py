"""Random effects in the main part of ordinal, beta and two-part models."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import Searcher
from shortlist.core.uncertainty import critical_value
from shortlist.design.design import Design
from shortlist.design.rows import Columns
from shortlist.kernels.subsets import Space
from shortlist.kinds.mixed.bands import NUDGE, GroupErrors, MixedBands
from shortlist.kinds.mixed.errors import MixedErrors, Unequal
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.kind import Mixed
from shortlist.kinds.mixed.numerics.laplace import UNFED, RowModel
from shortlist.kinds.responses.bands import PartsBands
from shortlist.kinds.responses.errors import bands_of
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.kind import PartsKind
from shortlist.kinds.responses.numerics.rows import SidedRows
from shortlist.options import PredictOptions


@dataclass(frozen=True)
class MixedParts(Mixed):
    base: PartsKind

    def rows(self, design: Design) -> RowModel:
        model = self.base.for_rows(design).model(design)
        assert isinstance(model.rows, SidedRows)
        feeds, lines = np.full((model.size, len(model.parts)), UNFED), 0
        for k, part in enumerate(model.parts):
            feeds[part.places, k] = lines + np.arange(len(part.places))
            lines += len(part.places)
        return RowModel(
            row=model.rows.row,
            y=model.y,
            weights=model.weights,
            offset=model.offset,
            x=np.vstack([part.x.T for part in model.parts]),
            feeds=feeds,
            shapes=model.starts[0, : model.shapes],
            folded=np.full(model.shapes, self.base.folded),
            cold=model.starts[0, model.shapes :],
            remainder=model.rows.shape_loss,
            constant=-model.constant,
            level=None if model.level is None else model.level[model.shapes :],
        )

    def shaped(self, fit: Fit, shapes: Floats) -> Fit:
        return replace(cast(PartsFit, fit), shapes=shapes)

    def searcher(self, design: Design, space: Space, c_hat: float) -> Searcher | None:
        """Where these rows lack a level, a threshold does nothing, which only plain fits allow."""
        whole = self.base.for_rows(design) == self.base
        return super().searcher(design, space, c_hat) if whole else None

    def own_measures(self, fit: MixedFit) -> dict[str, float]:
        return self.base.shape_values(cast(PartsFit, fit.given).shapes)

    def crowding(self, fit: MixedFit) -> float:
        return max(self.base.crowding(fit.design, fit.rank), super().crowding(fit))

    def latent_variance(self, fit: MixedFit) -> float:
        return self.base.latent_variance

    def overdispersion(self, fit: MixedFit) -> float:
        if np.isnan(fit.plain.pearson_dispersion):
            return 1.0
        return self.base.overdispersion(cast(PartsFit, fit.drawn))

    def unequal_rows(self, fit: MixedFit) -> Unequal | None:
        if (c_hat := self.overdispersion(fit)) == 1:
            return None
        reason = f"the counts above zero are overdispersed (ĉ = {c_hat:.2f})"
        return Unequal(np.full(fit.design.n, c_hat), reason, c_hat)

    def bands(self, errors: MixedErrors) -> "MixedPartsBands":
        plain = bands_of(cast(PartsFit, errors.fit.given), errors)
        return MixedPartsBands(errors.fit.predictor, GroupErrors.of(errors), plain)


@dataclass(frozen=True, eq=False)
class MixedPartsBands(MixedBands):
    """The errors of all the coefficients, with the main part's as the row's own groups make it."""

    plain: PartsBands

    def with_options(self, options: PredictOptions) -> Self:
        predictor, plain = self.predictor.with_options(options), self.plain.with_options(options)
        return replace(self, predictor=predictor, plain=plain)

    def loads(self, data: Columns) -> Floats:
        return self.plain.loads(data)

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        predictor, plain, count = self.predictor, self.plain, len(self.plain.predictor.shapes)
        (own, new), (shift, variance) = self.errors.at(predictor, data), predictor.shifts(data)
        typical = self.errors.at(predictor.for_new_groups(), data)[0].value

        def predict(move: Floats, further: float = 0.0, wider: float = 0.0) -> Floats:
            base = replace(plain.predictor, shapes=plain.predictor.shapes + move[:count])
            solution, spread = predictor.solution + move[None, count:], variance * (1 + wider)
            return replace(predictor, base=base).means_at(data, solution, shift + further, spread)[
                0
            ]

        centre, errors = plain.on_scale(predict)
        if interval == "prediction":
            x, offset = predictor.encoding.encode(data), predictor.encoding.offset(data) + shift
            reach = own.plus(new).margin(level) / critical_value(level)
            spread = np.sqrt(np.maximum(reach**2 - typical, 0))
            return plain.new_observation(x, offset, spread, np.isnan(errors), level)
        still = np.zeros(plain.errors.shape[1])
        with np.errstate(invalid="ignore"):
            slope, growth = (
                (plain.scaled(moved) - centre).T / NUDGE
                for moved in (predict(still, further=NUDGE), predict(still, wider=NUDGE))
            )
        known = np.maximum(errors.T + slope**2 * (own.value - typical), slope**2 * own.value)
        errors = np.where(own.value == typical, errors.T, known)
        doubt = (new.moves**2).sum(axis=0) / np.where(variance > 0, variance, np.inf) ** 2
        return plain.around(centre, (errors + growth**2 * doubt).T, level)
