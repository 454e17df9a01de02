"""The report as one HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from shortlist.reports.content import Content
from shortlist.tables.html import table_html
from shortlist.tables.text import printable


def as_html(content: Content) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "table": lambda table: Markup(table_html(table)),
        "base64": lambda data: b64encode(data).decode(),
    }
    folder = files("shortlist.reports")
    template = environment.from_string((folder / "page.html").read_text("utf-8"))
    style = Markup((folder / "page.css").read_text("utf-8"))
    return template.render(content=content.laid_out("svg"), style=style)
