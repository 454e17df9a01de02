"""What to say of a model's variables: those named beforehand always, and others only if clear."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shortlist.core.uncertainty import Uncertainty
from shortlist.design.naming import Naming
from shortlist.errors import listing
from shortlist.inference.discoveries import FALSE_DISCOVERY_RATE
from shortlist.inference.variables.effect import Effect, Size, clear_among
from shortlist.inference.variables.listing import variables_in
from shortlist.inference.variables.scales import Estimates
from shortlist.results.effect_words import EffectWords, measure_name
from shortlist.runtime.lazy import lazy
from shortlist.selection.effects import variable_effects
from shortlist.tables.cells import capitalised, format_value, percent
from shortlist.tables.document import Table

if TYPE_CHECKING:
    from shortlist.selection.candidates import Candidates

SPOKEN, TABULATED = 5, 40
RATE = f"a {percent(FALSE_DISCOVERY_RATE)} false discovery rate"
NO_INTERVALS = (
    "The global model cannot be fitted to so few rows, so no interval holds after the search. Some "
    "of the best model's terms are probably there by chance: treat them all as leads to test on "
    "new data."
)
APPROXIMATE = "With so few rows for each coefficient, the intervals and tests are approximate."
UNRELIABLE = (
    "With so little data for each coefficient, the global model overstates the size of effects, "
    "and its intervals are approximate. Start from fewer terms."
)


@dataclass(frozen=True, eq=False)
class Findings:
    effects: Sequence[Effect]
    naming: Naming
    candidates: "Candidates | None" = None

    @classmethod
    def of_model(
        cls, uncertainty: Uncertainty, level: float, naming: Naming, planned: Sequence[str] = ()
    ) -> "Findings":
        estimates = Estimates.of(uncertainty, level)
        variables = variables_in(estimates.design.formula).values()
        return cls([Effect(each, estimates, each.name in planned) for each in variables], naming)

    @classmethod
    def of_set(
        cls, candidates: "Candidates", naming: Naming, planned: Sequence[str] = ()
    ) -> "Findings":
        return cls(variable_effects(candidates, planned), naming, candidates)

    @lazy
    def clear(self) -> dict[Effect, bool]:
        return dict(zip(self.effects, clear_among(self.effects), strict=True))

    def words(self, effect: Effect) -> EffectWords:
        return EffectWords(effect, self.naming)

    def verdict(self, effect: Effect, first: str = "") -> str:
        """Whatever it shows. `first` is anything to say between its name and the verdict."""
        if np.isnan(effect.test.p_value):
            return f"{self.words(effect).name} {first}has an effect that these data cannot tell."
        verdict = "has a clear effect" if self.clear[effect] else "shows no clear effect"
        opening = self.words(effect).opening(first + verdict)
        return " ".join([opening, *self.discord(effect, effect.sizes)])

    def discord(self, effect: Effect, sizes: Sequence[Size]) -> list[str]:
        """Why the verdict says one thing, where these intervals say the other."""
        none, clear = float(effect.estimates.measure in ("ratio", "times")), self.clear[effect]
        apart = any(size.conf_low > none or size.conf_high < none for size in sizes)
        if apart == clear or not sizes:
            return []
        if not clear and effect.test.p_value < FALSE_DISCOVERY_RATE:
            return ["The verdict allows for testing several variables, and the interval does not."]
        joint = "The test covers all of its coefficients, and an interval only one comparison."
        return [joint] * (effect.test.df > 1)

    def kept(self, but: str | None = None) -> list[str]:
        kept = (effect for effect in self.effects if effect.planned and effect.name != but)
        return [self.verdict(effect, "was kept in every model, and ") for effect in kept]

    def overview(self) -> str:
        """Of the variables that were not named beforehand."""
        whole = self.candidates.whole if self.candidates else None
        if whole and whole.intervals is None and len(whole.kept) < len(whole.design.terms):
            return NO_INTERVALS
        others = [each for each in self.effects if not each.planned]
        if not others:
            return ""
        total = sum(not np.isnan(each.test.p_value) for each in others)
        clear, other = self._clear_others, "other " * (len(others) < len(self.effects))
        if not clear:
            among = f", at {RATE} among the {total:,} variables tested" * (total > 1)
            sentences = [f"No {other}effect is clear{among}."]
        else:
            names = listing(self.words(each).name for each in clear)
            have = "has" if len(clear) == 1 else "have"
            some = f"{len(clear):,} of the {total:,}"
            some = some if len(clear) < total else "both" if total == 2 else f"all {total:,}"
            sentences = [f"At {RATE}, {some} {other}variables {have} a clear effect: {names}."] * (
                total > 1
            )
            if len(self.effects) > 1:
                sentences.append("An effect is an association with the other variables held fixed.")
        if self._best_holds_unclear():
            sentences.append("A term can be in the best model without a clear effect.")
        if whole and whole.debiased:
            sentences.append(APPROXIMATE)
        elif whole and whole.crowded and whole.losses.squares is None:
            sentences.append(UNRELIABLE)
        return " ".join(sentences)

    def clearest(self) -> list[str]:
        return [self.verdict(effect) for effect in self._clear_others[:SPOKEN]]

    def table(
        self, name: str = "variable_effects", title: str = "Effect of each variable"
    ) -> Table:
        """Of many variables, only those named beforehand and the clearest."""
        first = sorted(self.effects, key=lambda each: (not each.planned, _doubt(each)))[:TABULATED]
        effects = first if len(first) < len(self.effects) else self.effects
        frames = [self._rows(effect) for effect in effects]
        frame, repeated = pd.concat(frames, ignore_index=True), pd.concat(frames).index > 0
        once = {
            "variable": [
                self.words(e).name
                for e, own in zip(effects, frames, strict=True)
                for _ in own.index
            ],
            "p_value": [format_value(value, "p") for value in frame.p_value],
            "clear": list(map(format_value, frame.clear)),
        }
        if curved := frame.nonlinear_p_value.notna().any():
            tests = frame.nonlinear_p_value
            once["nonlinear_p_value"] = ["" if np.isnan(p) else format_value(p, "p") for p in tests]
        shown = frame.assign(**{n: np.where(repeated, "", texts) for n, texts in once.items()})
        columns = [*once, "comparison", "estimate", "conf_low", "conf_high"]
        caption = self._caption(effects, curved)
        return Table(name, title, frame, caption, {"p_value": "p"}, None, columns, shown)

    def _rows(self, effect: Effect) -> pd.DataFrame:
        bending, rows = effect.shape.bending, self.words(effect).rows()
        tests = {
            "variable": effect.name,
            "df": effect.test.df,
            "p_value": effect.test.p_value,
            "clear": self.clear[effect],
            "nonlinear_p_value": bending.p_value if bending else np.nan,
        }
        return rows.assign(**tests)[[*tests, *rows]]

    def _caption(self, effects: Sequence[Effect], curved: bool) -> str:
        estimates = effects[0].estimates
        alone = "; one that was named beforehand is judged alone" * any(e.planned for e in effects)
        sentences = [
            f"Estimate is the {measure_name(estimates, self.naming)}, with its "
            f"{percent(estimates.level)} interval.",
            f"Each p tests all of a variable's terms at once. A clear one passes {RATE}{alone}.",
        ]
        if curved:
            sentences.append("Nonlinear p tests its curve against a straight line.")
        if any(size.change.among > 2 for effect in effects for size in effect.sizes):
            sentences.append(
                "Of three or more levels, the two that differ most clearly are shown, and the "
                "interval allows for that choice."
            )
        if estimates.outcomes:
            sentences.append(
                "Each is for the outcome that changes most clearly, and allows for that choice."
            )
        if left := len(self.effects) - len(effects):
            sentences.append(f"The {left:,} least clear variables are left out.")
        return capitalised(" ".join(sentences))

    @lazy
    def _clear_others(self) -> list[Effect]:
        return sorted((e for e in self.effects if self.clear[e] and not e.planned), key=_doubt)

    def _best_holds_unclear(self) -> bool:
        if self.candidates is None:
            return False
        best = self.candidates.found.models.inside[0]
        variables = variables_in(self.candidates.design.formula)
        unclear = (e.name for e in self.effects if not (self.clear[e] or e.planned))
        return any(best[list(variables[name].terms)].any() for name in unclear)


def _doubt(effect: Effect) -> float:
    return np.nan_to_num(effect.test.p_value, nan=2.0)
