"""Reads one sheet of a workbook, in a process of its own.

calamine sets aside memory for a sheet's whole extent, and ends its process if there is not enough
or the file is damaged. Run as a script, this file spares the caller both. To start quickly it
imports nothing of the package.
"""

import contextlib
import io
import pickle
import re
import sys
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

_NOT_DATA = re.compile(
    r"read ?me|notes?|about|info\w*|meta ?data|code ?book|(data )?dictionary|legend|key|cover|"
    r"instructions|contents|description|variables",
    re.IGNORECASE,
)

Rows = dict[int, list[Any]]  # the filled rows, by number


def read_sheet(data: bytes, wanted: str | int | None, most_cells: int) -> dict[str, Any]:
    """The names of all sheets and, unless `wanted` is none of them, the content of one."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        choices = sorted(shown or names, key=lambda name: bool(_NOT_DATA.fullmatch(name.strip())))
    else:
        choices = _matching(wanted, names)
    best: dict[str, Any] = {}
    for name in choices:
        content = _content(book, name, b"opendocument" not in data[:100], most_cells)
        if _holds_table(content["rows"]):
            return {"names": names, **content}
        if not best or len(content["rows"]) > len(best["rows"]):
            best = content
    return {"names": names, **best}


def _matching(wanted: str | int, names: list[str]) -> list[str]:
    key = str(wanted).strip().casefold()
    named = [name for name in names if name.strip().casefold() == key]
    numbered = [name for number, name in enumerate(names, 1) if str(number) == key]
    return (numbered + named if isinstance(wanted, int) else named + numbered)[:1]


def _content(book: Any, name: str, has_merges: bool, most_cells: int) -> dict[str, Any]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    if sheet.height * sheet.width > most_cells:
        raise MemoryError
    top, left = sheet.start or (0, 0)
    rows = {
        number: [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for number, row in enumerate(sheet.to_python(preserve_errors=True), top + 1)
        if row.count("") < len(row)
    }
    merged = _fill_merged(rows, left, sheet.merged_cell_ranges) if has_merges else 0
    return {"name": name, "rows": rows, "left": left, "width": sheet.width, "merged": merged}


def _fill_merged(rows: Rows, left: int, ranges: list[Any]) -> int:
    """Gives the value of a cell that is merged downwards to each row that shows it."""
    filled, last = 0, max(rows, default=0)
    for (top, column), (bottom, _) in ranges:
        place, first = column - left, rows.get(top + 1, [])
        if not 0 <= place < len(first) or first[place] == "":
            continue
        for number in range(top + 2, min(bottom + 1, last) + 1):
            if number in rows and rows[number][place] == "":
                rows[number][place] = first[place]
                filled += 1
    return filled


def _holds_table(rows: Rows) -> bool:
    wide = [row for row in rows.values() if len(row) - row.count("") > 1]
    cells = [cell for row in wide for cell in row if cell != ""]
    if len(wide) >= 20 or 2 * len(set(cells)) < len(cells):  # labels recur, and notes do not
        return True
    return sum(any(isinstance(c, int | float) for c in row) for row in wide) >= 3


def main() -> None:
    data, wanted, most_cells, most_bytes = pickle.load(sys.stdin.buffer)
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    pickle.dump(read_sheet(data, wanted, most_cells), sys.stdout.buffer)


if __name__ == "__main__":
    main()
