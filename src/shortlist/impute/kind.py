"""A kind of model that fits another to each imputation, and pools the fits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.description import Picture
from shortlist.core.diagnosis import Diagnosis, Finding
from shortlist.core.kind import Kind, Searcher
from shortlist.core.predictor import LinearPredictor
from shortlist.core.uncertainty import Test, Uncertainty
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.impute.design import ImputedDesign, Wrapping
from shortlist.impute.fit import PooledErrors, PooledFit, completing
from shortlist.impute.imputations import FEW
from shortlist.impute.rubin import pooled_frame
from shortlist.kernels.subsets import Space
from shortlist.runtime.progress import checkpoint
from shortlist.tables.document import Table

# Their plain versions go through the wrapper's own fits and predictors, or leave that to a refit.
UNFORWARDED = ("averaged", "refit_draws", "predict_held_out")


def _plain(value: Any) -> Any:
    """The first imputation's, of a design, a fit or an uncertainty."""
    if isinstance(value, Design) and isinstance(value.reader, Pooling):
        first = value.completions[0]  # a test table's design is a plain one already
        return replace(first, reader=value.reader.base) if first is value else first
    return value.first if isinstance(value, PooledFit | PooledErrors) else value


def _forwarding(name: str) -> Any:
    if isinstance(getattr(Kind, name), property):
        return property(lambda self: getattr(self.base, name))

    def forward(self: "Pooling", *arguments: Any, **options: Any) -> Any:
        options = {option: _plain(value) for option, value in options.items()}
        answer = getattr(self.base, name)(*map(_plain, arguments), **options)
        return Pooling(answer) if isinstance(answer, Kind) else answer

    return forward


# Whatever `Pooling` does not pool, the wrapped kind answers for the first imputation.
Forwarding: Any = type(
    "Forwarding",
    (Kind,),
    {name: _forwarding(name) for name in dir(Kind) if name[0] != "_" and name not in UNFORWARDED},
)


@dataclass(frozen=True)
class Pooling(Forwarding, Wrapping):
    def fit(self, design: ImputedDesign, firth: bool = False) -> PooledFit:
        fits = []
        for each in design.completions:
            checkpoint()
            fits.append(self.base.fit(each, firth))
        return PooledFit.of(design, fits)

    def uncertainty(self, fit: PooledFit, robust: bool | None, searched: bool) -> PooledErrors:
        return PooledErrors(fit, robust, searched)

    def predictor(self, design: ImputedDesign, solution: Floats) -> LinearPredictor:
        return completing(design, solution)

    def ranks_by_wald(self, design: ImputedDesign) -> bool:
        return design.varies or self.base.ranks_by_wald(design.first)

    def searcher(self, design: ImputedDesign, space: Space, c_hat: float) -> Searcher | None:
        from shortlist.impute.engine import PooledEngine

        found = [self.base.searcher(each, space, c_hat) for each in design.completions[:FEW]]
        if len(found) == 1 or found[0] is None:
            return found[0]
        return Searcher(PooledEngine([each.engine for each in found if each]), found[0].enumerable)

    def overdispersion(self, fit: PooledFit) -> float:
        return float(np.median([self.base.overdispersion(each) for each in fit.fits]))

    def needs_firth(self, fit: PooledFit) -> bool:
        return any(self.base.needs_firth(each) for each in fit.fits)

    def glance(self, fit: PooledFit) -> dict[str, float]:
        rows = [self.base.glance(each) for each in fit.fits]
        found = {name: [row.get(name, np.nan) for row in rows] for name in rows[0]}
        return {
            n: own[0] if len(set(own)) == 1 else float(np.mean(own)) for n, own in found.items()
        }

    def achievement(self, fit: PooledFit) -> str:
        typical = min(fit.fits, key=lambda each: abs(each.deviance - fit.deviance))
        text = self.base.achievement(typical)
        return text and text + ", in a typical imputation" * (len(fit.fits) > 1)

    def test(self, small: PooledFit, large: PooledErrors, largest: PooledErrors) -> Test | None:
        return None if large.count > 1 else self.base.test(*map(_plain, (small, large, largest)))

    def drop1(self, uncertainty: PooledErrors, terms: Sequence[int]) -> list[Test] | None:
        fit = uncertainty.fit
        if uncertainty.count == 1:
            return self.base.drop1(uncertainty.first, terms)
        if fit.separation or fit.redundant.any() or fit.design.encoding.layout.leans_on:
            return None
        identity = np.eye(len(fit.solution))
        return [uncertainty.wald(identity[fit.parameters.owner == term]) for term in terms]

    def limit(self, fit: PooledFit, model: str, terms: str) -> Finding | None:
        return self.base.limit(next(each for each in fit.fits if each.separation), model, terms)

    def residuals(self, fit: PooledFit, kind: str) -> Floats:
        return np.mean([self.base.residuals(each, kind) for each in fit.fits], axis=0)

    def diagnose(self, fit: PooledFit) -> Diagnosis:
        found = self.base.diagnose(fit.first)
        note = "The checks are of the first imputation, with its imputed values taken as observed."
        return replace(found, notes=[*found.notes, *[note] * (len(fit.fits) > 1)])

    def pictures(self, fit: PooledFit, model: str, naming: Naming) -> list[Picture]:
        more = " It shows the first imputation." * (len(fit.fits) > 1)
        return [
            p._replace(caption=p.caption + more)
            for p in self.base.pictures(fit.first, model, naming)
        ]

    def methods(
        self, fit: PooledFit, uncertainty: PooledErrors | None, level: float
    ) -> Mapping[str, Callable[..., pd.DataFrame]]:
        errors: Sequence[Uncertainty | None] = uncertainty.parts if uncertainty else [None] * FEW
        each = [
            self.base.methods(*pair, level) for pair in zip(fit.fits[:FEW], errors, strict=False)
        ]

        def pooling(name: str) -> Callable[..., pd.DataFrame]:
            @wraps(each[0][name])
            def pooled(*arguments: Any, **options: Any) -> pd.DataFrame:
                frames = [own[name](*arguments, **options) for own in each]
                return pooled_frame(frames, options.get("level") or level)

            return pooled

        return {name: pooling(name) for name in each[0]}

    def tables(self, fit: PooledFit, uncertainty: PooledErrors, level: float) -> list[Table]:
        each = [self.base.tables(part.fit, part, level) for part in uncertainty.parts[:FEW]]
        more = f" Pooled over {len(each)} of the imputations." * (len(each) > 1)

        def pooled(table: Table) -> Table:
            frames = [other.frame for own in each for other in own if other.name == table.name]
            if all(frame.equals(table.frame) for frame in frames):  # no imputed value enters it
                return table
            caption = (table.caption + more).strip()
            return replace(table, frame=pooled_frame(frames, level), caption=caption)

        return list(map(pooled, each[0]))

    def equation(self, fit: PooledFit, linear: Callable[..., str]) -> list[str]:
        return self.base.equation(replace(fit.first, solution=fit.solution), linear)
