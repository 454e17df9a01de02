"""Groups of options that several commands take. They carry the library's names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import shortlist as sl
from shortlist.errors import ShortlistError, suggestion
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    Options,
    PredictOptions,
    RankingOptions,
    SearchOptions,
    ShrinkOptions,
)

if TYPE_CHECKING:
    import pandas as pd

File = Annotated[
    str, Parameter(allow_leading_hyphen=True, help="The table, or - for standard input.")
]
Formula = Annotated[
    str, Parameter(help='In quotes, such as "y ~ x + z", or "y ~ ." for all columns.')
]
Level = Annotated[float, Parameter(help="The confidence level of intervals.")]
Seed = Annotated[int, Parameter(help="The same seed repeats the same random steps.")]

CONNECT_SECONDS = 10


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True)
class Reading:
    sheet: str | None = None
    """The sheet of a workbook, by name or number."""
    separator: str | None = None
    """What stands between cells."""
    decimal: str | None = None
    """The decimal mark."""
    encoding: str | None = None
    """The text encoding."""
    header: int | None = None
    """The number of the row that names the columns, from 1."""
    missing: list[str] | None = None
    """A mark for a missing value, such as -999, or rating=99 for one column. May be repeated."""
    copies: str | None = None
    """For tables imputed elsewhere and stacked in one file: the column that tells them apart."""

    def read(self, file: str) -> "pd.DataFrame | list[pd.DataFrame]":
        options = asdict(self)
        copies, table = options.pop("copies"), sl.read_table(file, **options)
        if copies is None:
            return table
        if copies not in table:
            known = suggestion(copies, map(str, table.columns))
            raise ShortlistError(f'--copies names "{copies}", which is no column. {known}')
        parts = table.groupby(copies, observed=True, sort=False, dropna=False)
        return [part.drop(columns=copies).reset_index(drop=True) for _, part in parts]

    def read_another(self, file: str) -> "pd.DataFrame":
        """A second table, which shares the first one's spelling but not its layout."""
        return sl.read_table(
            file, encoding=self.encoding, decimal=self.decimal, missing=self.missing
        )


Modelling = Annotated[ModelOptions, Parameter(name="*", group="The model")]
Errors = Annotated[ErrorOptions, Parameter(name="*", group="Intervals", negative=None)]
Choosing = Annotated[RankingOptions, Parameter(name="*", group="The search")]
Searching = Annotated[SearchOptions, Parameter(name="*", group="The search")]
Shrinking = Annotated[ShrinkOptions, Parameter(name="*", group="The penalty")]
Predicting = Annotated[PredictOptions, Parameter(name="*", group="Predictions")]


def given(*groups: Options) -> dict[str, Any]:
    """As the library's functions take them."""
    return {name: value for group in groups for name, value in group.given().items()}


def folds_option(text: str | None) -> int | str | None:
    return int(text) if text and text.lstrip("-").isdecimal() else text


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class Output:
    format: Literal["text", "json", "csv", "markdown", "latex", "html"] = "text"
    """CSV holds one table: the first, or that of --table."""
    table: str | None = None
    """Show only this table, by its name in the JSON output."""


@Parameter(name="*", group="Parallel work")
@dataclass(frozen=True)
class Parallel:
    jobs: int | None = None
    """The number of threads; all cores by default."""
    scheduler: str | None = None
    """The address of a Dask scheduler to work on."""

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        if self.scheduler is None:
            yield {"jobs": self.jobs}
            return
        with _dask_client(self.scheduler) as client:
            yield {"jobs": self.jobs, "executor": client}


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ShortlistError(
            "--scheduler needs Dask. Install it: pip install distributed"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShortlistError(
            f'No Dask scheduler answers at {address} ({error}). Start one with "dask scheduler".'
        ) from None
