"""A formula applied to a table: everything that a fit needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.columns import Labels
from shortlist.design.encoding import Encoding, relearn
from shortlist.design.formula import Formula
from shortlist.design.layout import Layout
from shortlist.design.naming import Naming
from shortlist.design.nodes import Node
from shortlist.design.ranges import Ranges
from shortlist.design.response import Response, ResponseReader
from shortlist.design.rows import Columns
from shortlist.design.sampling import Sampling
from shortlist.design.structure import without_slopes
from shortlist.options import ModelOptions
from shortlist.runtime.lazy import lazy

Chooser = Callable[[Formula, Columns, ModelOptions], ResponseReader]


@dataclass(frozen=True, eq=False)
class Origin:
    """The table that a design came from, and the options that it was read with."""

    rows: int  # in the table, used or not
    gaps: dict[str, int]  # by column: the rows in which it is missing
    roles: Mapping[str, str] = field(default_factory=dict)  # by option: the column that it means
    titles: Mapping[str, str] = field(default_factory=dict)  # the file's, of the columns in use
    lost: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # the rows left out for gaps
    choose: Chooser | None = None  # the registry's choice of a kind; test rows have none

    @property
    def cluster(self) -> str | None:
        return self.roles.get("cluster")


@dataclass(frozen=True, eq=False)
class Design:
    encoding: Encoding
    data: Columns  # the raw columns that the formula reads
    x: Floats  # in Fortran order, read-only; the intercept, if there is one, comes first
    offset: Floats
    reader: ResponseReader  # the kind of model
    response: Response
    sampling: Sampling
    origin: Origin
    notes: tuple[str, ...] = ()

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
    def naming(self) -> Naming:
        """With the labels that the file gave to the columns."""
        return Naming(columns=tuple(self.data.whole)).with_labels(self.origin.titles)

    @property
    def owner(self) -> Ints:
        """The term of each column, and -1 for the intercept."""
        return self.encoding.layout.owner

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
    def observations(self) -> int:
        """The rows, each as many times as it is counted."""
        counts = self.sampling.counts
        return self.n if counts is None else round(counts.sum())

    @property
    def counts(self) -> Floats:
        """The individuals seen in each row."""
        return np.ones(self.n) if self.sampling.counts is None else self.sampling.counts

    @property
    def represented(self) -> Floats:
        """The individuals that each row stands for, seen or not. A precision is no such count."""
        weights = self.weights if self.response.proportions else self.sampling.factor
        return np.ones(self.n) if weights is None else weights

    @property
    def filled(self) -> Columns:
        """The rows behind `x`. Where gaps are imputed, `data` keeps them and these have none."""
        return self.data

    @property
    def completions(self) -> tuple["Design", ...]:
        """Where gaps are imputed, a plain design for each imputation."""
        return (self,)

    def stacked(self) -> "Design":
        """One plain design whose loss is the mean of the imputations' losses."""
        return self

    @property
    def individuals(self) -> Ints | None:
        return self.sampling.individuals

    @property
    def table_rows(self) -> int:
        """How many of the table's rows are in use, whether or not counts have repeated them."""
        return self.n if self.individuals is None else len(np.unique(self.rows))

    @lazy
    def copies(self) -> Ints:
        """For each row, how many times a bootstrap draw has had it before."""
        ids = self.rows if self.individuals is None else self.individuals
        if (np.diff(ids) > 0).all():
            return np.zeros(self.n, np.int64)
        return pd.Series(ids).groupby(ids).cumcount().to_numpy()

    def apart(self, groups: Labels) -> Labels:
        """Groups that are drawn whole, with a name of its own for each time that one is drawn."""
        if not self.copies.any():
            return groups.without_unused()
        most = int(self.copies.max()) + 1
        found, codes = np.unique(groups.codes * most + self.copies, return_inverse=True)
        names = (groups.levels[pair // most] + "′" * (pair % most) for pair in found.tolist())
        return Labels(codes, tuple(names))

    @lazy
    def clusters(self) -> Labels | None:
        return None if self.sampling.clusters is None else self.apart(self.sampling.clusters)

    @lazy
    def ranges(self) -> Ranges:
        return Ranges.of(self.filled, self.formula.predictors)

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

    def as_model(self, layout: Layout, reader: ResponseReader) -> "Design":
        """Another model of these same rows, which must hold its columns."""
        encoding, x = relearn(layout, self.data, centred=False)
        response = self.sampling.response(reader, layout.formula, self.data)
        offset = encoding.offset(self.data)
        return replace(
            self, encoding=encoding, x=x, offset=offset, reader=reader, response=response
        )

    def in_family(self, family: str) -> "Design":
        """The same matrix and response, under whichever kind has this family."""
        assert self.origin.choose is not None
        plain, options = replace(self.formula, structure=()), ModelOptions(family=family)
        return replace(self, reader=self.origin.choose(plain, self.data, options))

    def with_response(self, node: Node) -> "Design":
        """The same terms, for another form of the response."""
        layout = self.encoding.layout
        return self.as_model(
            replace(layout, formula=replace(layout.formula, response=node)), self.reader
        )

    def null(self) -> "Design":
        """The intercept and any offset, alone."""
        structure = without_slopes(self.formula.structure)
        formula = replace(self.formula, terms=(), intercept=True, structure=structure)
        encoding = Encoding(Layout(formula, {}, {}))
        offset = encoding.offset(self.data)
        return replace(self, encoding=encoding, x=encoding.encode(self.data), offset=offset)

    def centred(self) -> "Design":
        """The same fits, with each main effect taken at the mean of its numeric partners."""
        if not self.encoding.layout.partners or self.encoding.centred:
            return self
        encoding = replace(self.encoding, centred=True, means={})
        return replace(self, encoding=encoding, x=encoding.encode(self.data))

    def _subset(self, places: Ints, data: Columns, encoding: Encoding, x: Floats) -> "Design":
        response, sampling = self.response.take(places), self.sampling.take(places)
        offset = encoding.offset(data)
        return Design(encoding, data, x, offset, self.reader, response, sampling, self.origin)
