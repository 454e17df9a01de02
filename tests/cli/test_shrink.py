import json

import pytest

import shortlist as sl
from shortlist.cli import main
from tests.shrinkage.problems import table

FORMULA = "y ~ x0 + x1 + f"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(0).to_csv("data.csv", index=False)

    def run(*options):
        code = main(["shrink", "data.csv", FORMULA, *options])
        return code, *capsys.readouterr()

    return run


def test_json_holds_the_librarys_tables(run):
    options = ["--alpha", "0.5", "--folds", "4", "--rule", "1se", "--keep", "x1", "--jobs", "2"]
    tables = json.loads(run(*options, "--predict", "data.csv", "--format", "json")[1])
    expected = sl.shrink(FORMULA, table(0), alpha=0.5, folds=4, rule="1se", keep="x1")
    assert len(tables["path"]) == 100
    for name, frame in (("coefficients", expected.tidy()), ("predictions", expected.predict())):
        assert [row["estimate"] for row in tables[name]] == pytest.approx(list(frame.estimate))


@pytest.mark.parametrize("format", ["text", "csv", "markdown", "latex", "html"])
def test_every_format_shows_the_coefficients(run, format):
    code, out, _ = run("--format", format, "--folds", "g")
    assert code == 0
    assert "(Intercept)" in out


def test_the_coefficients_along_the_path_are_given_on_request(run):
    _, out, _ = run("--table", "path_coefficients", "--format", "csv", "--n-penalties", "7")
    assert len(out.strip().splitlines()) == 1 + 7 * 6


def test_a_negative_penalty_is_refused(run):
    code, _, error = run("--penalty", "-1")
    assert code == 2
    assert "cannot be negative" in error
