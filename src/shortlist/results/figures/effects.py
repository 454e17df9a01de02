"""Forest plots: each effect as a ratio or a difference, for a change that is named."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import described, parameters_of
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.design.nodes import Node
from shortlist.design.terms import Term
from shortlist.errors import ShortlistError, listing
from shortlist.inference.variables.curves import curved_terms, curved_variables, readable_parameters
from shortlist.plots.dots import Series
from shortlist.plots.forest import Row, forest_plot
from shortlist.results.figures.data import logged_response, part_shown
from shortlist.results.figures.steps import Step, step_of
from shortlist.runtime.lazy import lazy
from shortlist.tables.cells import capitalised
from shortlist.tables.rounding import with_interval

MOST_ROWS = 25
VALUES = ("estimate", "conf_low", "conf_high", "averaged")
CURVE = "a curve: see the plot of predictions"


def has_effects(design: Design) -> bool:
    """Whether any term has a number to show, which a curve has not."""
    return not all(curved_terms(design))


def effects_caption(design: Design) -> str:
    """How to read the plot, whatever made its intervals."""
    forest = _Forest(design, Naming())
    sentences = ["Each row names the change that it stands for, with the other predictors fixed."]
    if any(len(term.variables) > 1 for term in design.formula.terms):
        change = "a ratio of ratios" if forest.log_base else "a difference of differences"
        sentences.append(f"A row with × is {change}: how one variable alters the other's effect.")
    if any(forest.curved):
        sentences.append("Curves have no single number, and are in the plot of predictions.")
    return " ".join(sentences)


def effects_figure(design: Design, table: pd.DataFrame, name: str, naming: Naming) -> Figure:
    """`table` has a row for each parameter: estimate, and any limits and average."""
    if not design.terms:
        raise ShortlistError("The model has no terms, so there is no effect to plot.")
    forest, parameters = _Forest(design, naming), parameters_of(design)
    scales = forest.scales[parameters.owner] * (forest.log_base or 1.0)
    values = {key: table[key].to_numpy(float) * scales for key in VALUES if key in table}
    offered = np.flatnonzero(readable_parameters(design))
    sizes = np.abs(values["estimate"])
    if len(offered) > MOST_ROWS:  # by what each does over its column's spread
        spreads = np.append(design.x.std(axis=0), 0)[parameters.column]
        sizes = np.abs(table.estimate.to_numpy(float)) * spreads
    chosen = np.sort(offered[np.argsort(-sizes[offered], kind="stable")[:MOST_ROWS]])
    placed = list(forest.rows(chosen))
    order = [place for _, place in placed if place is not None]
    rows = [
        row if place is None else row._replace(text=forest.text(values, place))
        for row, place in placed
    ]
    shown = {key: own[order] for key, own in values.items()}
    main = Series(name, shown["estimate"], shown.get("conf_low"), shown.get("conf_high"))
    averaged = "averaged" in shown and not np.isnan(shown["averaged"]).all()
    second = Series("Averaged", shown["averaged"]) if averaged else None
    title = part_shown(len(chosen), len(offered), "effects")
    title = title and f"The largest {title}"
    return forest_plot(rows, main, second, forest.axis, bool(forest.log_base), title)


Placed = tuple[Row, int | None]  # with the parameter that it shows


@dataclass(frozen=True, eq=False)
class _Forest:
    design: Design
    naming: Naming

    @lazy
    def log_base(self) -> float:
        """What turns a coefficient into the natural log of a ratio; 0 if nothing does."""
        log = logged_response(self.design)
        return log.log_base if log else float(bool(described(self.design).ratio))

    @lazy
    def axis(self) -> str:
        design, description = self.design, described(self.design)
        if description.ratio:
            return capitalised(description.ratio)
        if log := logged_response(design):
            return f"Ratio of {self.naming.variable(log.operand)}"
        if description.scale:
            return f"Effect on the {description.scale} scale"
        return f"Difference in {self.naming.phrase(description.predicted, design.formula)}"

    @lazy
    def _bent(self) -> list[set[str]]:
        return [curved_variables(self.design, part) for part in (0, 1)]

    @lazy
    def curved(self) -> list[bool]:
        return curved_terms(self.design)

    @lazy
    def steps(self) -> dict[str, Step]:
        design, levels = self.design, self.design.encoding.layout.levels
        terms = (t for t, bent in zip(design.formula.terms, self.curved, strict=True) if not bent)
        nodes = {n.label: n for term in terms for n in term.variables if n.label not in levels}
        return {label: step_of(design, node, self.naming) for label, node in nodes.items()}

    @lazy
    def scales(self) -> Floats:
        """By term, and last for the parameters of none."""
        sizes = (
            np.prod([self.steps[label].size for label in term.made_of if label in self.steps])
            for term in self.design.formula.terms
        )
        return np.array([*sizes, 1.0])

    def text(self, values: dict[str, Floats], place: int) -> str:
        numbers = np.array([values[key][place] if key in values else np.nan for key in VALUES[:3]])
        if np.isnan(numbers[0]):
            return "not estimated"
        with np.errstate(over="ignore"):
            numbers = np.exp(numbers) if self.log_base else numbers
        text = with_interval(*numbers.tolist()).replace("-", "−")
        # Separation makes a ratio exactly 0, which is no rounded number.
        return re.sub(r"\b0\.0+ ", "0 ", text) if self.log_base and not numbers[0] else text

    def rows(self, chosen: Ints) -> Iterator[Placed]:
        """Part by part, and term by term."""
        parameters, description = parameters_of(self.design), described(self.design)
        parts = np.array(parameters.parts or [""] * len(parameters))
        wanted = np.append(self.curved, False)[parameters.owner]
        wanted[chosen] = True
        for part in dict.fromkeys(parts[wanted].tolist()):
            if part:
                yield Row(capitalised(description.ratio_in(part) or part), "part"), None
            curves: set[str] = set()
            places = np.flatnonzero(wanted & (parts == part)).tolist()
            for term, own in groupby(places, lambda place: int(parameters.owner[place])):
                if not self.curved[term]:
                    yield from self._of_term(term, {parameters.column[k]: k for k in own})
                elif (name := self._curve(term)) not in curves and len(curves) < MOST_ROWS:
                    curves.add(name)
                    yield Row(name, "curve", text=CURVE), None

    def _curve(self, place: int) -> str:
        term = self.design.formula.terms[place]
        return " × ".join(dict.fromkeys(self._plain(node, term) for node in term.variables))

    def _plain(self, node: Node, term: Term) -> str:
        if node.label in self._bent[term.part]:
            return ", ".join(dict.fromkeys(map(self.naming.name, node.names())))
        return (
            self.steps[node.label].name if node.label in self.steps else self.naming.variable(node)
        )

    def _of_term(self, place: int, shown: dict[int, int]) -> Iterator[Placed]:
        """`shown` has the parameter of each column."""
        design, layout = self.design, self.design.encoding.layout
        term, cells = design.formula.terms[place], layout.cells(place)
        first, where = int(np.searchsorted(design.owner, place)), self._where(term)
        names = [self._with_step(node, len(term.variables) > 1) for node in term.variables]
        name = " × ".join(names)
        factors = [node.label for node in term.variables if node.label in layout.levels]
        if not factors:
            yield Row(name, "effect", where=where), shown[first]
            return
        compared = len(term.variables) == 1 and layout.first_level(place, factors[0])
        if len(term.variables) == 1 and not compared and len(cells) > 1:
            name += ": each level's own value"
        if len(shown) < len(cells):
            name += f" ({len(shown) + compared} of {len(cells) + compared:,} levels)"
        yield Row(name, "heading", where=where), None
        if compared:
            yield Row(layout.levels[factors[0]][0], "reference", True, "reference"), None
        for column, parameter in shown.items():
            levels = (suffix[1:-1] for suffix in cells[column - first] if suffix)
            yield Row(" × ".join(levels), "effect", True), parameter

    def _with_step(self, node: Node, bracketed: bool) -> str:
        if (step := self.steps.get(node.label)) is None:
            return self.naming.variable(node, unit=not bracketed)
        return f"{step.name} ({step.words})" if bracketed else f"{step.name}, {step.words}"

    @lazy
    def _interactions(self) -> dict[str, list[tuple[int, Term]]]:
        """By the key of a variable: the terms that cross it with others."""
        found: dict[str, list[tuple[int, Term]]] = {}
        for place, term in enumerate(self.design.formula.terms):
            for key in term.key if len(term.variables) > 1 else ():
                found.setdefault(key, []).append((place, term))
        return found

    def _where(self, term: Term) -> str:
        """A term that is part of an interaction has its effect only at some values of the rest."""
        encoding, layout = self.design.encoding, self.design.encoding.layout
        at, over = dict[str, None](), dict[str, None]()
        for place, larger in self._interactions.get(min(term.key), ()):
            centred = layout.partners.get(place, ()) if encoding.centred else ()
            for node in larger.variables if term.key < larger.key else ():
                if node.label in term.made_of:
                    continue
                name = self._plain(node, larger)
                if node.label in layout.levels:
                    if layout.first_level(place, node.label):
                        at[f"{name} = {layout.levels[node.label][0]}"] = None
                elif node.label in centred:
                    over[name] = None
                else:
                    at[f"{self.naming.variable(node)} = 0"] = None
        phrases = [f"at {listing(at, most=3)}"] * bool(at)
        phrases += [f"averaged over {listing(over, most=3)}"] * bool(over)
        return ", ".join(phrases)
