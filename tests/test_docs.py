import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import shortlist as sl
from shortlist import limits
from shortlist.cli.app import app, main
from shortlist.reports import effort

ROOT = Path(__file__).parents[1]
DOCS, EXAMPLES = ROOT / "docs", ROOT / "docs" / "examples"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page, language):
    return [code for own, code in BLOCK.findall(text_of(page)) if own == language]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def in_words(text):
    return " ".join(re.sub("─", "", text).split())


STUDIES = re.split(r"^## ", text_of(DOCS / "studies.md"), flags=re.MULTILINE)[1:]
CHAPTERS = [page for page in PAGES if blocks_of(page, "python") and page.name != "studies.md"]


@pytest.fixture
def among_the_examples(tmp_path, monkeypatch):
    """A report resamples less here. The manual quotes no number that depends on it."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    monkeypatch.setattr(effort, "DRAWS", (5,))
    monkeypatch.setattr(effort, "VALIDATION_SECONDS", 0.0)


@pytest.mark.usefixtures("among_the_examples")
@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.partition("\n")[0])
def test_a_study_prints_what_it_quotes_and_ends_in_a_report(study, capsys):
    names = {"sl": sl}
    for language, code in BLOCK.findall(study):
        if language == "python":
            exec(compile(code, "studies.md", "exec"), names)
        elif language == "sh":
            assert main(shlex.split(code)[1:]) == 0
        else:
            printed = in_words(capsys.readouterr().out)
            for quoted in code.split("…"):
                assert in_words(quoted) in printed
    assert [*Path().glob("*.html"), *Path().glob("*.docx")]


@pytest.mark.usefixtures("among_the_examples")
@pytest.mark.parametrize("page", CHAPTERS, ids=name_of)
def test_the_examples_run(page):
    names = {"sl": sl}
    for example in blocks_of(page, "python"):
        exec(compile(example, page.name, "exec"), names)


def test_every_command_shown_is_understood():
    lines = [line for page in PAGES for code in blocks_of(page, "sh") for line in code.splitlines()]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("shortlist ")]
    assert commands
    for command in commands:
        app.parse_args(command, exit_on_error=False)


def test_the_example_tables_are_what_their_script_makes(tmp_path):
    runpy.run_path(shutil.copy(EXAMPLES / "simulate.py", tmp_path), run_name="__main__")
    made, kept = (
        {f.name: text_of(f) for f in place.glob("*.csv")} for place in (tmp_path, EXAMPLES)
    )
    assert made == kept


def test_the_reference_is_fresh_and_whole():
    page = runpy.run_path(str(DOCS / "make_reference.py"))["page"]()
    assert page == text_of(DOCS / "reference.md"), "Run: python docs/make_reference.py"
    assert [name for name in sl.__all__ if f"### {name}\n" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_contents_list_every_page():
    listed = {"README.md", *re.findall(r"\]\(([\w-]+\.md)\)", text_of(DOCS / "README.md"))}
    assert listed == {page.name for page in DOCS.glob("*.md")}


def test_the_stated_limits_are_those_in_force():
    stated = re.findall(r"\| ([\d,]+) \|$", text_of(DOCS / "limits.md"), re.MULTILINE)
    in_force = [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
    assert stated == in_force
