"""A report's tables with the user's names for variables, and with rounded estimates."""

from collections.abc import Iterable
from dataclasses import replace

from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.tables.document import Kind, Table


class Labeller:
    def __init__(self, designs: Iterable[Design], naming: Naming) -> None:
        self.naming, self.terms = naming, dict[str, str]()
        for design in designs if naming.labels else ():
            layout = design.encoding.layout
            self.terms |= zip(design.columns, naming.coefficients(layout), strict=True)
            self.terms |= zip(design.terms, naming.terms(layout.formula.terms), strict=True)

    def for_people(self, table: Table) -> Table:
        """The frame itself keeps the columns' own names, and full precision."""
        shown = table.frame if table.shown_frame is None else table.shown_frame
        shown = shown if table.shown_columns is None else shown[list(table.shown_columns)]
        ways = {"term": self._term, "terms": self._model, "variable": self._column}
        ways["group"] = self._column
        if self.terms:
            shown = shown.assign(**{n: shown[n].map(way) for n, way in ways.items() if n in shown})
        kinds: dict[str, Kind] = {"statistic": "score", **table.kinds}
        return replace(table, kinds=kinds, shown_frame=shown, shown_columns=None, rounds=True)

    def _term(self, name: str) -> str:
        return self.terms.get(name, name)

    def _model(self, terms: str) -> str:
        return " + ".join(map(self._term, terms.split(" + ")))

    def _column(self, name: str) -> str:
        return self.naming.labels.get(name) or self._term(name)
