"""How long the parts of one search may take, and what the user is told while it goes on."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.kernels.subsets import Control, Found
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.deadline import OutOfTime, accepts_best_so_far, interrupt_ends_time, stopping
from shortlist.runtime.progress import hushed_until, is_outermost
from shortlist.runtime.workers import Workers

FIRST_NOTICE, LATER_NOTICES = 10.0, 60.0  # seconds
LATER_SHARE = 0.25  # of the limit, for the weights, however long the ranking took
SHORT_WAIT = 2.0  # seconds: the least for the weights, and all that they get after Ctrl-C
LEAST_PREPARATION = 5.0  # seconds, since stopping this leaves no answer at all
MANY_LEVELS, ROWS_PER_LEVEL = 50, 10


class Allowance:
    """One time limit, which the parts of a search share. Time between them does not count."""

    def __init__(self, seconds: float | None, rough: bool = False) -> None:
        self.limit = self.left = math.inf if seconds is None else seconds
        self.rough, self.interrupted = rough, False

    @contextmanager
    def preparing(self, design: Design) -> Iterator[None]:
        """For work that must end before there is any model to report."""
        start, seconds = time.monotonic(), max(self.limit, LEAST_PREPARATION)
        try:
            with stopping(lambda: time.monotonic() > max(start, hushed_until()) + seconds):
                yield
        except OutOfTime:
            advice = unwieldy_term(design) or "Raise time_limit, or use fewer terms."
            raise ShortlistError(
                f"The time limit of {self.limit:g} s passed before the global model was fitted. "
                + advice
            ) from None
        self.left -= time.monotonic() - start

    @contextmanager
    def part(
        self, workers: Workers, gap: Callable[[Found], str] | None = None, anew: bool = False
    ) -> Iterator[Control]:
        """`gap` words how far an unfinished answer may be from the best, for a long wait."""
        least = min(self.limit, max(LATER_SHARE * self.limit, SHORT_WAIT))
        seconds = self.limit if anew else max(self.left, least)
        start = time.monotonic()
        control = Control(start + seconds, workers, rough=self.rough)
        if gap and is_outermost():
            control = replace(control, watch=_Notice(gap, seconds))
        with interrupt_ends_time() as interrupted, single_threaded_blas():
            yield control
            if interrupted():
                self.interrupted, self.limit, self.left = True, SHORT_WAIT, 0.0
        self.left -= time.monotonic() - start


def unwieldy_term(design: Design) -> str:
    """A sentence on a factor with so many levels that it slows every fit, if there is one."""
    widths = np.bincount(design.owner + 1, minlength=2)[1:]
    if widths.max() < max(MANY_LEVELS, design.n / ROWS_PER_LEVEL):
        return ""
    return (
        f"{design.terms[widths.argmax()]} has {widths.max():,} coefficients for {design.n:,} rows, "
        "which makes fits slow. Leave it out, lump its rare levels, or make it a random effect."
    )


class _Notice:
    def __init__(self, gap: Callable[[Found], str], seconds: float) -> None:
        self.gap, self.limited, self.start = gap, seconds < math.inf, time.monotonic()
        self.due = FIRST_NOTICE

    def __call__(self, so_far: Callable[[], Found]) -> None:
        if (waited := time.monotonic() - self.start) < self.due:
            return
        sentences = [f"No proof after {waited:.0f} s.", self.gap(so_far())]
        if self.due == FIRST_NOTICE and not self.limited:
            sentences.append(_ways_out())
        print(*filter(None, sentences), file=sys.stderr, flush=True)
        self.due = waited + LATER_NOTICES


def _ways_out() -> str:
    if accepts_best_so_far():
        return (
            "Ctrl-C prints the best so far. For a quicker answer, use --time-limit, --max-terms, "
            "--method both, or the command shrink."
        )
    return (
        "To get the best so far, stop this and set time_limit. For a quicker answer, use "
        'max_terms, method="both", or shrink.'
    )
