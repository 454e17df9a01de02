"""A LaTeX fragment with booktabs tables, to paste or `\\input` into a paper."""

import re

from rich.cells import cell_len

from shortlist.tables.cells import Cells, cells, footnotes
from shortlist.tables.document import Document, Table
from shortlist.tables.latex_text import escape
from shortlist.tables.layout import Panel, panels, wrap

WIDTH = 78  # characters across the standard article's page, in the tables' type size
PAGE_LINES = 45  # a taller table has to break across pages, which a float cannot
_STYLE = r"\footnotesize\setlength{\tabcolsep}{4pt}"
_NUMBER = re.compile(r"(-?)([0-9,.]+|Inf)(?:×10(-?[0-9]+))?")
_EXPONENT = re.compile(r"^(-?[0-9.]+)e(?=-?[0-9]+$)")


def render(document: Document) -> str:
    parts = [rf"\subsection*{{{escape(document.title)}}}"] if document.title else []
    parts += [_table(b) if isinstance(b, Table) else escape(b) for b in document.blocks]
    if document.notes:
        items = (rf"\item {escape(note)}" for note in document.notes)
        notes = [r"\subsubsection*{Notes}", r"\begin{itemize}", *items, r"\end{itemize}"]
        parts.append("\n".join(notes))
    body = "\n\n".join(filter(None, parts))
    packages = "booktabs,longtable" if r"\begin{longtable}" in body else "booktabs"
    return f"% Needs \\usepackage{{{packages}}}\n{body}"


def _table(table: Table) -> str:
    shown = _with_powers_of_ten(cells(table))
    layout = panels(shown, WIDTH)
    caption = rf"\caption{{{escape(table.title)}}}"
    below = [rf"\par\smallskip\noindent {escape(line)}" for line in footnotes(table)]
    lines = []
    if sum(_height(shown, panel) for panel in layout) <= PAGE_LINES:
        for panel in layout:
            columns, head, body = _panel(shown, panel)
            lines += [rf"\par\smallskip\begin{{tabular}}{columns}", *head, *body, r"\end{tabular}"]
        opening = [r"\begin{table}[htbp]", caption, rf"\centering{_STYLE}"]
        return "\n".join([*opening, *lines, r"\par\raggedright", *below, r"\end{table}"])
    for number, panel in enumerate(layout):
        columns, head, body = _panel(shown, panel)
        if number:  # each longtable takes a number, but these are one table
            lines.append(r"\addtocounter{table}{-1}")
        first_head = [] if number else [caption + r" \\", *head, r"\endfirsthead"]
        lines += [rf"\begin{{longtable}}{columns}", *first_head, *head, r"\endhead"]
        lines += [*body, r"\end{longtable}"]
    return "\n".join([rf"\begingroup{_STYLE}", *lines, *below, r"\par\endgroup"])


def _with_powers_of_ten(shown: Cells) -> Cells:
    """Done before the layout, since they are wider than the `e` that they replace."""
    rows = [
        [
            _EXPONENT.sub(r"\1×10", cell) if alignment == "right" else cell
            for cell, alignment in zip(row, shown.alignments, strict=True)
        ]
        for row in shown.rows
    ]
    return shown._replace(rows=rows)


def _height(shown: Cells, panel: Panel) -> int:
    rows = [shown.headings, *shown.rows]
    return 2 + sum(max(len(wrap(row[c], width)) for c, width in panel.items()) for row in rows)


def _panel(shown: Cells, panel: Panel) -> tuple[str, list[str], list[str]]:
    """The column specification, the lines of the head and those of the body."""
    rows = [shown.headings, *shown.rows]
    wraps = {c: w for c, w in panel.items() if any(cell_len(row[c]) > w for row in rows)}
    columns = "".join(
        rf"p{{{width / WIDTH:.3f}\linewidth}}" if c in wraps else shown.alignments[c][0]
        for c, width in panel.items()
    )
    ending = r" \tabularnewline" if max(panel) in wraps else r" \\"  # \raggedright redefines \\
    head, *body = (
        " & ".join(_cell(row[c], shown.alignments[c] == "right", wraps.get(c)) for c in panel)
        + ending
        for row in rows
    )
    return f"{{@{{}}{columns}@{{}}}}", [r"\toprule", head, r"\midrule"], [*body, r"\bottomrule"]


def _cell(text: str, numeric: bool, wrap_at: int | None) -> str:
    number = _NUMBER.fullmatch(text) if numeric else None
    source = _number(*number.groups()) if number else escape(text)
    if source.startswith("("):  # booktabs' rules look ahead for an option in parentheses
        source = "{}" + source
    if wrap_at is None:
        return source
    if numeric:
        return rf"\raggedleft {source}"
    # TeX would let a long name run into the next column.
    words = (r"\allowbreak{}".join(map(escape, wrap(w, wrap_at - 2))) for w in text.split())
    return r"\raggedright\hangindent=1em{}" + " ".join(words)


def _number(sign: str, digits: str, exponent: str | None) -> str:
    """With a true minus sign and a power of ten."""
    if exponent:
        return rf"${sign}{digits}{{\times}}10^{{{exponent}}}$"
    return ("$-$" if sign else "") + (r"$\infty$" if digits == "Inf" else digits)
