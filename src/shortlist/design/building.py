"""From formulas and a table to designs on the same complete rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Floats
from shortlist.data.columns import Column, Labels, as_labels
from shortlist.data.source import Source, as_source
from shortlist.design.binding import find_column
from shortlist.design.design import Design, Origin
from shortlist.design.encoding import learn
from shortlist.design.formula import Formula
from shortlist.design.inputs import complete_rows, read_columns
from shortlist.design.nodes import Node
from shortlist.design.reading import read_formulas
from shortlist.design.response import check_varies, read_response
from shortlist.design.rows import Columns, describe_gaps, note_lost_rows
from shortlist.errors import ShortlistError, counted

# Keys apart from any column's name, for the columns that options name.
WEIGHTS, CLUSTER = "\0weights", "\0cluster"


@dataclass(frozen=True)
class DesignOptions:
    """The options that every public function shares."""

    family: str | None = None
    link: str | None = None
    weights: str | None = None
    event: object = None
    cluster: str | None = None

    def columns(self, source: Source) -> tuple[str | None, str | None]:
        """The table's own names for the weights and the cluster."""
        weights = _option_column(source, "weights", self.weights)
        return weights, _option_column(source, "cluster", self.cluster)


def build_design(formula: object, data: object, options: DesignOptions | None = None) -> Design:
    options = options or DesignOptions()
    source = as_source(data)
    formulas = bind([formula], source, options)
    return design_of(formulas[0], SharedRows.of(formulas, source, options), options)


def bind(texts: Sequence[object], source: Source, options: DesignOptions) -> list[Formula]:
    if source.rows == 0:
        raise ShortlistError("The table has no rows. Check that the data lie under the header.")
    return read_formulas(texts, source, filter(None, options.columns(source)))


@dataclass(frozen=True, eq=False)
class SharedRows:
    """The rows that are complete for all of some formulas."""

    data: Columns
    origin: Origin
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, formulas: Sequence[Formula], source: Source, options: DesignOptions
    ) -> "SharedRows":
        nodes = [node for formula in formulas for node in formula.nodes]
        return cls.complete(read_columns(nodes, source), nodes, source, *options.columns(source))

    @classmethod
    def complete(
        cls,
        columns: dict[str, Column],
        nodes: Sequence[Node],
        source: Source,
        weights: str | None,
        cluster: str | None,
    ) -> "SharedRows":
        shown = {}
        if weights:
            columns[WEIGHTS], shown[WEIGHTS] = source.column(weights), weights
        if cluster:
            columns[CLUSTER], shown[CLUSTER] = source.labels(cluster), cluster
        data, gaps = complete_rows(columns, source.rows, nodes)
        gaps = {shown.get(name, name): count for name, count in gaps.items()}
        notes = (*source.notes, *note_lost_rows(len(data), source.rows, gaps))
        return cls(data, Origin(source.rows, gaps, weights, cluster), notes)

    def prior_weights(self) -> Floats:
        if self.origin.weights is None:
            return np.ones(len(self.data))
        weights = self.data[WEIGHTS]
        if isinstance(weights, Labels):
            raise ShortlistError(f"The weights {self.origin.weights} must be numbers, not labels.")
        if (faulty := (weights < 0) | np.isinf(weights)).any():
            raise ShortlistError(
                f"The weight {self.origin.weights} is {weights[faulty][0]:g} in "
                f"{self.data.first(faulty)}. Weights must be finite, and not negative."
            )
        return np.array(weights)

    def clusters(self, data: Columns) -> Labels | None:
        return as_labels(data[CLUSTER]).without_unused() if self.origin.cluster else None


def design_of(formula: Formula, shared: SharedRows, options: DesignOptions) -> Design:
    _check_claimed(formula)
    data, notes = shared.data, [*shared.notes, *formula.notes]
    _check_enough_rows(len(data), shared.origin)
    response = read_response(
        formula.response, data, shared.prior_weights(), options.family, options.link, options.event
    )
    if not response.weights.all():
        counting = np.flatnonzero(response.weights)
        idle = counted(len(data) - len(counting), "row")
        notes.append(f"Left out {idle} with no weight or no trials.")
        data, response = data.take(counting), response.take(counting)
        _check_enough_rows(len(data), shared.origin)
    check_varies(formula.response, response, bool(formula.offsets))
    encoding, x = learn(formula, data)
    clusters = shared.clusters(data)
    if clusters is not None and len(clusters.levels) < 2:
        raise ShortlistError(
            f"The cluster column {shared.origin.cluster} has one value only. It needs two or more "
            "sites or subjects; otherwise leave the option out."
        )
    offset = encoding.offset(data)
    design = Design(encoding, data, x, offset, response, clusters, shared.origin, tuple(notes))
    return replace(design, data=_own_columns(design))


def _option_column(source: Source, option: str, name: object) -> str | None:
    if name is None:
        return None
    if not isinstance(name, str):
        raise ShortlistError(
            f"{option} must be the name of a column, not a {type(name).__name__}. "
            "Add the values to the table, and give their column's name."
        )
    return find_column(source, name if source.find(name) else name.strip("`"))


def _check_claimed(formula: Formula) -> None:
    special = [piece.label for piece in formula.structure] + ["a second part"] * formula.two_part
    if special := [formula.response.label] * formula.response.calls("Surv") + special:
        raise ShortlistError(f"No kind of model takes {special[0]} in its formula.")


def _check_enough_rows(count: int, origin: Origin) -> None:
    if count < 2:
        gaps = f" ({describe_gaps(origin.gaps)})" if origin.gaps else ""
        raise ShortlistError(f"Too few rows: {count} can be used{gaps}. A model needs two or more.")


def _own_columns(design: Design) -> Columns:
    """Columns that later changes to the caller's table cannot reach, copied only where needed."""
    formula, data = design.formula, design.data
    starts = np.searchsorted(design.owner, np.arange(len(formula.terms))).tolist()
    own: dict[str, Column] = {}
    if (
        formula.response.kind == "name"
        and data.is_numeric(formula.response.value)
        and not design.response.classes
    ):
        own[formula.response.value] = design.y
    for term, start in zip(formula.terms, starts, strict=True):
        node = term.variables[0]
        if len(term.variables) == 1 and node.kind == "name" and data.is_numeric(node.value):
            own[node.value] = design.x[:, start]
    for name in (*formula.response.names(), *formula.predictors):
        if name not in own:
            own[name] = data[name][np.arange(len(data))]
    return Columns(own, data.rows)
