"""Tables that were imputed elsewhere. The cells in which they differ were the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.arrays import Flags
from shortlist.data.columns import MISSING, Column, Labels, is_missing
from shortlist.data.source import Source
from shortlist.design.building import Rows, SharedRows
from shortlist.design.design import Chooser, Design
from shortlist.design.formula import Formula
from shortlist.design.levels import recoded
from shortlist.design.response import Response, ResponseReader
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError, listing
from shortlist.impute import wording
from shortlist.impute.design import ImputedDesign
from shortlist.impute.gaps import Gaps, with_columns, without
from shortlist.impute.imputations import Imputations, Imputer, fillable_columns
from shortlist.impute.kind import Pooling
from shortlist.options import ModelOptions
from shortlist.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Given(Rows):
    others: Sequence[Columns]  # over the rows of the whole table, spelled as the first is

    @classmethod
    def of(
        cls, formulas: Sequence[Formula], source: Source, options: ModelOptions, choose: Chooser
    ) -> "Given":
        first, others = SharedRows.of(formulas, source, options), []
        for number, table in enumerate(source.others, start=2):
            try:
                if table.rows != source.rows:
                    raise ShortlistError(
                        f"It has {table.rows:,} rows, and the first has {source.rows:,}."
                    )
                own = SharedRows.of(formulas, table, options).data
                if not np.array_equal(own.rows, first.data.rows):
                    raise ShortlistError(
                        "Its gaps, or the subset, leave other rows than the first has."
                    )
                columns = {name: _like(first.data, name, own.whole[name]) for name in own.whole}
            except ShortlistError as error:
                raise ShortlistError(
                    f"Table {number} of the list does not match the first. {error} Each must hold "
                    "the same rows in the same order, with the gaps filled."
                ) from None
            others.append(Columns(columns, np.arange(source.rows)))
        return cls(first, options, choose, others)

    def reader(self, plain: Design) -> ResponseReader:
        return Pooling.around(plain.reader)

    def finished(self, plain: Design, seed: int, workers: Workers) -> Design:
        first, formula = plain.data, plain.formula
        tables = [first]
        for other in self.others:
            tables.append(
                Columns({name: other[name][plain.rows] for name in first.whole}, plain.rows)
            )
        differing = {name: _differ([table[name] for table in tables]) for name in first.whole}
        gaps = {name: rows for name, rows in differing.items() if rows.any()}
        _check_same_order(gaps, first)
        responses: tuple[Response, ...] = ()
        refusal = ""
        if fixed := [
            name for name in gaps if name not in fillable_columns(formula) or gaps[name].all()
        ]:
            refusal = (
                f"The tables differ in {listing(fixed)}, which a resample cannot impute afresh, so "
                "validation would flatter the model. Give the table with its gaps, and "
                'incomplete="impute".'
            )
        if not gaps.keys() <= set(fillable_columns(formula)):
            responses = tuple(plain.sampling.response(plain.reader, formula, own) for own in tables)
        imputer = Imputer(plain.encoding, (), seed, refusal=refusal)
        imputations = Imputations(imputer, tuple(tables), gaps, given=True, responses=responses)
        blank = {name: without(first[name], gaps[name]) for name in gaps if name not in fixed}
        notes = (*plain.notes, *wording.notes(imputations))
        rows = replace(plain, data=with_columns(first, blank), notes=notes)
        return ImputedDesign.of(rows, imputations, Pooling.around(plain.reader))


def _check_same_order(gaps: Gaps, first: Columns) -> None:
    """Imputations agree wherever a value was observed. Shuffled tables agree only by chance."""
    if len(gaps) == len(first.whole) and min(rows.mean() for rows in gaps.values()) > 0.5:
        raise ShortlistError(
            "The tables differ in most cells of every column. Each must hold the same "
            "rows in the same order, with the gaps filled."
        )


def _like(first: Columns, name: str, column: Column) -> Column:
    model, shown = first.whole[name], name.lstrip("\0")
    if isinstance(model, Labels) != isinstance(column, Labels):
        raise ShortlistError(f"{shown} holds numbers in one and labels in the other.")
    if isinstance(model, Labels) and isinstance(column, Labels):
        codes = recoded(column, model.levels)
        if (new := (codes == MISSING) & ~is_missing(column)).any():
            raise ShortlistError(f'Only it has {shown} = "{column.levels[column.codes[new][0]]}".')
        column = replace(model, codes=codes)
    if shown != name and _differ([model, column])[first.rows].any():
        raise ShortlistError(f"The column of the option {shown} differs, and cannot be imputed.")
    return column


def _differ(columns: Sequence[Column]) -> Flags:
    values = np.array([own.codes if isinstance(own, Labels) else own for own in columns], float)
    return ((values != values[0]) & ~(np.isnan(values) & np.isnan(values[0]))).any(axis=0)
