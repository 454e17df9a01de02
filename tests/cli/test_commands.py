import io
import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.cli import main
from shortlist.tables.formats import FORMATS
from tests.simulate import noise_table

COMMANDS = [
    ["fit", "y ~ x * f"],
    ["fit", "event ~ x + f", "--firth"],
    ["search", "count ~ x * f + z + g + flag + w", "--family", "poisson", "--by-size"],
    ["compare", "size = count ~ x", "count ~ x + f", "--family", "poisson,negbin"],
    ["validate", "event ~ x + z", "--against", "global", "--replicates", "20", "--folds", "3"],
]


@pytest.fixture
def file(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    return str(tmp_path / "table.csv")


@pytest.fixture
def run(file, capsys):
    def run(command, *arguments):
        assert main([command, file, *arguments]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_command_gives_every_format(command, run):
    shown = {name: run(*command, "--format", name) for name in FORMATS}
    assert max(map(len, shown["text"].splitlines())) <= 100
    tables = json.loads(shown["json"])
    first = next(rows for name, rows in tables.items() if name not in ("summary", "notes"))
    assert list(pd.read_csv(io.StringIO(shown["csv"]))) == list(first[0])
    assert "| " in shown["markdown"]
    assert r"\toprule" in shown["latex"]
    assert "<table" in shown["html"]


def test_search_gives_the_librarys_numbers(run, table):
    options = [
        "--keep",
        "g",
        "--max-terms",
        "3",
        "--exclusive",
        "x",
        "z",
        "--criterion",
        "bic",
        "--level",
        "0.8",
    ]
    found = json.loads(
        run("search", "y ~ x + z + f + g", *options, "--weights", "w", "--format", "json")
    )
    models = sl.search(
        "y ~ x + z + f + g",
        table,
        keep="g",
        max_terms=3,
        exclusive=[("x", "z")],
        criterion="bic",
        level=0.8,
        weights="w",
    )
    for name, expected in (
        ("models", models.table()),
        ("effects", models.tidy()),
        ("importance", models.importance()),
    ):
        pd.testing.assert_frame_equal(pd.DataFrame(found[name]), expected, check_dtype=False)


def test_predict_gives_a_row_for_each_new_row(run, table, new_rows, tmp_path):
    new_rows.to_csv(new := tmp_path / "new.csv", index=False)
    shown = pd.read_csv(
        io.StringIO(run("search", "event ~ x + f", "--predict", str(new), "--format", "csv"))
    )
    models = sl.search("event ~ x + f", table)
    assert_allclose(shown.estimate, models.best.predict(new_rows).estimate)
    assert_allclose(shown.averaged, models.average().predict(new_rows).estimate)


@pytest.mark.parametrize(
    "scheme",
    [
        ["--holdout", "0.3"],
        ["--time", "z"],
        ["--group", "site", "--repeats", "2"],
        ["--folds", "f"],
        ["--folds", "loo"],
    ],
)
def test_validate_takes_each_scheme(scheme, run):
    found = json.loads(
        run("validate", "y ~ x", "--procedure", "global", *scheme, "--format", "json")
    )
    words = {
        "--holdout": "hold-out",
        "--time": "forward",
        "--group": "grouped",
        "f": "3 given",
        "loo": "leave-one",
    }
    assert words.get(scheme[0], words.get(scheme[1])) in found["summary"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "nowhere.csv", "y ~ x"], "nowhere.csv"),
        (["fit", "FILE", "y ~ sight"], "^^^^^"),
        (["fit", "FILE"], "FORMULA"),
        (["fit", "FILE", "y ~ x", "--format", "xml"], "xml"),
        (["search", "FILE", "y ~ x", "--max-terms", "few"], "few"),
        (["search", "FILE", "y ~ x", "--table", "nothing"], "effects"),
        (["search", "FILE", "y ~ x", "--colour"], "--colour"),
        (["compare", "FILE", "y ~ x"], "two or more"),
        (["validate", "FILE", "y ~ x", "--holdout", "0.2", "--time", "z"], "Give one"),
        (["validate", "FILE", "y ~ x", "--procedure", "global", "--max-terms", "1"], "no search"),
    ],
)
def test_a_refusal_exits_with_2_and_names_the_cause(arguments, words, file, capsys):
    assert main([file if word == "FILE" else word for word in arguments]) == 2
    shown = capsys.readouterr()
    assert not shown.out
    assert words in shown.err


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, shortlist.cli; print(*sorted({'numpy', 'pandas', 'numba'} & set(sys.modules)))"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
        == "\n"
    )


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_a_long_search_shows_progress_and_stops_on_ctrl_c(tmp_path):
    sl.search("y ~ .", noise_table(0, 100, 26), top=2)  # so that the command has nothing to compile
    noise_table(0, 160, 150).to_csv(file := tmp_path / "hard.csv", index=False)
    sl.search("y ~ .", file, time_limit=0.01, jobs=1).summary()  # nor after the interruption
    command = [sys.executable, "-m", "shortlist", "search", file, "y ~ ."]
    command += ["--jobs", "1", "--time-limit", "60"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Searching") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            assert process.stderr.read().splitlines()[-1] == "Stopped."
        finally:
            process.kill()


def test_validate_saves_the_model_and_predict_keeps_its_ids(run, table, tmp_path, capsys):
    run("validate", "y ~ x", "--procedure", "global", "--save", model := str(tmp_path / "m.json"))
    ids = [f"{a}{b}q7Gv" for a in "aAbB" for b in "xXyY"]
    table.head(16).assign(account=ids).to_csv(new := tmp_path / "new.csv", index=False)
    assert main(["predict", model, str(new), "--id", "account", "--format", "csv"]) == 0
    shown = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert shown.account.tolist() == ids
    assert_allclose(shown.estimate, sl.fit("y ~ x", table).predict(table.head(16)).estimate)
    for option in ["--level", "0"], ["--copies", "f"]:
        assert main(["predict", model, str(new), *option]) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["y", "~", "x"], "in quotes"), (["y ~ x", "--id", "f"], "--id changed nothing")],
)
def test_a_slip_is_pointed_out(file, capsys, arguments, words):
    main(["fit", file, *arguments])
    assert words in capsys.readouterr().err
