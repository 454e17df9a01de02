import re
from pathlib import Path

import pytest

from shortlist import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLE.findall(text_of(page)):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of(PAGES[0])] == []


def test_the_stated_limits_are_those_in_force():
    stated = re.findall(
        r"\| ([\d,]+)\b[^|]*\|$", text_of(ROOT / "docs" / "limits.md"), re.MULTILINE
    )
    names = "FORMULA_CHARACTERS FORMULA_NESTING LISTED_VALUES TERMS LEVELS RESPONSE_LEVELS"
    names += " PART_COEFFICIENTS DESIGN_COLUMNS DESIGN_CELLS INDIVIDUALS PENALTIES"
    names += " IMPUTATIONS IMPUTED_COLUMNS"
    assert stated == [f"{getattr(limits, name):,}" for name in names.split()]
