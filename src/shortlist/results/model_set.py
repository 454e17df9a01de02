"""A ranked set of models."""

from typing import Any

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.data.source import Source
from shortlist.errors import ShortlistError, choice, confidence_level
from shortlist.inference.coefficients import as_ratios, coefficient_table
from shortlist.inference.remarks import design_notes
from shortlist.inference.uncertainty import Uncertainty
from shortlist.models.fitting import fit_design, require_spare_rows
from shortlist.resampling.bootstrap import draw_and_redo
from shortlist.resampling.procedure import Outcome
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.model import Model
from shortlist.results.result import Predictor, with_notes
from shortlist.results.set_summary import summarise_set
from shortlist.runtime.lazy import lazy
from shortlist.selection import tabulation
from shortlist.selection.averaging import KINDS
from shortlist.selection.candidates import Candidates
from shortlist.selection.procedures import BestSubset, best_outcome, draws_for_stability
from shortlist.selection.remarks import centring_notes, set_notes
from shortlist.selection.search import Search
from shortlist.tables.document import Document

MOST_IN_A_SET = 100_000


class ModelSet(Predictor):
    """The result of `search` and `compare`. Weights and averages are computed when first used."""

    def __init__(self, candidates: Candidates, source: Source, level: float) -> None:
        self.candidates, self.design, self.source = candidates, candidates.design, source
        self.procedure, self.level = BestSubset(candidates.plan), level

    @property
    def criterion(self) -> str:
        return self.candidates.criterion.name

    @property
    def n_models(self) -> int:
        """The number of admissible models."""
        return self.candidates.count.models

    @property
    def exact(self) -> bool:
        """Whether the ranking is proven: not so after a stepwise search or a time limit."""
        return self.candidates.found.proven

    @property
    def gap(self) -> float:
        """The most by which any model can beat the first: 0 if proven, inf if unknown."""
        return self.candidates.gap if isinstance(self.candidates, Search) else 0.0

    @lazy
    def outcome(self) -> Outcome:
        return best_outcome(self.candidates)

    @property
    def notes(self) -> list[str]:
        errors = self.uncertainty.notes if self.uncertainty else []
        own = [*set_notes(self.candidates), *centring_notes(self.candidates.centred)]
        return [*design_notes(self.design), *own, *errors]

    @lazy
    def best(self) -> ChosenModel:
        """The first model. It has estimates, but no intervals that would ignore the search."""
        return ChosenModel(self)

    @lazy
    def global_model(self) -> Model:
        """The model with every term. No search chose it, so its intervals and tests hold."""
        fit = self.candidates.global_fit if self.candidates.centred is self.design else None
        fit = fit or fit_design(self.design)
        require_spare_rows(fit)
        return Model(fit, self.source, fit.family.least_squares, self.level, "global model")

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        """Of the global model, with main effects at the mean of their partners."""
        fit, candidates = self.candidates.global_fit, self.candidates
        c_hat = max(candidates.c_hat, candidates.widening)
        return Uncertainty(fit, fit.family.least_squares, c_hat) if fit else None

    def table(self) -> pd.DataFrame:
        """The best models, with Δ, weights, and the evidence ratio of the first against each."""
        return tabulation.ranked_table(self.candidates)

    def by_size(self) -> pd.DataFrame:
        """The model that fits best for each number of coefficients besides the intercept."""
        unproven = (
            [] if self.candidates.by_size().proven else ["These are not proven to be the best."]
        )
        return with_notes(tabulation.size_table(self.candidates), unproven)

    def standing(self) -> pd.DataFrame:
        """The rank, score and Δ of the null and the global model."""
        return tabulation.standing_table(self.candidates)

    def confidence_set(self, level: float = 0.95) -> pd.DataFrame:
        """The fewest best models that together hold `level` of the weight, whatever `top` is."""
        level, candidates = confidence_level(level), self.candidates
        candidates.require_weights()
        while isinstance(candidates, Search) and (
            candidates.weights.sum() < level
            or not (candidates.enumerated and candidates.found.proven)
        ):
            if not candidates.enumerated or candidates.top >= MOST_IN_A_SET:
                raise ShortlistError(
                    f"Too many models share the weight to list a {level:.0%} set. "
                    "Use importance() to see which terms matter."
                )
            candidates = candidates.exact_and_longer(min(10 * candidates.top, MOST_IN_A_SET))
        count = np.searchsorted(candidates.weights.cumsum(), level) + 1
        return tabulation.ranked_table(candidates).head(int(count))

    def importance(self) -> pd.DataFrame:
        """Each term's summed weight, beside the mean and 95th percentile of what noise earns."""
        return self._importance.copy()

    @lazy
    def _importance(self) -> pd.DataFrame:
        clustered = self.uncertainty if self.design.clusters is not None else None
        inflation = tabulation.chance_inflation(self.candidates, clustered)
        return tabulation.importance_table(self.candidates, inflation)

    def average(self, kind: str = "full") -> Average:
        """Over all models ("full"), or for each term over those that hold it ("conditional")."""
        self.candidates.require_weights()
        return Average(self, choice("kind of average", kind, KINDS))

    def tidy(self, level: float | None = None, exponentiate: bool = False) -> pd.DataFrame:
        """The global model's effects, whose intervals hold after the search, beside the average."""
        level = self.level if level is None else confidence_level(level)
        table = (self._effects if level == self.level else self._effects_at(level)).copy()
        return as_ratios(table, self.design.family) if exponentiate else table

    @lazy
    def _effects(self) -> pd.DataFrame:
        return self._effects_at(self.level)

    def _effects_at(self, level: float) -> pd.DataFrame:
        candidates, owner = self.candidates, self.design.owner
        names = ["term", "estimate", "std_error", "conf_low", "conf_high", "averaged", "weight"]
        table = pd.DataFrame({"term": list(self.design.columns)})
        if self.uncertainty:
            table = coefficient_table(self.uncertainty, level)
        if candidates.criterion.penalty:
            table["averaged"] = tabulation.average_table(candidates, "full").estimate
            table["weight"] = np.append(np.clip(candidates.moments.importance, 0, 1), 1.0)[owner]
        table = table.reindex(columns=names)
        if not self.uncertainty:
            table["frequency"] = np.append(self._stability, 1.0)[owner]
        return table

    @lazy
    def _stability(self) -> Floats:
        candidates = self.candidates
        count = draws_for_stability(candidates)
        draws = draw_and_redo(
            self.procedure, self.design, count, candidates.seed, candidates.workers
        )
        return draws.included.mean(axis=0)

    def predict(
        self, new: Any = None, interval: str | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """The best model's predictions; see `average().predict` for the averaged ones."""
        return self.best.predict(new, interval, level)

    def summary(self, shown: int | None = None, by_size: bool = False) -> Document:
        """With `shown` models in place of ten, and perhaps the best model of each size."""
        return summarise_set(self, shown, by_size)
