"""Results go to standard output, and everything else to standard error."""

import sys
import textwrap
from typing import TYPE_CHECKING

from shortlist.cli.options import Output

if TYPE_CHECKING:
    from shortlist.tables.document import Document

WIDTH = 100


def show(document: "Document", output: Output) -> None:
    from shortlist.tables.formats import render

    print(render(document.only(output.table) if output.table else document, output.format))
    if output.format == "csv":  # which has no place for notes
        for note in document.notes:
            warn(f"Note: {note}")


def warn(message: str) -> None:
    from shortlist.tables.text import printable

    for line in map(printable, message.split("\n")):
        # An indented line points at a token, and a log or a script wants a message on one line.
        if not line.startswith(" ") and sys.stderr.isatty():
            line = textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
        print(line, file=sys.stderr)
