"""A deadline that can travel to another machine with a task."""

import time
from typing import NamedTuple

from shortlist.kernels.subsets import Control
from shortlist.runtime.progress import checkpoint


class OutOfTime(Exception):
    """Unwinds a search whose deadline has passed."""


class Deadline(NamedTuple):
    at: float  # by time.time(), since each machine has a monotonic clock of its own

    @classmethod
    def of(cls, control: Control) -> "Deadline":
        return cls(control.deadline - time.monotonic() + time.time())

    def passed(self) -> bool:
        return time.time() >= self.at

    def check(self, _models: float = 0) -> None:
        checkpoint()
        if self.passed():
            raise OutOfTime
