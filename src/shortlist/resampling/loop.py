"""The one loop: cut resamples into tasks, run them anywhere, and collect them in order."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from shortlist.design.design import Design
from shortlist.resampling.procedure import Outcome, Procedure
from shortlist.runtime.progress import checkpoint, progress
from shortlist.runtime.workers import Workers

Item = TypeVar("Item")
Answer = TypeVar("Answer")

USUAL_TASK = 25  # resamples
FEWEST_TASKS = 20  # unless there are fewer resamples
FEW_TASKS = 10  # too few to spare one for a trial of their speed
WORTH_A_THREAD = 0.01  # seconds; a quicker resample is mostly Python, which threads only slow

# Streams of random numbers. Each resample has its own, so the order of work does not matter.
SPLITTING, FOLD, DRAWING, DRAW, PROBING = range(5)


def generator(seed: int, *stream: int) -> np.random.Generator:
    return np.random.default_rng([seed, *stream])


def over_resamples(
    label: str,
    work: Callable[[Sequence[Item]], list[Answer]],
    items: Sequence[Item],
    workers: Workers,
    task_size: int | None = None,
) -> list[Answer]:
    """`work` answers a run of items. The runs do not depend on `workers`, so results repeat."""
    size = task_size or min(USUAL_TASK, max(len(items) // FEWEST_TASKS, 1))
    tasks = [items[start : start + size] for start in range(0, len(items), size)]
    answers: list[Answer] = []
    with progress(label, len(items)) as advance:
        if workers.by_default and task_size is None and len(tasks) > FEW_TASKS:
            began = time.perf_counter()
            (answers,) = Workers().map(work, [tasks.pop(0)])
            advance(len(answers))
            if time.perf_counter() - began < WORTH_A_THREAD * size:
                workers = Workers()
        for part in workers.map(work, tasks):
            answers += part
            advance(len(part))
    return answers


def redo(procedure: Procedure, train: Design, rng: np.random.Generator) -> Outcome:
    """The procedure, from the start, on a resample's rows."""
    checkpoint()
    train.reader.check_varies(train.formula, train.response)
    return procedure.run(train, rng)
