"""Running independent tasks here, on threads, or on an executor."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from shortlist.errors import ShortlistError, whole_number
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.progress import abandoned, checkpoint

Task = TypeVar("Task")
Answer = TypeVar("Answer")

QUEUED_PER_WORKER = 4  # keeps workers busy while results are taken in order


@dataclass(frozen=True)
class Workers:
    """Where tasks run. Callers cut work into the same tasks whatever this is, so results repeat."""

    count: int = 1
    executor: Executor | None = None
    by_default: bool = False  # nobody asked for threads, so a job may do without them

    @classmethod
    def of(cls, jobs: int | None = None, executor: Any = None) -> "Workers":
        """From the public options: `jobs` threads (all cores by default), or an executor."""
        count = _cores() if jobs is None else whole_number("jobs", jobs, 1)
        if hasattr(executor, "get_executor"):  # a Dask client
            count = max(count, sum(executor.nthreads().values()))
            executor = executor.get_executor(pure=False)
        if executor is not None and not isinstance(executor, Executor):
            raise ShortlistError(
                "executor must be a concurrent.futures.Executor or a Dask Client, "
                f"not a {type(executor).__name__}."
            )
        return cls(count, executor, jobs is None and executor is None)

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """The answers, in the tasks' order. For an executor, both arguments must pickle."""
        if abandoned.get() is not None:  # the outer job already has the cores
            for task in tasks:
                checkpoint()
                yield function(task)
            return
        with single_threaded_blas():
            if self.executor is not None:
                yield from self._submit(self.executor, function, tasks)
            elif self.count == 1:
                yield from (_run(function, task) for task in tasks)
            else:
                with ThreadPoolExecutor(self.count, "shortlist") as threads:
                    yield from self._submit(threads, function, tasks)

    def _submit(
        self, executor: Executor, function: Callable[[Task], Answer], tasks: Iterable[Task]
    ) -> Iterator[Answer]:
        stop = threading.Event()
        pending: deque[Future[Answer]] = deque()
        try:
            for task in tasks:
                if isinstance(executor, ThreadPoolExecutor):
                    # The context carries the caller's np.errstate.
                    call = partial(copy_context().run, _run, function, task, stop)
                else:
                    # As one callable, since Dask would search the arguments for tasks of its own.
                    call = partial(_run, function, task)
                pending.append(executor.submit(call))
                if len(pending) == QUEUED_PER_WORKER * self.count:
                    yield pending[0].result()
                    pending.popleft()
            while pending:
                yield pending[0].result()
                pending.popleft()
        finally:
            for future in pending:
                future.cancel()
            stop.set()


def _run(
    function: Callable[[Task], Answer], task: Task, stop: threading.Event | None = None
) -> Answer:
    token = abandoned.set(stop or threading.Event())
    try:
        with single_threaded_blas():  # this may be another process
            return function(task)
    finally:
        abandoned.reset(token)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
