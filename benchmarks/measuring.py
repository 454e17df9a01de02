"""Simulated tables, timers, and Markdown output."""

import statistics
import time

import numpy as np
import pandas as pd


def simulate(rows, predictors, rho=0.5, signal="sparse", family="gaussian", seed=0):
    """Neighbouring predictors correlate by `rho`. Any signal has the variance of the noise.

    A sparse signal uses up to ten predictors, a dense one half of them, and "noise" none.
    """
    rng = np.random.default_rng([seed, rows, predictors])
    x = rng.standard_normal((predictors, rows))
    for j in range(1, predictors):
        x[j] = rho * x[j - 1] + (1 - rho**2) ** 0.5 * x[j]
    active = {"noise": 0, "sparse": min(10, predictors // 2), "dense": predictors // 2}[signal]
    effects = rng.permutation(np.r_[rng.standard_normal(active), np.zeros(predictors - active)])
    mean = effects @ x
    y = mean / (mean.std() or 1) + rng.standard_normal(rows)
    table = pd.DataFrame(x.T, columns=[f"x{j}" for j in range(predictors)], copy=False)
    responses = {
        "gaussian": lambda: y,
        "binomial": lambda: 1 * (y > 0),
        "cox": lambda: 1 * (rng.random(rows) < 0.7),
        "ordinal": lambda: np.digitize(y, [-1, 0, 1]),
        "zi_poisson": lambda: rng.poisson(np.exp(1 + y / 4)) * (rng.random(rows) < 0.7),
    }
    table.insert(0, "y", responses[family]())
    if family == "cox":
        table["time"] = np.exp(-y)
    return table


def timed(work, clock=time.process_time):
    """The seconds that one call takes, and its answer."""
    start = clock()
    answer = work()
    return clock() - start, answer


def typical(work, clock=time.process_time):
    """After a first call, which may compile: the median of three, or one if it is long."""
    work()
    seconds, answer = timed(work, clock)
    if seconds < 2:
        seconds = statistics.median([seconds, timed(work, clock)[0], timed(work, clock)[0]])
    return seconds, answer


def duration(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def heading(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
