"""Some rows with their gaps filled in several ways, and the means of doing so for other rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.design.design import Design
from shortlist.design.encoding import Encoding
from shortlist.design.formula import Formula
from shortlist.design.nodes import Node, columns_in
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.impute.completion import Completer
from shortlist.impute.draws import ROUNDS, Draws
from shortlist.impute.gaps import Gaps, filled, incomplete_rows, named
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers

if TYPE_CHECKING:
    from shortlist.impute.chains import Chains

FEW = 5  # imputations: inside a resample, and wherever more would change little
RESAMPLE_SWEEPS = 5
REMEMBERED = 2**22  # cells of resamples, so that rival procedures share each fold's imputations


def fillable_nodes(formula: Formula, auxiliary: Sequence[str] = ()) -> list[Node]:
    """All that the right side reads, besides what sorts the rows into groups."""
    slopes = (node for piece in formula.structure for node in piece.slopes)
    return [*formula.variables.values(), *formula.offsets, *slopes, *map(named, auxiliary)]


def fillable_columns(formula: Formula, auxiliary: Sequence[str] = ()) -> list[str]:
    groups = (node for piece in formula.structure for node in piece.grouping)
    fixed = set(columns_in([formula.response, *groups]))
    return [name for name in columns_in(fillable_nodes(formula, auxiliary)) if name not in fixed]


@dataclass(frozen=True, eq=False)
class Imputer:
    """The global model's. Its submodels share its imputations."""

    encoding: Encoding
    auxiliary: tuple[str, ...]
    seed: int
    sweeps: int = RESAMPLE_SWEEPS
    refusal: str = ""  # why its rows cannot be imputed afresh
    recent: dict[bytes, Draws] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"recent": {}}

    @property
    def formula(self) -> Formula:
        return self.encoding.layout.formula

    def impute(self, rows: Design, gaps: Gaps, count: int, workers: Workers) -> "Imputations":
        """All the training rows, until the chains settle."""
        if not gaps:
            return Imputations(self, (rows.data,), gaps)
        chains = self._chains(rows, gaps)
        draws = chains.run(count, [self.seed], workers)
        imputer = replace(self, sweeps=RESAMPLE_SWEEPS if draws.sweeps <= ROUNDS[0] else ROUNDS[1])
        tables = _tables(rows.data, gaps, draws)
        return Imputations(imputer, tables, gaps, draws, tuple(chains.involved))

    def afresh(self, rows: Design, gaps: Gaps) -> "Imputations":
        """A resample's rows. They alone seed it, so it repeats on any thread, in any order."""
        if self.refusal:
            raise ShortlistError(self.refusal)
        if not (gaps := {name: own for name, own in gaps.items() if own.any()}):
            return Imputations(self, (rows.data,), gaps)
        key = hashlib.blake2b(rows.rows.tobytes(), digest_size=8).digest()
        if (draws := self.recent.get(key)) is None:
            seed = [self.seed, int.from_bytes(key)]
            draws = self._chains(rows, gaps).run(FEW, seed, Workers(), [self.sweeps])
            if len(self.recent) * rows.n * len(gaps) > REMEMBERED:
                self.recent.clear()
            self.recent[key] = draws._replace(traces={})
        return Imputations(self, _tables(rows.data, gaps, draws), gaps)

    def _chains(self, rows: Design, gaps: Gaps) -> "Chains":
        from shortlist.impute.chains import Chains  # the compiler would slow a plain fit's start

        nodes = fillable_nodes(self.formula, self.auxiliary)
        return Chains.of(replace(rows, encoding=self.encoding), gaps, nodes, self.auxiliary)


def _tables(data: Columns, gaps: Gaps, draws: Draws) -> tuple[Columns, ...]:
    def sources(rows: Flags, donors: Ints) -> Ints:
        places = np.arange(len(data))
        places[rows] = donors
        return places

    own = Columns({name: data[name] for name in data.whole}, data.rows)
    return tuple(
        filled(own, {name: sources(gaps[name], row) for name, row in zip(gaps, each, strict=True)})
        for each in zip(*(draws.donors[name] for name in gaps), strict=True)
    )


@dataclass(frozen=True, eq=False)
class Imputations:
    imputer: Imputer
    tables: tuple[Columns, ...]
    gaps: Gaps
    draws: Draws | None = None  # kept for all the training rows, to show how the chains went
    weighed: tuple[str, ...] = ()  # the columns whose candidates were weighed by the response
    given: bool = False  # imputed elsewhere
    responses: tuple[Response, ...] = ()  # where those were imputed too

    @property
    def incomplete(self) -> Flags:
        return incomplete_rows(self.gaps, self.imputer.auxiliary, len(self.tables[0]))

    @lazy
    def completer(self) -> Completer:
        names = fillable_columns(self.imputer.formula, self.imputer.auxiliary)
        return Completer.of(self.tables[: 2 * FEW], names)
