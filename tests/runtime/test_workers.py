import itertools
import math
import multiprocessing
import operator
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import scipy.linalg  # noqa: F401 (loads the second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from shortlist.errors import ShortlistError, whole_number
from shortlist.runtime.workers import QUEUED_PER_WORKER, Workers

# Tasks come from installed modules, so that other processes can import them.
UNEVEN = [number + 20_000 * (number % 3 == 0) for number in range(12)]  # they finish out of order


def blas_threads(pools):
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["serial", "threads", "thread pool", "processes", "dask"])
def workers(request):
    if request.param == "thread pool":
        with ThreadPoolExecutor(2) as executor:
            yield Workers.of(executor=executor)
    elif request.param == "processes":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
            yield Workers.of(executor=executor)
    elif request.param == "dask":
        yield Workers.of(executor=request.getfixturevalue("client"))
    else:
        yield Workers.of(jobs=1 if request.param == "serial" else 3)


def test_answers_come_in_the_order_of_the_tasks(workers):
    assert list(workers.map(math.factorial, UNEVEN)) == list(map(math.factorial, UNEVEN))
    assert list(workers.map(abs, [])) == []


def test_an_error_reaches_the_caller_and_leaves_the_workers_usable(workers):
    answers = workers.map(partial(whole_number, "size"), [0, 1, 2, -3, *range(30)])
    assert list(itertools.islice(answers, 3)) == [0, 1, 2]
    with pytest.raises(ShortlistError, match="not -3"):
        next(answers)
    assert list(workers.map(abs, [-4])) == [4]


def test_tasks_arrive_as_they_were_sent(workers):
    sent = [(abs, -1), [(len, "ab")], {"key": (1, 2)}]
    assert list(workers.map(repr, sent)) == list(map(repr, sent))


def test_blas_has_one_thread_in_tasks_and_gets_its_own_back(workers):
    with threadpool_limits(2, "blas"):
        seen = list(workers.map(operator.call, [threadpool_info] * 3))
        assert list(map(blas_threads, seen)) == [{1}] * 3
        assert blas_threads(threadpool_info()) == {2}


def test_overlapping_jobs_restore_blas_only_when_the_last_ends():
    with threadpool_limits(2, "blas"):
        first, second = (Workers(2).map(abs, range(2)) for _ in range(2))
        next(first), next(second)
        first.close()
        assert blas_threads(threadpool_info()) == {1}
        second.close()
        assert blas_threads(threadpool_info()) == {2}


def test_a_killed_dask_worker_loses_no_answer(client, tmp_path):
    marker = tmp_path / "killed"

    def die_once(number):
        if number == 10 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(Workers.of(executor=client).map(die_once, range(30))) == list(range(30))
    assert marker.exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_stop_iteration_in_a_task_does_not_cut_the_answers_short(jobs):
    with pytest.raises(RuntimeError):
        list(Workers(jobs).map(next, [iter([1]), iter([]), iter([3])]))


@pytest.mark.parametrize("jobs", [1, 2])
def test_tasks_keep_the_callers_floating_point_settings(jobs):
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(Workers(jobs).map(np.log, [0.0]))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_job_inside_a_task_stays_on_its_thread(jobs):
    def stays(_):
        used = Workers(4).map(lambda _: threading.get_ident(), range(8))
        return set(used) == {threading.get_ident()}

    assert list(Workers(jobs).map(stays, range(2))) == [True, True]


def test_tasks_are_drawn_only_as_needed():
    endless = itertools.count()
    answers = Workers(2).map(abs, endless)
    assert next(answers) == 0
    answers.close()
    assert next(endless) == 2 * QUEUED_PER_WORKER


def test_queued_tasks_are_cancelled_when_making_the_next_fails():
    def failing():
        yield from range(3)
        raise KeyError

    ran, release = [], threading.Event()
    with ThreadPoolExecutor(1) as executor:
        executor.submit(release.wait, 30)
        with pytest.raises(KeyError):
            list(Workers(1, executor).map(ran.append, failing()))
        release.set()
    assert ran == []


ENDLESS_JOB = """
import os, signal, time
from concurrent.futures import ThreadPoolExecutor
from shortlist.runtime.progress import progress
from shortlist.runtime.workers import Workers

def announce():
    time.sleep(0.5)  # Python's own Thread.start is not safe against an interrupt
    os.write(1, b"running\\n")

def reporting(_):
    with progress("Inner") as advance:
        announce()
        while True:
            time.sleep(0.01)
            advance(1)

def nested(_):
    announce()
    list(Workers(2).map(time.sleep, [0.01] * 10**6))

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
list({job})
"""


@pytest.mark.parametrize(
    "job",
    [
        "Workers(2).map(reporting, range(100))",
        "Workers(2).map(nested, range(100))",
        "Workers(2, ThreadPoolExecutor(2)).map(reporting, range(100))",
    ],
)
def test_ctrl_c_stops_tasks_that_would_never_end(job):
    command = [sys.executable, "-c", ENDLESS_JOB.format(job=job)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)
        finally:
            process.kill()
    assert errors.endswith(b"KeyboardInterrupt\n")
    assert b"Abandoned" not in errors


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"jobs": -1}, {"jobs": 1.5}, {"jobs": True}, {"executor": "dask"}]
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(ShortlistError, match=f"{next(iter(options))} must be"):
        Workers.of(**options)
