"""The call in the methods section is run, and must give the same report."""

import json
import shlex

import numpy as np
import pytest

import shortlist as sl
from shortlist.cli import main
from tests.reports.reading import code, prose
from tests.simulate import mixed_table

NAME = "it's my data.csv"


@pytest.fixture
def file(tmp_path, monkeypatch):
    data = mixed_table(0, 90, "binomial").assign(site=np.arange(90) // 3)
    data["y"] = data.y.map({0: "ill", 1: "well"})
    data.loc[3, "b"] = -7.0
    data.to_csv(tmp_path / NAME, sep=";", decimal=",", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / NAME


def repeated(report, **names):
    exec(code(report, 10)[0], names)
    return names["report"]


def test_every_option_is_repeated_in_python_and_as_a_command(file, capsys):
    table = sl.read_table(
        file, separator=";", decimal=",", missing=[-7], header=1, encoding="utf-8"
    )
    report = sl.report(
        "y ~ a + b + c + f",
        table,
        "binomial",
        "w",
        "ill",
        "site",
        link="probit",
        criterion="bic",
        method="forward",
        top=5,
        keep=iter(["a"]),
        max_terms=np.int64(3),
        exclusive=[("b", "c")],
        folds=3,
        replicates=5,
        level=0.9,
        seed=11,
    )
    assert report.models.design.n == 89
    assert repeated(report).render("json") == report.render("json")
    assert str(file.parent) not in prose(report) + "".join(code(report, 10))
    assert main([*shlex.split(code(report, 10)[1])[1:], "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(report.render("json"))


def test_a_path_and_a_scheme_are_repeated(file):
    folds = sl.KFold(2, repeats=2, group="site")
    report = sl.report('y ~ a + I(f == "q")', file, criterion="cv", folds=folds, replicates=2)
    assert repeated(report).render("json") == report.render("json")
    assert len(code(report, 10)) == 1  # no command line can spell that scheme


def test_an_edited_table_is_not_passed_off_as_its_file(file):
    table, labels = sl.read_table(file).iloc[10:], np.arange(80) % 2
    report = sl.report("y ~ a", table, folds=labels, replicates=2)
    assert NAME not in prose(report) + code(report, 10)[0]
    assert "data is the same table and groups holds" in prose(report, 10)
    assert repeated(report, data=table, groups=labels).render("json") == report.render("json")


def test_the_penguins_are_called_by_name():
    report = sl.report("body_mass_g ~ sex", sl.penguins(), folds=2, replicates=2)
    assert "sl.penguins()" in code(report, 10)[0]
    assert f"shortlist {sl.__version__}, with the random seed 0" in prose(report, 10)
    assert repr(repeated(report)) == repr(report)
