"""How a table writes its values: what the user said, and what its other columns show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from shortlist.data.cells import Cells
from shortlist.data.dates import date_parts, orders_shown
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import marks_shown, numeral

_SAMPLE = 200  # distinct values a column


@dataclass(frozen=True)
class Evidence:
    decimal_marks: list[str]
    date_orders: list[str]


def gather_evidence(columns: Iterable[Cells], parsed_marks: Iterable[str] = ()) -> Evidence:
    """From the columns of only numbers or only dates: "1,2" among remarks shows nothing."""
    marks, orders = set(parsed_marks), set()
    for cells in columns:
        sample = [value for value in cells.values[:_SAMPLE] if not is_number_mark(value)]
        if all(map(numeral, sample)):
            shown = marks_shown(sample)
            marks |= shown if len(shown) == 1 else set()
        elif all(map(date_parts, sample)):
            orders |= orders_shown(filter(None, map(date_parts, sample)))
    return Evidence(sorted(marks), sorted(orders))


@dataclass(frozen=True)
class Conventions:
    evidence: Callable[[], Evidence]  # gathered only if a column has two readings
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] | None = None

    def settle(self, written: str, throughout: bool) -> str | None:
        """The decimal mark of a column whose numbers, like 1,293, fit both; None if in doubt.

        `written` is the mark in those numbers, and `throughout` says that all of them have it.
        """
        shown = self.evidence().decimal_marks
        if self.separator == "," and ("," not in shown or (written == "." and "." in shown)):
            return "."
        # A quoted "1,2" may list choices: too little to make thousands of a whole column.
        if self.separator == "," and written == "." and throughout:
            return None
        if shown:
            return shown[0] if len(shown) == 1 else None
        if self.separator == ";":
            return "," if written == "," else None
        return "." if written == "." and throughout else None
