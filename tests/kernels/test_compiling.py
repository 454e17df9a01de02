import os
import subprocess
import sys

from shortlist.cli.report import SMALL_LASSO

# A file of the user's with a library's name must not be run.
SCRIPT = """
import pathlib, sys, time
import numpy as np
from shortlist.kernels.compiling import compiling_ahead
from shortlist.kernels.matching import match

with compiling_ahead("import colorsys, time; open('started', 'w').close(); time.sleep(600)"):
    match(np.zeros((1, 3)), np.ones((1, 3)), np.arange(1), 2, np.zeros((1, 1, 1)))
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end and not pathlib.Path("started").exists():
        time.sleep(0.05)
"""


def test_only_a_first_run_compiles_ahead_and_it_leaves_nothing_running(tmp_path):
    (tmp_path / "colorsys.py").write_text("raise SystemExit")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def starts_another(patience):
        (started := tmp_path / "started").unlink(missing_ok=True)
        command = [sys.executable, "-P", "-c", SCRIPT, str(patience)]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
        return started.exists()

    assert starts_another(60)
    assert not starts_another(0.5)


def test_what_a_report_compiles_ahead_is_the_lasso(monkeypatch):
    from shortlist.kernels.penalised import path

    calls, follow = [], path._continue_path
    monkeypatch.setattr(path, "_continue_path", lambda *given: calls.append(follow(*given)))
    exec(SMALL_LASSO)
    assert calls
