"""Groups of options that several commands take. They carry the library's names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import shortlist as sl
from shortlist.errors import ShortlistError

if TYPE_CHECKING:
    import pandas as pd

File = Annotated[
    str, Parameter(allow_leading_hyphen=True, help="The table, or - for standard input.")
]
Formula = Annotated[
    str, Parameter(help='In quotes, such as "y ~ x + z", or "y ~ ." for all columns.')
]
Level = Annotated[float, Parameter(help="The confidence level of intervals.")]
Predict = Annotated[str | None, Parameter(help="A table of new rows to predict.")]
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
    """A mark for a missing value, such as -999. Repeat it for several."""

    def read(self, file: str) -> "pd.DataFrame":
        return sl.read_table(file, **asdict(self))

    def read_another(self, file: str) -> "pd.DataFrame":
        """A second table, which shares the first one's spelling but not its layout."""
        return sl.read_table(
            file, encoding=self.encoding, decimal=self.decimal, missing=self.missing
        )


@Parameter(name="*", group="The model")
@dataclass(frozen=True)
class Modelling:
    family: str | None = None
    """gaussian, binomial, poisson, negbin, gamma, quasibinomial or quasipoisson."""
    link: str | None = None
    """probit or cloglog for proportions; log for gamma."""
    weights: str | None = None
    """The column of prior weights, or of a proportion's trials."""
    event: str | None = None
    """The label of a binary response that counts as the event."""
    cluster: str | None = None
    """The column of sites or subjects."""

    def options(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*", group="The search")
@dataclass(frozen=True)
class Choosing:
    criterion: str | None = None
    """aic, aicc, bic, qaic, qaicc, cp, adj_r2 or cv. AICc by default; QAICc if overdispersed."""
    rule: Literal["min", "1se"] = "min"
    """For cv: the least error, or the simplest model within one standard error of it."""

    def options(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*", group="The search")
@dataclass(frozen=True)
class Searching:
    method: Literal["exact", "forward", "backward", "both"] | None = None
    """Exact by default. The others are stepwise, and prove nothing."""
    keep: list[str] | None = None
    """A term that every model holds. Repeat it for several."""
    max_terms: int | None = None
    """The most terms in a model, kept ones included."""
    exclusive: list[tuple[str, str]] | None = None
    """Two terms that may not appear together. Repeat it for several pairs."""
    time_limit: float | None = None
    """Seconds after which the best so far is shown, marked as not proven."""

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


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
