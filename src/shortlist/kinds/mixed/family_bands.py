"""Intervals for a new observation of a family, in a known group or a new one."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value
from shortlist.design.rows import Columns
from shortlist.kinds.glm.bands import GlmBands
from shortlist.kinds.glm.errors import GlmErrors
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.mixed.bands import GroupErrors, MixedBands
from shortlist.kinds.mixed.dispersion import own_dispersion, spread_of
from shortlist.kinds.mixed.errors import MixedErrors


@dataclass(frozen=True, eq=False)
class FamilyBands(MixedBands):
    plain: GlmBands  # for what the family knows: its noise, and the rows that nothing can predict

    @classmethod
    def of(cls, errors: MixedErrors) -> "FamilyBands":
        fit = errors.fit
        plain = replace(
            GlmErrors(cast(GlmFit, fit.plain), adapts=False).bands,
            predictor=cast(GlmFit, fit.given).predictor,
            dispersion=own_dispersion(fit) * errors.c_hat,
            spread=spread_of(fit) if errors.adapts else None,
        )
        return cls(fit.predictor, GroupErrors.of(errors), plain)

    def notes(self, interval: str) -> list[str]:
        return [*self.plain.notes(interval), *super().notes(interval)]

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        predictor, plain = self.predictor, self.plain
        family, x = plain.predictor.family, predictor.encoding.encode(data)
        if interval == "prediction" and family.proportions:
            return plain.bounds(data, interval, level)  # which says why there is none
        if interval != "prediction" and not family.row_likelihood.positive:
            low, high = super().bounds(data, interval, level)
        else:
            eta = (
                x @ predictor.solution + predictor.encoding.offset(data) + predictor.shifts(data)[0]
            )
            own, new = self.errors.at(predictor, data)
            noise = (
                plain.spread.at(x, eta)[0] if plain.spread else np.full(len(x), plain.dispersion)
            )
            if interval == "prediction":
                own = own.plus(new)
                own = own.plus(self.errors.noise(noise)) if family.least_squares else own
            margin = own.margin(level)
            if interval == "prediction" and not family.least_squares:
                low, high = plain.new_observation(eta, margin / critical_value(level), noise, level)
            else:
                low, high = np.sort([plain.mean(eta - margin), plain.mean(eta + margin)], axis=0)
        unknown = plain.is_unestimable(x)
        return np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)
