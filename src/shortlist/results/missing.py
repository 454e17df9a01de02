"""A result's incomplete rows, whether they were imputed or left out."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats
from shortlist.data.columns import Column, Labels, as_labels, is_missing
from shortlist.data.source import Source
from shortlist.design.design import Design
from shortlist.design.inputs import typed_columns
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.impute.design import imputations_of
from shortlist.impute.gaps import Gaps, blanked
from shortlist.impute.imputations import Imputations

MOST_LEVELS = 8  # of one variable, in the table of differences


def has_gaps(design: Design) -> bool:
    imputations = imputations_of(design)
    return bool(imputations and imputations.gaps) or len(design.origin.lost) > 0


@dataclass(frozen=True, eq=False)
class Missing:
    data: Columns
    gaps: Gaps  # the emptiest first
    incomplete: Flags
    imputed: bool
    codes: Container[str]  # the columns whose numbers are no amounts

    @classmethod
    def of(cls, design: Design, source: Source) -> "Missing":
        imputations, lost = imputations_of(design), design.origin.lost
        if imputed := bool(imputations and imputations.gaps):
            assert imputations is not None
            data, gaps, incomplete = design.data, imputations.gaps, imputations.incomplete
        else:
            rows, nodes = np.union1d(design.rows, lost), design.formula.nodes
            whole = Columns(typed_columns(nodes, source), np.arange(source.rows))
            (data, gaps), incomplete = blanked(whole.take(rows), nodes), np.isin(rows, lost)
        order = sorted(gaps, key=lambda name: -gaps[name].sum())
        return cls(
            data, {name: gaps[name] for name in order}, incomplete, imputed, design.formula.status
        )

    def table(self) -> pd.DataFrame:
        """By column: its gaps, and the rows that lack nothing else."""
        flags = np.array(list(self.gaps.values()), bool).reshape(-1, len(self.data))
        columns = {"missing": flags.sum(axis=1), "share": flags.mean(axis=1)}
        alone = (flags & (flags.sum(axis=0) == 1)).sum(axis=1)
        return pd.DataFrame({"variable": list(self.gaps), **columns, "alone": alone})

    def differences(self) -> pd.DataFrame:
        """The observed values of complete rows against those of the others."""
        rows = []
        for name in self.data.whole:
            column = as_labels(self.data[name]) if name in self.codes else self.data[name]
            known = ~is_missing(column)
            for label, values in _as_numbers(name, column):
                whole, other = values[known & ~self.incomplete], values[known & self.incomplete]
                if len(whole) and len(other) and (spread := values[known].std()) > 0:
                    means = whole.mean(), other.mean()
                    rows.append((label, *means, len(other), (means[1] - means[0]) / spread))
        return pd.DataFrame(rows, columns=["variable", "complete", "incomplete", "n", "difference"])


def _as_numbers(name: str, column: Column) -> Iterator[tuple[str, Floats]]:
    if not isinstance(column, Labels):
        yield name, column
    elif len((used := column.without_unused()).levels) <= MOST_LEVELS:
        for code, level in list(enumerate(used.levels))[len(used.levels) == 2 :]:
            yield f"{name}[{level}]", 1.0 * (used.codes == code)


def require_imputations(design: Design) -> Imputations:
    if (imputations := imputations_of(design)) is None:
        raise ShortlistError('Nothing was imputed. Use the option incomplete="impute".')
    return imputations


def as_frame(data: Columns) -> pd.DataFrame:
    def values(column: Column) -> "Floats | pd.Categorical":
        if isinstance(column, Labels):
            return pd.Categorical.from_codes(column.codes, pd.Index(column.levels), column.ordered)
        return column

    return pd.DataFrame({name: values(data[name]) for name in data.whole})
