"""From formulas and a table to designs on the same complete rows."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags
from shortlist.data.columns import Column
from shortlist.data.source import Source
from shortlist.design import weighting
from shortlist.design.design import Chooser, Design, Origin
from shortlist.design.encoding import learn
from shortlist.design.formula import Formula
from shortlist.design.inputs import complete_rows, read_columns
from shortlist.design.nodes import Node
from shortlist.design.reading import read_formulas
from shortlist.design.response import Response, ResponseReader
from shortlist.design.rows import Columns, describe_gaps, note_lost_rows
from shortlist.design.sampling import Sampling
from shortlist.design.subset import chosen_rows
from shortlist.errors import ShortlistError, counted
from shortlist.options import ModelOptions
from shortlist.runtime.workers import Workers

MEANINGS = {
    "counts": "The weights {} are whole numbers, so each row counts as that many individuals.",
    "sampling_weights": (
        "The weights {} are taken as a survey's, and not as numbers of individuals."
    ),
}


def bind(texts: Sequence[object], source: Source, options: ModelOptions) -> list[Formula]:
    if source.rows == 0:
        raise ShortlistError("The table has no rows. Check that the data lie under the header.")
    roles, auxiliary = weighting.roles_of(options, source), weighting.auxiliary_of(options, source)
    return read_formulas(texts, source, [*roles.values(), *auxiliary])


@dataclass(frozen=True, eq=False)
class SharedRows:
    """The rows that are complete for all of some formulas."""

    data: Columns
    origin: Origin
    notes: tuple[str, ...]
    repeats: bool = False  # whether counted individuals each need a row, to have gaps of their own

    @classmethod
    def of(cls, formulas: Sequence[Formula], source: Source, options: ModelOptions) -> "SharedRows":
        chosen, *notes = (None,) if options.subset is None else chosen_rows(options.subset, source)
        nodes = [node for formula in formulas for node in formula.nodes]
        columns, roles = read_columns(nodes, source, chosen), weighting.roles_of(options, source)
        return cls.complete(nodes, columns, source, roles, chosen, notes)

    @classmethod
    def complete(
        cls,
        nodes: Sequence[Node],
        columns: dict[str, Column],
        source: Source,
        roles: weighting.Roles,
        chosen: Flags | None = None,
        notes: Sequence[str] = (),
        optional: Container[str] = (),
    ) -> "SharedRows":
        found = {name: source.find(name) or name for name in columns} if source.titles else {}
        titles = {name: source.titles[own] for name, own in found.items() if own in source.titles}
        columns = columns | weighting.role_columns(roles, source)
        offered = source.rows if chosen is None else int(chosen.sum())
        data, gaps = complete_rows(columns, source.rows, nodes, optional, chosen)
        shown = {weighting.key(role): name for role, name in roles.items()}
        gaps = {shown.get(name, name): count for name, count in gaps.items()}
        notes = [*notes, *note_lost_rows(len(data), offered, gaps)]
        lost = np.ones(source.rows, bool) if chosen is None else chosen.copy()
        lost[data.rows] = False
        origin = Origin(offered, gaps, roles, titles, np.flatnonzero(lost))
        return cls(data, origin, (*source.notes, *notes))

    def weighted(
        self, reader: ResponseReader, formula: Formula, meant: weighting.Roles
    ) -> tuple[Columns, Sampling, Response, list[str]]:
        """The rows that have any weight, how they were drawn, their response, and notes."""
        given, data = self.origin.roles, self.data
        notes = [MEANINGS[role].format(meant[role]) for role in meant if role not in given]
        sampling = weighting.sampling_of(given, meant, data)
        as_weights = reader.weights_count or "counts" not in given  # as R takes `weights`
        as_weights &= not self.repeats
        sampling, data = weighting.counted(sampling, given, meant, data, as_weights)
        response = sampling.response(reader, formula, data)
        if not response.weights.all():
            used = np.flatnonzero(response.weights)
            notes.append(
                f"Left out {counted(len(data) - len(used), 'row')} with no weight or no trials."
            )
            data, sampling, response = data.take(used), sampling.take(used), response.take(used)
        return data, sampling, response, notes


def design_of(
    formula: Formula,
    shared: SharedRows,
    options: ModelOptions,
    choose: Chooser,
    reader: ResponseReader | None = None,
) -> Design:
    _check_enough_rows(len(shared.data), shared.origin)
    reader = reader or choose(formula, shared.data, options)
    formula = reader.arranged(formula)
    meant = weighting.with_meaning(shared.origin.roles, reader, formula, shared.data)
    data, sampling, response, notes = shared.weighted(reader, formula, meant)
    _check_enough_rows(len(data), shared.origin)
    reader.check_varies(formula, response)
    encoding, x = learn(formula, data)
    origin = replace(shared.origin, roles=meant, choose=choose)
    all_notes = (*shared.notes, *formula.notes, *notes)
    design = Design(
        encoding, data, x, encoding.offset(data), reader, response, sampling, origin, all_notes
    )
    if design.clusters is not None and len(design.clusters.levels) < 2:
        raise ShortlistError(
            f"The cluster column {origin.cluster} has one value only. It needs two or more "
            "sites or subjects; otherwise leave the option out."
        )
    return replace(design, data=_own_columns(design))


@dataclass(frozen=True, eq=False)
class Rows:
    """Makes the designs of formulas that share their rows. Imputation builds on it."""

    shared: SharedRows
    options: ModelOptions
    choose: Chooser

    def plain(self, formula: Formula, options: ModelOptions | None = None) -> Design:
        """Enough to tell a formula's kind and columns."""
        return design_of(formula, self.shared, options or self.options, self.choose)

    def reader(self, plain: Design) -> ResponseReader:
        return plain.reader

    def finished(self, plain: Design, seed: int, workers: Workers) -> Design:
        return plain


def _check_enough_rows(count: int, origin: Origin) -> None:
    if count < 2:
        gaps = f" ({describe_gaps(origin.gaps)})" if origin.gaps else ""
        raise ShortlistError(f"Too few rows: {count} can be used{gaps}. A model needs two or more.")


def _own_columns(design: Design) -> Columns:
    """Columns that later changes to the caller's table cannot reach, copied only where needed."""
    formula, data = design.formula, design.data
    starts = np.searchsorted(design.owner, np.arange(len(formula.terms))).tolist()
    own: dict[str, Column] = {}
    for term, start in zip(formula.terms, starts, strict=True):
        node = term.variables[0]
        if len(term.variables) == 1 and node.kind == "name" and data.is_numeric(node.value):
            own[node.value] = design.x[:, start]
    options = {weighting.key(role) for role in (*weighting.AMOUNTS, *weighting.GROUPINGS)}
    for name in data.whole:
        if name not in own and name not in options:
            own[name] = data[name][np.arange(len(data))]
    return Columns(own, data.rows, counts=data.counts)
