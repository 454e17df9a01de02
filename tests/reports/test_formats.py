"""The saved files, with names that try to be markup."""

import io
import os
import shutil
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.plots.canvas import WIDTH
from shortlist.reports.content import Content, Picture, Section
from shortlist.reports.page import as_html
from shortlist.reports.word import as_docx
from shortlist.tables.cells import cells
from shortlist.tables.document import Table
from tests.reports.reading import blocks
from tests.simulate import noise_table

RESPONSE = "</title><script>window.ran = 1</script>"
PREDICTOR = '"><img src=x onerror=window.ran=1>'
LEVELS = ["</svg><b>bold</b>", "{{ 7 * 7 }} & $x^$", "bell\a\uffff"]
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def report():
    data = noise_table(0, 60, 1).assign(f=np.resize(LEVELS, 60))
    data["y"] += data.x0 + (data.f == LEVELS[0])
    data = data.rename(columns={"y": RESPONSE, "x0": PREDICTOR})
    return sl.report(f"`{RESPONSE}` ~ .", data, replicates=5, folds=3)


def expected_tables(report):
    def printed(row):
        return [text.replace("\a\uffff", r"\x07\uffff") for text in row]

    tables = map(cells, blocks(report, kind=Table))
    return [[table.headings, *map(printed, table.rows)] for table in tables]


@pytest.fixture
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


def test_the_page_in_a_browser(report, browser, tmp_path):
    report.save(path := tmp_path / "report.html")
    page, requests, complaints = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints and page.evaluate("window.ran") is None
    assert page.locator("script, b, svg, [onerror], .gap").count() == 0
    assert page.title() == page.inner_text("h1") == f"What explains {RESPONSE}?"
    assert page.locator("h2").count() == 10
    drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
    assert drawn == [True] * len(blocks(report, kind=Picture))
    tables = page.evaluate(
        "[...document.querySelectorAll('table')].map(table => [...table.rows].map("
        "row => [...row.cells].map(cell => cell.textContent)))"
    )
    assert tables == expected_tables(report)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    # Even a script that got into the page would not run.
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), "
        "{textContent: 'window.ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None


def test_the_word_document_has_the_same_tables(report, tmp_path):
    report.save(tmp_path / "report.DOCX")
    document = docx.Document(tmp_path / "report.DOCX")
    tables = [[[cell.text for cell in row.cells] for row in t.rows] for t in document.tables]
    assert tables == expected_tables(report)
    assert len(document.inline_shapes) == len(blocks(report, kind=Picture))
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert {"1. Conclusion", "10. Methods", blocks(report, 1)[0]} <= set(texts)


def test_a_figure_that_fails_says_why(report):
    broken = Picture("roc", "ROC", "", lambda: report.models.plot("roc"))
    page = as_html(replace(report.content, sections=[Section("One", [broken, "Still here."])]))
    assert "need a binary response" in page and "Still here." in page


def test_a_wide_table_in_word_gets_smaller_type_and_no_broken_number():
    row = {"part": "count", "term": "food[Satiated]:sex[Male]", "p_value": 1e-9, "clear": True}
    row |= dict.fromkeys(("estimate", "std_error", "conf_low", "conf_high", "averaged"), -0.08443)
    table = Table("effects", "Effects", pd.DataFrame([row]))
    content = Content("", "", "", [Section("", [table])])
    (grid,) = docx.Document(io.BytesIO(as_docx(content))).tables
    points = grid.cell(1, 0).paragraphs[0].style.font.size.pt
    assert points < 9 and sum(column.width.inches for column in grid.columns) < WIDTH + 0.01
    for column in grid.columns:  # no digit of a usual font is wider than 0.64 of its size
        longest = max(len(cell.text) for cell in column.cells)
        assert column.width.inches - 0.1 >= longest * 0.64 * points / 72
