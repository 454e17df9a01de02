"""The commands, and how the program ends."""

import errno
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import TextIO

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from shortlist.cli.demo import demo
from shortlist.cli.fit import fit
from shortlist.cli.predict import predict
from shortlist.cli.report import report
from shortlist.cli.search import compare, search
from shortlist.cli.shrink import shrink
from shortlist.cli.validate import validate
from shortlist.errors import ShortlistError
from shortlist.version import __version__

REFUSED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)
YOUNG_OBJECTS = 100_000  # between garbage collections

app = App(
    name="shortlist",
    help="Compare regression models: which explains the data, and what to report.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)
COMMANDS: list[Callable[..., None]] = [
    demo,
    report,
    search,
    fit,
    compare,
    validate,
    shrink,
    predict,
]
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if sys.stdout is None:
        return _refuse("Standard output is closed, so the results have nowhere to go.")
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except UnusedCliTokensError as error:
        return _refuse(f'{error}\nPut a formula in quotes, as in "y ~ x + z".')
    except CycloptsError as error:
        return _refuse(f'{error}\nSee "shortlist COMMAND --help".')
    except ShortlistError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    except MemoryError:
        return _refuse("Out of memory. Use fewer rows, terms or --jobs, or lump a factor's levels.")
    except BrokenPipeError:  # as after `| head`
        _discard(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        if error.errno not in UNWRITABLE or error.filename:
            raise
        _discard(sys.stdout)
        return _refuse(f"The results could not be written to standard output: {error.strerror}.")
    return 0


def _discard(stream: TextIO) -> None:
    """Otherwise Python would try to write it, and complain, at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run() -> None:
    """The program. Its imports make many objects, which the collector need not keep visiting."""
    gc.set_threshold(YOUNG_OBJECTS)
    status = main()
    gc.freeze()
    sys.exit(status)


def _refuse(message: str) -> int:
    from shortlist.cli.output import warn

    try:
        warn(f"Error: {message}")
    except OSError:  # on the same full disk as the output
        _discard(sys.stderr)
    return REFUSED
