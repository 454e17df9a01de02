"""A report's content, as tests look at it."""

from shortlist.reports.content import Code, Gap, Items
from shortlist.tables.cells import cells
from shortlist.tables.document import Table


def blocks(report, section=None, kind=object):
    sections = (
        report.content.sections if section is None else [report.content.sections[section - 1]]
    )
    return [block for each in sections for block in each.blocks if isinstance(block, kind)]


def prose(report, section=None):
    found = blocks(report, section, str | Items | Gap)
    return " ".join(
        b if isinstance(b, str) else b.text if isinstance(b, Gap) else " ".join(b.lines)
        for b in found
    )


def code(report, section):
    return [block.text for block in blocks(report, section, Code)]


def shown(report, name):
    """A table's rows as they are printed, each by heading."""
    table = cells(next(block for block in blocks(report, kind=Table) if block.name == name))
    return [dict(zip(table.headings, row, strict=True)) for row in table.rows]
