import json
import os
import stat

import pytest

import shortlist as sl
from shortlist.api import reporting
from shortlist.cli import main
from shortlist.runtime.destination import REPORT_FORMATS, Destination


@pytest.fixture
def file(table, tmp_path, monkeypatch):
    """A table whose name is that of a report: its content tells its format."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("data.html", index=False)
    return tmp_path / "data.html"


def write(path, content=b"new"):
    Destination(path, REPORT_FORMATS).write(content)


def test_a_failure_leaves_the_earlier_file_and_no_litter(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write(tmp_path / "report.html", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sl.ShortlistError, match="No space left"):
        write(tmp_path / "report.html")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_permissions_and_links_are_as_after_a_plain_write(tmp_path):
    plain, new, link = (tmp_path / f"{name}.html" for name in ("plain", "new", "link"))
    plain.touch()
    write(new)
    assert new.stat().st_mode == plain.stat().st_mode
    new.chmod(0o600)
    link.symlink_to(new)
    write(link, b"newer")
    assert link.is_symlink() and new.read_bytes() == b"newer"
    assert stat.S_IMODE(new.stat().st_mode) == 0o600


def test_the_input_is_never_overwritten(file, tmp_path):
    before = file.read_bytes()
    (tmp_path / "soft.html").symlink_to(file)
    (tmp_path / "hard.html").hardlink_to(file)
    for data in (file, sl.read_table("soft.html").head(40)):
        report = sl.report("y ~ x", data, replicates=2, folds=2)
        for name in ("data.html", "soft.html", "hard.html"):
            with pytest.raises(sl.ShortlistError, match="would overwrite the data"):
                report.save(name)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("out", "reason"),
    [
        ("data.html", "overwrite the data"),
        ("report.pdf", "must end in .html"),
        ("absent/report.html", "no folder"),
        ("folder.html", "a folder or a device"),
        ("x" * 300 + ".html", "too long"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(file, out, reason, monkeypatch, capsys):
    (file.parent / "folder.html").mkdir()
    monkeypatch.setattr(reporting, "run", lambda *_, **__: pytest.fail("The search began."))
    assert main(["report", "data.html", "y ~ x", "--out", out]) == 2
    assert reason in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("fit", "--predict"),
        ("search", "--predict"),
        ("shrink", "--predict"),
        ("validate", "--test"),
    ],
)
def test_a_plot_overwrites_no_input(file, command, option, capsys):
    other = file.with_name("other.svg")
    other.write_bytes(file.read_bytes())
    assert main([command, "other.svg", "y ~ x", "--plot", "other.svg"]) == 2
    assert main([command, "data.html", "y ~ x", option, "other.svg", "--plot", "other.svg"]) == 2
    assert capsys.readouterr().err.count("would overwrite") == 2
    assert other.read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "label"),
    [
        (["fit", "y ~ x + z", "--plot-kind", "correlations"], "Pearson"),
        (["search", "y ~ x + z"], "Rank of the model"),
        (["compare", "y ~ x", "y ~ z", "--plot-kind", "size"], "Best of its size"),
        (["shrink", "y ~ x + z"], "Chosen penalty"),
        (["validate", "y ~ x", "--replicates", "5", "--plot-kind", "inclusion"], "5 bootstrap"),
    ],
)
def test_each_command_plots(file, arguments, label, capsys):
    command, *rest = arguments
    assert main([command, "data.html", *rest, "--plot", "plot.svg", "--format", "json"]) == 0
    assert label in file.with_name("plot.svg").read_text("utf-8")
    assert "notes" in json.loads(capsys.readouterr().out)


def test_the_demo_writes_its_report_beside_pure_json(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--format", "json"]) == 0
    out, err = capsys.readouterr()
    assert "models" in json.loads(out) and "shortlist-demo.html" in err
    page = (tmp_path / "shortlist-demo.html").read_text("utf-8")
    assert len(page.encode()) < 2_000_000 and "could not be computed" not in page


def test_the_demo_still_prints_where_it_cannot_write(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shortlist-demo.html").mkdir()  # unlike permissions, this stops root too
    assert main(["demo"]) == 0
    out, err = capsys.readouterr()
    assert "Best models" in out and "No report was written" in err
    assert main(["demo", "--out", "shortlist-demo.html"]) == 2
