"""A text file row by row, for its first rows and for naming a row that is out of shape."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from shortlist.data.cells import quoted
from shortlist.data.options import spelled
from shortlist.errors import ShortlistError, counted

ALIGNED = r"\s+"  # the separator of columns that are lined up with spaces


class Record(NamedTuple):
    number: int  # as a spreadsheet shows it
    fields: list[str]
    end: int  # in bytes


@dataclass(frozen=True)
class Text:
    data: bytes
    separator: str

    def records(self) -> Iterator[Record]:
        """The filled rows."""
        stream = io.BytesIO(self.data)
        lines: Iterator[str] = (line.decode() for line in iter(stream.readline, b""))
        if self.separator == ALIGNED:
            lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
        delimiter = " " if self.separator == ALIGNED else self.separator
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=self.separator != " ")
        number = 0
        try:
            for number, fields in enumerate(reader, 1):
                if any(map(str.strip, fields)):
                    yield Record(number, fields, stream.tell())
        except csv.Error as error:
            raise open_quote(number + 1) from error


def open_quote(row: int) -> ShortlistError:
    return ShortlistError(
        f'A cell in row {row} runs on over the rows below, as after a " that is never closed. '
        "Remove or close the quotation mark."
    )


def has_row_names(text: Text, header: Record, body: list[Record]) -> bool:
    """Whether rows start with a name that has no heading, as R's write.table writes them."""
    width = len(header.fields) + 1
    if not body or any(len(record.fields) != width for record in body):
        return False
    columns = list(zip(*(record.fields for record in body), strict=True))
    if len(set(columns[0])) < len(body) or not any(map(str.strip, columns[-1])):
        return False
    if text.separator != "," or text.data[header.end :].startswith(b'"'):
        return True
    # Unquoted decimal commas also add a field to every row.
    digits = [all(field.strip(" -").isdigit() for field in column) for column in columns]
    return not any(left and right for left, right in pairwise(digits))


def check_rows(text: Text, after: int, width: int) -> tuple[int, list[int]]:
    """The most fields in a row, and the rows with too few. Refuses a row that has shifted."""
    widest, short, last_full = width, [], 0
    for number, fields, _ in text.records():
        if number <= after:
            continue
        widest = max(widest, len(fields))
        if any(field.count(text.separator) >= width - 1 > 0 for field in fields if "\n" in field):
            raise open_quote(number)
        if len(fields) < width:
            short.append((number, fields))
        elif any(map(str.strip, fields[width:])):
            raise _out_of_shape(text, number, fields, width)
        else:
            last_full = number
    # Among spaces, nothing shows which cell is absent. The last rows may be remarks.
    if text.separator == ALIGNED and short and short[0][0] < last_full:
        raise _out_of_shape(text, *short[0], width)
    return widest, [number for number, fields in short if len(fields) > 1]


def _out_of_shape(text: Text, number: int, fields: list[str], width: int) -> ShortlistError:
    is_spaced = text.separator in (ALIGNED, " ")
    line = quoted((" " if is_spaced else text.separator).join(fields))
    fix = "Write NA for a missing value, and put" if is_spaced else "Put"
    return ShortlistError(
        f"Row {number} has {counted(len(fields), 'cell')} but the header has {width}: {line}. "
        f"{fix} quotation marks around a value that holds the separator. If the header or "
        f"separator was mistaken, set it, as in {spelled('header', 3)} or "
        f"{spelled('separator', ';')}."
    )
