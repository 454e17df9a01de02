"""Ridge, lasso and elastic net."""

from numbers import Real
from typing import Any

import numpy as np

from shortlist.api.designs import build_design
from shortlist.data.source import as_training
from shortlist.errors import ShortlistError, choice, whole_number
from shortlist.limits import PENALTIES
from shortlist.options import ModelOptions, RunOptions, ShrinkOptions
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.tuning import RULES
from shortlist.results.shrinkage import Shrinkage
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.tuning import Tuning
from shortlist.signatures import public
from shortlist.splits.kfold import KFold


@public("family", "alpha", "penalty", "folds", "jobs", "weights", "event", "cluster")
def shrink(
    formula: str,
    data: Any,
    *,
    model: ModelOptions,
    shrinking: ShrinkOptions,
    folds: Any = None,
    running: RunOptions,
) -> Shrinkage:
    """Fit the lasso, ridge or the elastic net.

    It minimises deviance / 2n + penalty · [(1 − alpha)/2 · ‖β‖² + alpha · ‖β‖₁] on standardised
    columns. A factor or spline enters or leaves whole.

    Args:
        formula: In R's dialect, such as "y ~ .".
        data: A pandas, polars or Arrow table, or the path of a file.
        folds: A count, "loo", a column's name, a label for each row, or a scheme. The default is
            10, or fewer where there are fewer groups or events.
    """
    alpha = _share("alpha", shrinking.alpha, "0 is ridge, and 1 the lasso")
    penalty = None if shrinking.penalty is None else _penalty(shrinking.penalty)
    criterion = choice("criterion", shrinking.criterion, ("cv", "aicc", "bic"))
    rule, n_penalties = choice("rule", shrinking.rule, RULES), shrinking.n_penalties
    gamma, relax = shrinking.gamma, shrinking.relax
    if gamma is not None:
        gamma, relax = _share("gamma", gamma, "0 is a plain refit, and 1 the penalised fit"), True
    if relax and alpha == 0:
        raise ShortlistError("Ridge keeps every term, so there is nothing to relax. Raise alpha.")
    if criterion != "cv" and (rule != "min" or folds is not None):
        raise ShortlistError(
            f'rule and folds are for criterion="cv", and {criterion} uses neither.'
        )
    if whole_number("n_penalties", n_penalties, 2) > PENALTIES:
        raise ShortlistError(f"n_penalties is {n_penalties:,}, and the limit is {PENALTIES:,}.")
    rng = np.random.default_rng(running.seed)
    workers = Workers.of(running.jobs, running.executor)

    source = as_training(data)
    design = build_design(formula, source, model, running)
    kept = tuple(design.formula.places(shrinking.keep, "keep"))
    needs_folds = folds is not None or (penalty is None and criterion == "cv")
    scheme = scheme_for(folds, design, source) if needs_folds else KFold()
    options = Shrink(alpha, kept, penalty, criterion, rule, scheme, bool(relax), gamma, n_penalties)
    tuning = Tuning(options, design, rng, workers)
    if not tuning.rows.penalised.any():
        raise ShortlistError(
            f'"{design.formula.brief}" has no term to penalise: each is constant in the rows in '
            "use. Check the columns, and which rows are complete."
        )
    return Shrinkage(options, tuning, source)


def _share(option: str, value: object, meaning: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ShortlistError(f"{option} must be a number from 0 to 1, not {value!r}: {meaning}.")
    return float(value)


def _penalty(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
        raise ShortlistError(f"penalty must be one finite number, not {value!r}.")
    if float(value) < 0:
        raise ShortlistError(
            f"The penalty cannot be negative, and it is {value}. Give 0 or more, or leave it out "
            "for cross-validation to choose."
        )
    return float(value)
