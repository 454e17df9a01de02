import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shortlist.cli import main
from shortlist.runtime.memory import memory_limit


def one_line(capsys):
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_a_design_too_large_for_memory_is_refused_naming_its_column(tmp_path, capsys, monkeypatch):
    rows = np.arange(20_000)
    postcodes = pd.DataFrame({"y": np.sin(rows), "postcode": [f"P{k}" for k in rows % 1900]})
    postcodes.to_csv(tmp_path / "homes.csv", index=False)
    monkeypatch.setattr("shortlist.design.size.memory_limit", lambda: 5e8)
    assert main(["fit", str(tmp_path / "homes.csv"), "y ~ postcode"]) == 2
    assert "about 0.9 GB, and there are 0.5 GB. postcode takes 1,899" in one_line(capsys)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "some").write_text("1000000\n")
    files = [tmp_path / name for name in ("none", "absent", "some")]
    monkeypatch.setattr("shortlist.runtime.memory.CONTAINER_LIMITS", files)
    assert memory_limit() == 1_000_000


@pytest.fixture
def command(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    return ["fit", str(tmp_path / "table.csv"), "y ~ x"]


def test_running_out_of_memory_later_gives_one_line(command, capsys, monkeypatch):
    monkeypatch.setattr("shortlist.design.encoding._Builder.matrix", lambda _: np.empty(2**59))
    assert main(command) == 2
    assert "Out of memory" in one_line(capsys)


def test_a_closed_standard_output_gives_one_line(command, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert main(command) == 2
    assert "Standard output is closed" in one_line(capsys)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gives_one_line(command):
    program = [sys.executable, "-c", "import shortlist.cli as c; c.run()", *command]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(program, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 2
    (line,) = ended.stderr.splitlines()
    assert "standard output: No space left" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_refusal_keeps_its_status_when_it_cannot_be_written(monkeypatch):
    with Path("/dev/full").open("w", buffering=1) as full:
        monkeypatch.setattr(sys, "stderr", full)
        assert main(["fit"]) == 2


def test_a_closed_standard_input_gives_one_line(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(["fit", "-", "y ~ x"]) == 2
    assert "standard input. It is closed" in one_line(capsys)
