"""How a table writes its values: what the user said, and what its other columns show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from shortlist.data.cells import Cell, Cells
from shortlist.data.dates import date_parts, orders_shown
from shortlist.data.marks import is_number_mark
from shortlist.data.numerals import are_ticks, marks_shown, numeral, ticked_boxes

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
            marks |= shown if len(shown) == 1 and not are_ticks(ticked_boxes(sample)) else set()
        elif all(map(date_parts, sample)):
            orders |= orders_shown(filter(None, map(date_parts, sample)))
    return Evidence(sorted(marks), sorted(orders))


@dataclass(frozen=True)
class Conventions:
    evidence: Callable[[], Evidence]  # gathered only if a column has two readings
    separator: str | None = None
    decimal: str | None = None
    keeps_marks: bool = False  # among labels, as the user has listed their own

    def may_be_lists(self, values: list[Cell]) -> bool:
        """Whether "1,3" may as well be two ticked boxes, so that its comma settles nothing."""
        if self.decimal or not (lists := ticked_boxes(values)):
            return False
        shown = self.evidence().decimal_marks
        return "." in shown or (are_ticks(lists) and not shown and self.separator != ";")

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
