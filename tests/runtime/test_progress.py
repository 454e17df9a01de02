import pytest

from shortlist.runtime import progress as module
from shortlist.runtime.progress import progress
from shortlist.runtime.workers import Workers


@pytest.fixture
def long_job(monkeypatch):
    monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def terminal(long_job, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")


def test_a_short_job_shows_nothing(capsys):
    with progress("Searching", 10) as advance:
        advance(5)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("total", "shown"), [(2000, "50%"), (1001, "99%"), (10, "100%"), (None, "1,000 models")]
)
def test_a_long_job_logs_an_occasional_line(long_job, capsys, total, shown):
    with progress("Searching", total, "models") as advance:
        advance(1000)
        advance(1)
    assert capsys.readouterr() == ("", f"Searching: {shown}\n")


@pytest.mark.parametrize("jobs", [1, 2])
def test_only_the_outermost_job_shows(long_job, capsys, jobs):
    def inner(_):
        with progress("Inner", 1) as advance:
            advance(1)

    with progress("Outer", 4) as advance:
        inner(None)
        for _ in Workers(jobs).map(inner, range(4)):
            advance(1)
    assert capsys.readouterr().err == "Outer: 25%\n"


def test_a_failed_job_does_not_silence_the_next(long_job, capsys):
    with pytest.raises(KeyError), progress("First"):
        raise KeyError
    with progress("Second", 2) as advance:
        advance(1)
    assert capsys.readouterr().err == "Second: 50%\n"


def test_a_bar_keeps_its_label_as_text_and_leaves_standard_output_alone(terminal, capsys):
    with progress("sex[male] {x} [/red]", 2) as advance:
        advance(1)
        print("result")
    output, errors = capsys.readouterr()
    assert output == "result\n"
    assert "sex[male] {x} [/red]" in errors
    assert "50%" in errors


def test_an_interrupted_bar_gives_the_cursor_back(terminal, capsys):
    with pytest.raises(KeyboardInterrupt), progress("Searching", 2) as advance:
        advance(1)
        raise KeyboardInterrupt
    errors = capsys.readouterr().err
    assert errors.rindex("\x1b[?25h") > errors.rindex("\x1b[?25l")
