"""Mixed models: their speed against lme4 with MuMIn, the reach of a proof, and large fits."""

import sys
from functools import partial

import numpy as np

import shortlist as sl
from benchmarks.measuring import duration, heading, row, simulate, timed, typical
from benchmarks.peers import run_peer
from benchmarks.reach import CASES, attempt
from benchmarks.tall import extra_bytes


def grouped(rows, predictors, rho=0.5, signal="sparse", family="gaussian"):
    """Unequal groups g of about 20 rows, in which t's slope varies, crossed with groups h of 50."""
    table, rng = simulate(rows, predictors, rho, signal), np.random.default_rng(0)
    many, few = rows // 20, rows // 50
    g, h = rng.choice(many, rows, p=rng.dirichlet([3] * many)), rng.choice(few, rows)
    t, (level, slope) = rng.standard_normal(rows), rng.standard_normal((2, many))
    y = table.y + 0.7 * level[g] + 0.4 * (slope[g] * t + rng.standard_normal(few)[h])
    return table.assign(y=1 * (y > 0) if family == "binomial" else y, g=g, h=h, t=t)


def formula_of(table, bars):
    return f"y ~ {' + '.join(table.filter(like='x'))} + {bars}"


def averaged(table, bars):
    models = sl.search(formula_of(table, bars), table, criterion="aic", jobs=1)
    models.average().tidy()
    return models.table().aic[:1]


def intercepts(table):
    return averaged(table, "(1 | g)")


def slopes(table):
    return averaged(table, "(t | g)")


def crossed(table):
    return averaged(table, "(1 | g) + (1 | h)")


def one_fit(table):
    return sl.fit(formula_of(table, "(1 | g) + (1 | h)"), table).glance().loglik


RACES = [
    ("all subsets and average, (1 \\| g)", intercepts, 1000, 10, "gaussian"),
    ("the same, (t \\| g)", slopes, 1000, 9, "gaussian"),
    ("the same, crossed", crossed, 1000, 9, "gaussian"),
    ("the same, logistic, (1 \\| g)", intercepts, 1000, 7, "binomial"),
    ("one fit, 2,500 × 1,000 crossed groups", one_fit, 50_000, 3, "gaussian"),
]


def race(title, task, rows, predictors, family):
    """Prints its row, and says whether the answers agreed."""
    table = grouped(rows, predictors, family=family)
    seconds, answer = typical(partial(task, table))
    start = title, f"{rows:,} × {predictors}", duration(seconds)
    if not (peer := run_peer("lme4", task, table)):
        row(*start, "not installed", "")
        return True
    bound = "≥ " * (peer.answer is None)
    row(*start, bound + duration(peer.seconds), f"{bound}{peer.seconds / seconds:,.1f}×")
    return peer.answer is None or np.allclose(answer, peer.answer, rtol=1e-6)


def reach():
    attempt(table := grouped(1000, 16), formula_of(table, "(1 | g)"))  # compiles
    heading("ten best, (1 \\| g)", *(f"ρ = {rho:g}, {signal}" for rho, signal in CASES))
    tables = (grouped(1000, 60, *case) for case in CASES)
    row("1,000 × 60", *(attempt(table, formula_of(table, "(1 | g)")) for table in tables))


def large_fits():
    heading("one fit with its intervals", "rows", "groups", "time", "bytes for each row")
    for family, bars in (("gaussian", "(1 | g)"), ("gaussian", "(t | g)"), ("binomial", "(1 | g)")):
        for rows in (250_000, 1_000_000):
            table = grouped(rows, 3, family=family)

            def work(table=table, formula=formula_of(table, f"t + {bars}")):  # noqa: B008
                return sl.fit(formula, table).tidy()

            work(grouped(2000, 3, family=family))  # compiles
            title, seconds = family + ", " + bars.replace("|", "\\|"), timed(work)[0]
            size = round(extra_bytes(work) / rows)
            row(title, f"{rows:,}", f"{rows // 20:,}", duration(seconds), size)


def main():
    heading("work", "rows × predictors", "ours", "lme4 and MuMIn", "ratio")
    agreed = [race(*each) for each in RACES]
    for part in (reach, large_fits):
        print()
        part()
    return not all(agreed)


if __name__ == "__main__":
    sys.exit(main())
