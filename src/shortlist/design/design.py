"""A formula applied to a table: everything that a fit needs."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import Labels
from shortlist.design.encoding import Encoding, relearn
from shortlist.design.formula import Formula
from shortlist.design.layout import Layout
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.families.family import Family


@dataclass(frozen=True, eq=False)
class Origin:
    """The table that a design came from, and the options that it was read with."""

    rows: int  # in the table, used or not
    gaps: dict[str, int]  # by column: the rows in which it is missing
    weights: str | None = None
    cluster: str | None = None


@dataclass(frozen=True, eq=False)
class Design:
    encoding: Encoding
    data: Columns  # the raw columns that the formula reads
    x: Floats  # in Fortran order, read-only; the intercept, if there is one, comes first
    offset: Floats
    response: Response
    clusters: Labels | None
    origin: Origin
    notes: tuple[str, ...] = ()
    individuals: Ints | None = None  # where one row of the table has become several, which each is

    @property
    def formula(self) -> Formula:
        return self.encoding.layout.formula

    @property
    def terms(self) -> tuple[str, ...]:
        return self.formula.labels

    @property
    def columns(self) -> tuple[str, ...]:
        return self.encoding.layout.columns

    @property
    def owner(self) -> Ints:
        """The term of each column, and -1 for the intercept."""
        return self.encoding.layout.owner

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def y(self) -> Floats:
        return self.response.y

    @property
    def weights(self) -> Floats:
        return self.response.weights

    @property
    def unequal_weights(self) -> Floats | None:
        """The weights, unless they are all 1."""
        return None if (self.weights == 1).all() else self.weights

    @property
    def rows(self) -> Ints:
        """Each row's place in the user's table, from 0. A bootstrap draw repeats some."""
        return self.data.rows

    @property
    def n(self) -> int:
        return len(self.data)

    @property
    def learns(self) -> bool:
        """Whether the matrix depends on which rows trained it, through knots, scalings or means."""
        return bool(self.encoding.transforms or self.encoding.means)

    def columns_of(self, inside: Flags) -> Flags:
        """The columns of these terms, with the intercept."""
        return np.append(inside, True)[self.owner]

    def absent_levels(self) -> list[str]:
        """Levels of the whole data that these rows lack, as `habitat[bog]`."""
        levels = self.encoding.layout.levels
        return [
            f"{factor}[{levels[factor][code]}]"
            for factor, shares in self.encoding.shares.items()
            for code in np.flatnonzero(shares == 0)
        ]

    def take(self, places: Ints) -> "Design":
        """These rows (repeats allowed) as training rows: the same columns, learned afresh.

        A level that they lack keeps its column, of zeros.
        """
        data = self.data.take(places)
        return self._subset(
            places, data, *relearn(self.encoding.layout, data, self.encoding.centred)
        )

    def held_out(self, whole: "Design", places: Ints) -> "Design":
        """Rows of another design, encoded only with what this one has learned."""
        data = whole.data.take(places)
        return whole._subset(places, data, self.encoding, self.encoding.encode(data))

    def select(self, inside: Flags) -> "Design":
        """The submodel with these terms, coded as its own formula would be."""
        layout = replace(self.encoding.layout, formula=self.formula.select(inside))
        encoding = replace(self.encoding, layout=layout, shares=dict(self.encoding.shares))
        return replace(self, encoding=encoding, x=encoding.encode(self.data))

    def null(self) -> "Design":
        """The intercept and any offset, alone."""
        encoding = Encoding(Layout(replace(self.formula, terms=(), intercept=True), {}, {}))
        offset = encoding.offset(self.data)
        return replace(self, encoding=encoding, x=encoding.encode(self.data), offset=offset)

    def centred(self) -> "Design":
        """The same fits, with each main effect taken at the mean of its numeric partners."""
        if not self.encoding.layout.partners or self.encoding.centred:
            return self
        encoding = replace(self.encoding, centred=True, means={})
        return replace(self, encoding=encoding, x=encoding.encode(self.data))

    def _subset(self, places: Ints, data: Columns, encoding: Encoding, x: Floats) -> "Design":
        clusters = None if self.clusters is None else self.clusters[places]
        response = self.response.take(places)
        individuals = None if self.individuals is None else self.individuals[places]
        offset = encoding.offset(data)
        return Design(encoding, data, x, offset, response, clusters, self.origin, (), individuals)
