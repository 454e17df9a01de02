"""The report as a Word document, with real tables and headings."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor

from shortlist.plots.canvas import WIDTH
from shortlist.reports.content import Block, Code, Content, Gap, Image, Items
from shortlist.tables.cells import Cells, cells, footnotes
from shortlist.tables.document import Table
from shortlist.tables.text import one_line, printable

TALLEST = 8.4  # inches, which leaves a page room for the caption
# A table gets the first that fits: its type's size, and the length past which a word is broken.
CELL_TYPES = ((9, 24), (8, 24), (7, 24), (7, 14), (6, 14))
CHARACTER, BOLD = 0.009, 1.1  # inches for each point, in the widest font that may stand in
MARGIN = 0.05  # inches, on either side of a cell
KEPT_TOGETHER = 25  # rows; a longer table may break across pages


def as_docx(content: Content) -> bytes:
    document = _blank(one_line(content.title))
    document.add_heading(one_line(content.title), 0)
    document.add_paragraph(one_line(content.formula), "Code")
    document.add_paragraph(one_line(content.byline), "Note")
    for section in content.laid_out("png").sections:
        document.add_heading(section.title, 1)
        for block in section.blocks:
            _add(document, block)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _blank(title: str) -> Any:
    document: Any = docx.Document()
    page, about = document.sections[0], document.core_properties
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = (page.page_width - Inches(WIDTH)) // 2
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    styles = document.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(10.5)
    styles["Caption"].font.color.rgb = RGBColor(0, 0, 0)
    for name, font, size, after in (
        ("Code", "Consolas", 9, 8),
        ("Note", "Calibri", 9, 10),
        *((f"Cell {points}", "Calibri", points, 1) for points in dict(CELL_TYPES)),
    ):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.name, style.font.size = styles["Normal"], font, Pt(size)
        look = style.paragraph_format
        look.space_before, look.space_after, look.line_spacing = Pt(2), Pt(after), 1.0
    return document


def _add(document: Any, block: Block) -> None:
    if isinstance(block, str):
        document.add_paragraph(one_line(block))
    elif isinstance(block, Items):
        for line in block.lines:
            document.add_paragraph(one_line(line), "List Bullet")
    elif isinstance(block, Code):
        document.add_paragraph(printable(block.text), "Code")
    elif isinstance(block, Gap):
        document.add_paragraph().add_run(printable(block.text)).italic = True
    elif isinstance(block, Table):
        _add_table(document, block)
    elif isinstance(block, Image):
        _add_image(document, block)


def _add_image(document: Any, image: Image) -> None:
    (width, height), paragraph = image.inches, document.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    width *= min(1, TALLEST / height)
    paragraph.add_run().add_picture(io.BytesIO(image.content), width=Inches(width))
    _last(document, "w:p//wp:docPr").set("descr", one_line(image.title))  # for screen readers
    caption = document.add_paragraph(style="Note")
    caption.add_run(one_line(image.title)).bold = True
    caption.add_run(f" {one_line(image.caption)}")


def _add_table(document: Any, table: Table) -> None:
    shown = cells(table)
    title = document.add_paragraph(one_line(table.title), "Caption").paragraph_format
    title.keep_with_next, title.space_after = True, Pt(3)
    grid = document.add_table(0, len(shown.headings))
    grid.autofit = False
    points, widths = _fitted(shown)
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(width)
    lines = [shown.headings, *shown.rows]
    for place, line in enumerate(lines):
        for cell, text, alignment in zip(grid.add_row().cells, line, shown.alignments, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(one_line(text)).bold = place == 0 or None
            paragraph.paragraph_format.keep_with_next = len(lines) <= KEPT_TOGETHER or place == 0
            if alignment == "right":
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _rule_and_style(_last(document, "w:tbl"), document.styles[f"Cell {points}"].style_id)
    document.add_paragraph("\n".join(map(one_line, footnotes(table))), "Note")


def _last(document: Any, path: str) -> Any:
    """An element of the XML, for what python-docx has no option."""
    return document.element.body.xpath(f"({path})[last()]")[0]


def _rule_and_style(table: Any, style: str) -> None:
    def element(name: str, inside: str = "", attributes: str = "") -> Any:
        return parse_xml(f"<w:{name} {nsdecls('w')} {attributes}>{inside}</w:{name}>")

    sides = (f'<w:{side} w:w="{Inches(MARGIN).twips}" w:type="dxa"/>' for side in ("left", "right"))
    table.xpath("w:tblPr/w:tblLayout")[0].addnext(element("tblCellMar", "".join(sides)))
    rows = table.xpath("w:tr")
    for place, row in enumerate(rows):
        row.insert(0, element("trPr", "<w:cantSplit/>" + "<w:tblHeader/>" * (place == 0)))
        edges = ("top", "bottom") if place == 0 else ("bottom",) * (place == len(rows) - 1)
        rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
        for properties in row.xpath("w:tc/w:tcPr") if edges else ():
            properties.append(element("tcBorders", rules))
    for properties in table.xpath(".//w:pPr"):  # python-docx takes a millisecond to set each
        properties.insert(0, element("pStyle", attributes=f'w:val="{style}"'))


def _fitted(shown: Cells) -> tuple[int, list[float]]:
    """The type's size and the columns' widths. Each gets its longest word; text shares the rest."""
    lengths = []
    for heading, *column in zip(shown.headings, *shown.rows, strict=True):
        bold = BOLD * max(map(len, heading.split(" ")))
        word = max((len(word) for text in column for word in text.split(" ")), default=0)
        lengths.append((max(bold, word), max(bold, *map(len, column), 0)))
    for points, longest in CELL_TYPES:
        counts = np.minimum(lengths, [longest, np.inf]).T + 0.5
        least, needs = 2 * MARGIN + CHARACTER * points * counts
        if least.sum() <= WIDTH:
            break
    if needs.sum() > WIDTH:
        wants = np.minimum(needs - least, WIDTH / 2)
        needs = least + wants * max(WIDTH - least.sum(), 0.0) / (wants.sum() or 1.0)
    return points, (needs * WIDTH / needs.sum()).tolist()
