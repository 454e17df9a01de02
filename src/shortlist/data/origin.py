"""What a frame remembers of the file that it was read from."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from shortlist.data.cells import quoted
from shortlist.data.conventions import Conventions, Evidence

_KEY = "shortlist"


@dataclass
class Origin:
    path: str | None = None
    notes: list[str] = field(default_factory=list)  # on the file as a whole
    column_notes: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # those that read_table was given
    separator: str | None = None
    decimal: str | None = None
    keeps_marks: bool = False
    decimal_marks: list[str] = field(default_factory=list)
    date_orders: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    level_numbers: dict[str, dict[str, float]] = field(default_factory=dict)
    # For each column left as text: the value at fault, its row in the file, and what is wrong.
    faults: dict[str, tuple[str | float, int, str]] = field(default_factory=dict)

    def conventions(self, evidence: Callable[[], Evidence]) -> Conventions:
        return Conventions(evidence, self.separator, self.decimal, self.keeps_marks)

    def as_attrs(self) -> dict[str, Any]:
        """pandas deep-copies attrs at every step and saves them as JSON. One string suits both."""
        notes = [about(name, note) for name, found in self.column_notes.items() for note in found]
        notes += [
            about(name, f"left as text, since {quoted(value)} in row {row} {problem}.")
            for name, (value, row, problem) in self.faults.items()
        ]
        return {"notes": self.notes + notes, _KEY: json.dumps(asdict(self))}


def origin_of(attrs: dict[Any, Any]) -> Origin | None:
    try:
        return Origin(**json.loads(attrs[_KEY]))
    except (KeyError, TypeError, ValueError):
        return None


def about(name: str, note: str) -> str:
    return f"Column {quoted(name)}: {note}"
