"""Awkward text, and documents that hold it in every place that text can go."""

import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

from shortlist.tables.document import Document, Table

# fmt: off
AWKWARD = [
    "sex[male]", "[red]x[/red]", "a|b", r"a\|b", "a\\", "__init__", "*a* **b**", "`wing (mm)`",
    "<b>x</b>", "<!-- x", "a & b &amp;", "$x$ 5%", "[a](b)", "![a](b)", "~~a~~", "x^2 {y} #", "# a",
    "- a", "+ a", "1. a", "2)", "---", "===", "> a", "(Intercept)", r"\textbf{a}", "\"a\" 'b'",
    "a--b", "体重 + größe", "Δ R² ĉ θ √ × ≤ − µ",
]
# fmt: on

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
texts = st.lists(st.sampled_from([*AWKWARD, " ", " + ", "\n"]) | st.text(max_size=8)).map("".join)


def table_of(**columns):
    return Table("results", "Results", pd.DataFrame(columns))


def document_of(**columns):
    return Document("", [table_of(**columns)])


def everywhere(text):
    """The text as title, paragraph, table title, heading, cell, caption and note."""
    frame = pd.DataFrame({f"A{text}": [text], "k": [1]})
    return Document(text, [text, Table("results", text, frame, text)], [text])
