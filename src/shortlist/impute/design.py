"""A design whose rows keep their gaps. Its matrix is that of the first imputation."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self, cast

import numpy as np

from shortlist.arrays import Flags, Ints
from shortlist.core.kind import Kind
from shortlist.core.predictor import LinearPredictor
from shortlist.design.design import Design
from shortlist.design.encoding import relearn
from shortlist.design.layout import Layout
from shortlist.design.response import ResponseReader
from shortlist.design.rows import Columns
from shortlist.impute.gaps import stacked
from shortlist.impute.imputations import Imputations
from shortlist.impute.predictor import CompletingPredictor
from shortlist.runtime.lazy import lazy

MOST_STACKED = 20  # imputations, over which shrinkage takes its mean loss


@dataclass(frozen=True)
class Wrapping(ResponseReader):
    """The kind of an imputed design, around that of its completions."""

    base: Kind[Any]

    @classmethod
    def around(cls, reader: ResponseReader) -> Self:
        return reader if isinstance(reader, cls) else cls(cast(Kind[Any], reader))


@dataclass(frozen=True, eq=False, kw_only=True)
class ImputedDesign(Design):
    reader: Wrapping
    imputations: Imputations

    @classmethod
    def of(cls, rows: Design, imputations: Imputations, reader: Wrapping) -> "ImputedDesign":
        """`rows` has the gaps and the plain kind. Its matrix is made anew."""
        table = imputations.tables[0]
        encoding, x = relearn(rows.encoding.layout, table, rows.encoding.centred)
        first = replace(rows, encoding=encoding, x=x, offset=encoding.offset(table))
        return cls(**_fields(first, reader=reader), imputations=imputations)

    @property
    def filled(self) -> Columns:
        return self.imputations.tables[0]

    @lazy
    def first(self) -> Design:
        return Design(**_fields(self, data=self.filled, reader=self.reader.base))

    @property
    def varies(self) -> bool:
        """Whether this model differs among the imputations."""
        imputations = self.imputations
        return imputations.given or not imputations.gaps.keys().isdisjoint(self.formula.predictors)

    @property
    def completions(self) -> tuple[Design, ...]:
        return self._completions

    @lazy
    def _completions(self) -> tuple[Design, ...]:
        others = range(1, len(self.imputations.tables) if self.varies else 1)
        return self.first, *map(self._completion, others)

    def _completion(self, place: int) -> Design:
        table, responses = self.imputations.tables[place], self.imputations.responses
        x, offset = self.encoding.encode(table), self.encoding.offset(table)
        response = responses[place] if responses else self.response
        return replace(self.first, data=table, x=x, offset=offset, response=response)

    def stacked(self) -> Design:
        parts = self.completions[:MOST_STACKED]
        if len(parts) == 1:
            return self.first
        places = np.tile(np.arange(self.n), len(parts))
        columns = {name: stacked([part.data[name] for part in parts]) for name in self.data.whole}
        by_row: dict[str, Any] = {
            name: stacked([vars(part.response)[name] for part in parts])
            for name, value in vars(self.response).items()
            if isinstance(value, np.ndarray)
        }
        response = replace(self.response.take(places), **by_row)
        return replace(
            self.first,
            data=Columns(columns, self.rows[places]),
            x=np.asfortranarray(np.vstack([part.x for part in parts])),
            offset=np.concatenate([part.offset for part in parts]),
            response=replace(response, weights=response.weights / len(parts)),
            sampling=self.sampling.take(places),
        )

    def held_out(self, whole: Design, places: Ints) -> Design:
        """Where a row has gaps, the mean of its completions' columns."""
        data = whole.data.take(places)
        rows = self.imputations.completer.complete(data, self.formula.inputs)
        return replace(
            self.first,
            data=data,
            x=rows.mean(self.encoding.encode(rows.data)),
            offset=rows.mean(self.encoding.offset(rows.data)),
            response=whole.response.take(places),
            sampling=whole.sampling.take(places),
        )

    def take(self, places: Ints) -> Design:
        """Imputed afresh, from these rows alone."""
        rows = replace(
            self.first,
            data=self.data.take(places),
            response=self.response.take(places),
            sampling=self.sampling.take(places),
            notes=(),
        )
        gaps = {name: own[places] for name, own in self.imputations.gaps.items()}
        return self.of(rows, self.imputations.imputer.afresh(rows, gaps), self.reader)

    def select(self, inside: Flags) -> Design:
        return self._with(self.first.select(inside))

    def as_model(self, layout: Layout, reader: ResponseReader) -> Design:
        return self._with(self.first.as_model(layout, self.reader.around(reader).base))

    def null(self) -> Design:
        return self._with(self.first.null())

    def centred(self) -> Design:
        first = self.first.centred()
        return self if first is self.first else self._with(first)

    def _with(self, first: Design) -> "ImputedDesign":
        own = _fields(first, data=self.data, reader=self.reader.around(first.reader))
        return ImputedDesign(**own, imputations=self.imputations)


def _fields(design: Design, **changes: Any) -> dict[str, Any]:
    return {field.name: getattr(design, field.name) for field in fields(Design)} | changes


def completing_for(design: Design, predictor: LinearPredictor) -> LinearPredictor:
    """A predictor of the stacked design, made to take rows with gaps."""
    if (imputations := imputations_of(design)) is None:
        return predictor
    return CompletingPredictor.of([predictor], imputations.completer)


def imputations_of(design: Design) -> Imputations | None:
    return design.imputations if isinstance(design, ImputedDesign) else None
