"""A model set's effects in words: the kept terms whatever they show, and others only if clear."""

from typing import TYPE_CHECKING

import numpy as np

from shortlist.arrays import Flags
from shortlist.core.kind import described
from shortlist.design.terms import Term
from shortlist.errors import listing
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.discoveries import FALSE_DISCOVERY_RATE
from shortlist.results.wording import percent
from shortlist.tables.cells import format_value

if TYPE_CHECKING:
    from shortlist.results.model_set import ModelSet

SPOKEN_EFFECTS = 4
RATE = f"a {percent(FALSE_DISCOVERY_RATE)} false discovery rate"
NO_INTERVALS = (
    "The global model cannot be fitted to so few rows, so no interval holds after the search. Some "
    "of the best model's terms are probably there by chance: treat them all as leads to test on "
    "new data."
)
APPROXIMATE = "With so few rows for each coefficient, the intervals and tests are approximate."
UNRELIABLE = (
    "With so little data for each coefficient, the global model overstates effects, and noise may "
    "pass as clear. Start from fewer terms."
)


class Findings:
    """`pointer` ends a sentence that must leave the numbers to a table."""

    def __init__(self, models: "ModelSet", pointer: str = "") -> None:
        self.models, self.whole, self.pointer = models, models.candidates.whole, pointer
        self.design, self.parameters = models.design, self.whole.parameters
        self.description = described(models.design)
        self.table = (
            as_ratios(models.judged, self.design) if self.description.ratio else models.judged
        )
        self.clear = self.table.clear.to_numpy()
        self.tested = self.table.p_value.notna().to_numpy()
        self.searched = self.parameters.effects & ~np.isin(self.parameters.owner, self.whole.kept)

    def kept(self) -> list[str]:
        """A few sentences for each kept term."""
        return [self._kept(place) for place in self.whole.kept]

    def overview(self) -> str:
        """Of the terms that were searched."""
        if not self.searched.any():
            return ""
        if self.whole.intervals is None:
            return NO_INTERVALS
        clear, other = self.clear & self.searched, "other " * bool(self.whole.kept)
        total = int((self.searched & self.tested).sum())
        if not clear.any():
            among = f", at {RATE} among the {total:,} tested" * (total > 1)
            sentences = [f"No {other}effect is clear{among}."]
        else:
            names, verb = listing(self.parameters.named(clear)), "is" if clear.sum() == 1 else "are"
            sentences = [
                f"At {RATE}, {clear.sum():,} of the {total:,} {other}effects {verb} clear: {names}."
                if total > 1
                else f"The effect of {names} is clear.",
                "An effect is an association with the other terms held fixed.",
            ]
        if self._best_holds_unclear():
            sentences.append("A term can be in the best model without a clear effect.")
        if self.whole.debiased:
            sentences.append(APPROXIMATE)
        elif self.whole.crowded and self.whole.losses.squares is None:
            sentences.append(UNRELIABLE)
        return " ".join(sentences)

    def clearest(self) -> list[str]:
        """A sentence for each of the clearest effects among the terms that were searched."""
        clear = self.clear & self.searched
        places = np.unique(self.parameters.owner[clear & ~self._plain(clear)]).tolist()
        terms = [self.design.formula.terms[place] for place in places]
        return [*self._sizes(clear), *self._harder(terms)]

    def _best_holds_unclear(self) -> bool:
        clear = set(self.parameters.owner[self.clear].tolist())
        margins = (self.design.formula.parents[place] for place in clear)
        best = np.flatnonzero(self.models.candidates.found.models.inside[0]).tolist()
        return not clear.union(self.whole.kept, *margins).issuperset(best)

    def _kept(self, place: int) -> str:
        own, term = self.parameters.owner == place, self.design.formula.terms[place]
        opening = f"{term.label} was kept in every model"
        if not self.tested[own].any():
            return f"{opening}, but these data cannot tell its effect."
        verdict = "has a clear effect" if self.clear[own].any() else "shows no clear effect"
        if len(term.variables) == 1 and self._shares_variables(term):
            verdict += " apart from the other terms that it enters"
        sizes = self._sizes(own & self.tested)
        pointer = self.pointer * (len(sizes) < int(own.sum()))
        return " ".join([f"{opening}, and {verdict}{pointer}.", *sizes])

    def _sizes(self, chosen: Flags) -> list[str]:
        """For the clearest of these that one number describes."""
        places = np.flatnonzero(self._plain(chosen))
        order = np.argsort(self.table.p_value.to_numpy()[places], kind="stable")
        return [self._size(place) for place in places[order[:SPOKEN_EFFECTS]].tolist()]

    def _plain(self, chosen: Flags) -> Flags:
        return np.array([bool(wanted and self._change(p)) for p, wanted in enumerate(chosen)], bool)

    def _shares_variables(self, term: Term) -> bool:
        own = {name for node in term.variables for name in node.names()}
        others = (t for t in self.design.formula.terms if t is not term and t.part == term.part)
        return any(own.intersection(node.names()) for t in others for node in t.variables)

    def _change(self, parameter: int) -> str:
        """What a coefficient is the effect of, unless other terms or columns share its variable."""
        design, fit, layout = self.design, self.whole.fit, self.design.encoding.layout
        place, column = int(self.parameters.owner[parameter]), self.parameters.column[parameter]
        term = design.formula.terms[place]
        name = term.written
        if len(term.variables) > 1 or name in layout.widths or (fit and fit.entangled[parameter]):
            return ""
        if self._shares_variables(term):
            return ""
        if name not in layout.levels:
            binary = np.isin(design.x[:, column], (0, 1)).all()
            return f"For {name} = 1 against 0" if binary else f"For each unit more of {name}"
        if not layout.first_level(place, name):
            return ""
        return f"For {self.parameters.names[parameter]} against {name}[{layout.levels[name][0]}]"

    def _size(self, parameter: int) -> str:
        row, about, change = self.table.iloc[parameter], self.description, self._change(parameter)
        part = self.parameters.parts[parameter] if self.parameters.parts else None
        values = row.estimate, row.conf_low, row.conf_high
        if lower := not about.ratio and row.conf_high < 0:
            values = -row.estimate, -row.conf_high, -row.conf_low
        estimate, low, high = map(format_value, values)
        kind = "approximate " * bool(self.whole.debiased)
        bounds = f"({kind}{percent(self.models.level)} interval {low} to {high})"
        if about.ratio:
            return f"{change}, the {about.ratio_in(part)} is {estimate} {bounds}."
        mean = f"the {about.scale} of {about.mean}" if about.scale else about.mean
        if lower or row.conf_low > 0:
            return f"{change}, {mean} is {estimate} {'lower' if lower else 'higher'} {bounds}."
        return f"{change}, {mean} differs by {estimate} {bounds}."

    def _harder(self, terms: list[Term]) -> list[str]:
        """Those that no single number describes."""
        joint, lines = [term for term in terms if len(term.variables) > 1][:SPOKEN_EFFECTS], []
        for term in joint:
            first, *others = (node.label for node in term.variables)
            lines.append(f"The effect of {first} depends on {listing(others)}{self.pointer}.")
        named = {label for term in joint for label in term.key}
        if rest := [term.label for term in terms if not term.key <= named]:
            lines.append(f"No single number gives the effect of {listing(rest)}{self.pointer}.")
        return lines
