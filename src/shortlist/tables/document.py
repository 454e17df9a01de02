"""What a result has to say, apart from the format that it is shown in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from shortlist.errors import choice

# number: four significant digits; score: two decimals; share: three decimals; p: "<0.001" if small;
# times: two significant digits
Kind = Literal["text", "count", "number", "score", "share", "p", "times"]


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # its key in JSON
    title: str
    frame: pd.DataFrame
    caption: str = ""  # plain sentences on how to read it
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # else by the column's name and type
    shown_rows: int | None = None  # formats for people stop here; JSON and CSV give every row
    shown_columns: Sequence[str] | None = None  # likewise
    shown_frame: pd.DataFrame | None = None  # for people in place of `frame`: a part, or reworded
    rounds: bool = False  # whether estimates have only the digits that their intervals support


@dataclass(frozen=True, eq=False)
class Document:
    """A title, then paragraphs and tables in reading order, then notes. All text is plain."""

    title: str
    blocks: Sequence[str | Table]
    notes: Sequence[str] = ()

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    def only(self, name: str) -> "Document":
        """The title, the table of that name and the notes."""
        tables = {table.name.lower(): table for table in self.tables}
        return replace(self, blocks=[tables[choice("table", name, tables)]])
