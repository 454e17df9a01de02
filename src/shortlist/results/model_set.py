"""A ranked set of models."""

from typing import Any

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.kind import described, fit_design, require_spare_rows
from shortlist.core.predictor import Bands
from shortlist.core.uncertainty import Uncertainty
from shortlist.data.source import Source
from shortlist.design.naming import Labelling
from shortlist.errors import ShortlistError, choice, confidence_level
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.marginal.settings import find_variable
from shortlist.inference.remarks import design_notes
from shortlist.resampling.bootstrap import draw_and_redo
from shortlist.resampling.procedure import Outcome
from shortlist.results import set_summary as words
from shortlist.results.average import Average
from shortlist.results.chosen import ChosenModel
from shortlist.results.findings import Findings
from shortlist.results.marginal import Explains
from shortlist.results.model import Model
from shortlist.results.model_summary import percentages_table
from shortlist.results.result import Plots, with_notes
from shortlist.results.selected import bands_after
from shortlist.results.set_effects import effects_table, hypotheses_table, ratios_table
from shortlist.results.wording import with_gaps
from shortlist.runtime.lazy import lazy
from shortlist.selection import tabulation
from shortlist.selection.averaging import KINDS
from shortlist.selection.candidates import Candidates
from shortlist.selection.comparison import Comparison
from shortlist.selection.effects import judged_effects, permitted_errors, permitted_tests
from shortlist.selection.global_model import GlobalModel
from shortlist.selection.procedures import BestSubset, best_outcome, draws_for_stability
from shortlist.selection.remarks import centring_notes, set_notes
from shortlist.selection.search import Search
from shortlist.tables.document import Document, Table

MOST_IN_A_SET = 100_000


class ModelSet(Explains):
    """The result of `search` and `compare`. Weights and averages are computed when first used."""

    def __init__(self, candidates: Candidates, source: Source) -> None:
        self.candidates, self.design, self.source = candidates, candidates.design, source
        self.procedure, self.level = BestSubset(candidates.plan), candidates.level

    @property
    def criterion(self) -> str:
        """The name of the one that ranked the models."""
        return self.candidates.criterion.name

    @property
    def n_models(self) -> int:
        """The number of admissible models."""
        return self.candidates.count.models

    @property
    def exact(self) -> bool:
        """Whether the ranking is proven: not if it is stepwise, cut short or of local optima."""
        return self.candidates.found.proven and not self.candidates.found.local

    @property
    def gap(self) -> float:
        """The most by which any model can beat the first: 0 if proven, inf if unknown."""
        return self.candidates.gap if isinstance(self.candidates, Search) else 0.0

    @lazy
    def outcome(self) -> Outcome:
        return best_outcome(self.candidates)

    @property
    def notes(self) -> list[str]:
        errors = self.uncertainty.notes if self.uncertainty and not self.approximate else []
        own = [*set_notes(self.candidates), *centring_notes(self.candidates.centred)]
        return [*design_notes(self.design), *own, *errors]

    @lazy
    def best(self) -> ChosenModel:
        """The first model. It has estimates, but no intervals that would ignore the search."""
        return ChosenModel(self, self.candidates)

    @lazy
    def global_model(self) -> Model:
        """The model with every term. No search chose it, so its intervals and tests hold."""
        whole = self.candidates.whole
        if whole.design is not self.candidates.reported:
            whole = GlobalModel(self.candidates.reported, whole.options)
        require_spare_rows(whole.fit or fit_design(whole.design))
        assert whole.uncertainty is not None
        return Model(whole.uncertainty, self.source, whole.options, "global model")

    def __getattr__(self, name: str) -> Any:
        """A method that only some kinds of model have. It is the global model's."""
        if name.startswith("_") or "candidates" not in vars(self) or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        whole = self.candidates.whole
        if whole.fit is None or name not in whole.kind.methods(whole.fit, None, self.level):
            return object.__getattribute__(self, name)
        return getattr(self.global_model, name)

    @lazy
    def models(self) -> dict[str, Model]:
        """Of a comparison: each hypothesis's own fit by name, best first."""
        candidates, errors = self.candidates, self.candidates.plan.errors
        if not isinstance(candidates, Comparison):
            raise ShortlistError("Only compare has named models. For a search, see table and best.")
        fits = (fit_design(fit.design, True) if errors.firth else fit for fit in candidates.fits)
        return {
            name: Model.of(fit, self.source, errors)
            for name, fit in zip(candidates.names, fits, strict=True)
        }

    @property
    def uncertainty(self) -> Uncertainty | None:
        """Of the global model, with main effects at the mean of their partners."""
        return self.candidates.whole.uncertainty

    @property
    def _planned(self) -> Uncertainty:
        return self.uncertainty or self.global_model.uncertainty  # which refuses, with the cause

    def _planned_for(self, variable: str) -> Uncertainty:
        column = find_variable(self.candidates.centred, variable)
        return permitted_errors(self.candidates, column) or self._planned

    def anova(self, type: int = 2) -> pd.DataFrame:
        return permitted_tests(self.candidates, super().anova(type), type)

    @property
    def approximate(self) -> bool:
        """Whether the effects are from the debiased lasso, as rows are few for the coefficients."""
        return self.candidates.whole.debiased is not None

    @property
    def bounds_the_mean(self) -> bool:
        return self.uncertainty is not None

    @lazy
    def bands(self) -> Bands:
        return bands_after(self.candidates, self.procedure)

    def table(self) -> pd.DataFrame:
        """The best models, with Δ, weights, and the evidence ratio of the first against each."""
        return tabulation.ranked_table(self.candidates)

    def by_size(self) -> pd.DataFrame:
        """The model that fits best for each number of coefficients besides the intercept.

        A linear model's `cp_mse` is (RSS + 2 × size × σ̂²) / n, with the global model's σ̂².
        """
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
        return tabulation.importance_table(self.candidates)

    def average(self, kind: str = "full") -> Average:
        """Over all models ("full"), or for each term over those that hold it ("conditional")."""
        self.candidates.require_weights()
        return Average(self, self.candidates, choice("kind of average", kind, KINDS))

    def tidy(self, level: float | None = None, exponentiate: bool = False) -> pd.DataFrame:
        """Effects whose intervals hold after the search, beside the average.

        They are the global model's or, where rows are few, approximate ones from the debiased
        lasso. `clear` marks those that pass a 5% false discovery rate; a kept term is judged alone.
        """
        level = self._level(level)
        if level == self.level:
            table = self._effects.copy()
        else:
            table = self._beside_selection(judged_effects(self.candidates, level))
        return as_ratios(table, self.design) if exponentiate else table

    @lazy
    def judged(self) -> pd.DataFrame:
        """The part of `tidy()` that needs no weighing or resampling of the models."""
        return judged_effects(self.candidates, self.level)

    @lazy
    def _effects(self) -> pd.DataFrame:
        return self._beside_selection(self.judged)

    def _beside_selection(self, effects: pd.DataFrame) -> pd.DataFrame:
        candidates, owner = self.candidates, self.candidates.whole.parameters.owner
        table = effects.assign(averaged=np.nan, weight=np.nan)
        if candidates.criterion.penalty:
            table["averaged"] = tabulation.average_table(candidates, "full").estimate
            table["weight"] = np.append(np.clip(candidates.moments.importance, 0, 1), 1.0)[owner]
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

    def equation(self) -> str:
        return self.best.equation()

    @property
    def _title(self) -> str:
        return self.best._title

    def summary(self, shown: int | None = None, by_size: bool = False) -> Document:
        """With `shown` models in place of ten, and perhaps the best model of each size."""
        candidates, design, table = self.candidates, self.design, self.table()
        tried = with_gaps(words.what_was_tried(candidates), design)
        blocks: list[str | Table] = [
            f"{tried} {words.verdict(candidates, table, design.naming)}",
            words.models_table(candidates, table, shown),
            words.standing_sentence(candidates),
        ]
        if by_size:
            blocks.append(words.size_table(self.by_size(), self.criterion))
        if candidates.criterion.penalty:
            blocks.append(words.importance_table(self.importance()))
        if isinstance(candidates, Comparison):
            blocks.append(hypotheses_table(self.models, self.level))
        if isinstance(candidates, Search) or candidates.found.models.inside.all(axis=1).any():
            findings, effects = Findings.of_set(candidates, design.naming), self.tidy()
            more: list[str | Table | None] = [
                effects_table(candidates, effects),
                ratios_table(candidates, effects),
                percentages_table(candidates.reported, effects),
                " ".join([findings.overview(), *findings.clearest()]),
            ]
            blocks = [*findings.kept(), *blocks, *filter(None, more)]
        kind = described(design).title.replace(" model", " models")
        return Document(f"{kind} within {design.formula.brief}", blocks, self.notes)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import catalogue, ranking

        candidates, naming = self.candidates, self.design.naming.with_labels(labels)
        plots: Plots = {
            "models": lambda: ranking.models_figure(candidates, naming),
            "size": lambda: ranking.size_figure(candidates, self.by_size()),
            "importance": lambda: ranking.importance_figure(candidates, self.importance(), naming),
            **self.best._plots(labels),
        }
        if candidates.whole.intervals:
            plots["effects"] = lambda: ranking.intervals_figure(
                candidates, self.tidy() if self.uncertainty else self.judged, naming
            )
        fit = candidates.whole.fit
        return plots | (catalogue.of_fit(fit, "the global model", naming) if fit else {})
