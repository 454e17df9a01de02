"""Running independent tasks here, on threads, or on an executor."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from shortlist.errors import ShortlistError, whole_number
from shortlist.runtime.progress import abandoned

Task = TypeVar("Task")
Answer = TypeVar("Answer")

QUEUED_PER_WORKER = 4  # keeps workers busy while results are taken in order


@dataclass(frozen=True)
class Workers:
    """Where tasks run. Callers cut work into the same tasks whatever this is, so results repeat."""

    count: int = 1
    executor: Executor | None = None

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
        return cls(count, executor)

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """The answers, in the tasks' order. For an executor, both arguments must pickle."""
        if abandoned.get() is not None or (self.executor is None and self.count == 1):
            yield from map(function, tasks)
        elif self.executor is not None:
            yield from self._submit(self.executor, function, tasks, None)
        else:
            stop = threading.Event()
            # BLAS's own threads would only compete with ours.
            with _thread_pools().limit(limits=1), ThreadPoolExecutor(self.count) as threads:
                try:
                    yield from self._submit(threads, function, tasks, stop)
                finally:
                    stop.set()

    def _submit(
        self,
        executor: Executor,
        function: Callable[[Task], Answer],
        tasks: Iterable[Task],
        stop: threading.Event | None,
    ) -> Iterator[Answer]:
        futures = (executor.submit(_run, function, task, stop) for task in tasks)
        pending: deque[Future[Answer]] = deque(islice(futures, QUEUED_PER_WORKER * self.count))
        try:
            while pending:
                yield pending[0].result()
                pending.popleft()
                pending.extend(islice(futures, 1))
        finally:
            for future in pending:
                future.cancel()


def _run(function: Callable[[Task], Answer], task: Task, stop: threading.Event | None) -> Answer:
    token = abandoned.set(stop or threading.Event())
    try:
        return function(task)
    finally:
        abandoned.reset(token)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
