"""Ridge, lasso and elastic net."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from shortlist.data.source import as_source
from shortlist.design.building import DesignOptions, build_design
from shortlist.errors import ShortlistError, choice, whole_number
from shortlist.limits import PENALTIES
from shortlist.resampling.folds import scheme_for
from shortlist.resampling.tuning import RULES
from shortlist.results.shrinkage import Shrinkage
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.tuning import Tuning
from shortlist.splits.kfold import KFold


def shrink(
    formula: str,
    data: Any,
    family: str | None = None,
    alpha: float = 1,
    penalty: float | None = None,
    folds: Any = None,
    jobs: int | None = None,
    weights: str | None = None,
    event: object = None,
    cluster: str | None = None,
    *,
    link: str | None = None,
    keep: str | Iterable[str] = (),
    criterion: str = "cv",
    rule: str = "min",
    relax: bool = False,
    gamma: float | None = None,
    n_penalties: int = 100,
    seed: int = 0,
    executor: Any = None,
) -> Shrinkage:
    """Fit the lasso, ridge or the elastic net.

    It minimises deviance / 2n + penalty · [(1 − alpha)/2 · ‖β‖² + alpha · ‖β‖₁] on standardised
    columns. A factor or spline enters or leaves whole.

    Args:
        formula: In R's dialect, such as "y ~ .".
        data: A pandas, polars or Arrow table, or the path of a file.
        family: gaussian, binomial, poisson, negbin, gamma, quasibinomial or quasipoisson.
        alpha: 1 for the lasso, 0 for ridge, and between them the elastic net.
        penalty: Its size. By default the criterion chooses it.
        folds: A count, "loo", a column's name, a label for each row, or a scheme. The default is
            10, or fewer where there are fewer groups or events.
        jobs: The number of threads; all cores by default.
        weights: The column of prior weights: precisions, or a proportion's trials.
        event: The label of a binary response that counts as the event.
        cluster: The column of sites or subjects. Each stays within one fold.
        link: Another link: probit or cloglog for proportions, log for gamma.
        keep: Terms that are not penalised.
        criterion: What chooses the penalty: cv, aicc or bic.
        rule: For cv: "min" takes the least error, and "1se" the largest penalty within one
            standard error of it.
        relax: Blend the fit with an unpenalised one of the terms that it keeps.
        gamma: The penalised fit's share in that blend. By default cross-validation chooses it
            with the penalty; where it does not choose the penalty, 0.
        n_penalties: The length of the path.
        seed: The same seed draws the same folds.
        executor: A concurrent.futures.Executor or a Dask client, to run the folds on.
    """
    alpha = _share("alpha", alpha, "0 is ridge, and 1 the lasso")
    penalty = None if penalty is None else _penalty(penalty)
    criterion, rule = (
        choice("criterion", criterion, ("cv", "aicc", "bic")),
        choice("rule", rule, RULES),
    )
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
    rng, workers = np.random.default_rng(whole_number("seed", seed)), Workers.of(jobs, executor)

    source = as_source(data)
    design = build_design(formula, source, DesignOptions(family, link, weights, event, cluster))
    kept = tuple(design.formula.places(keep, "keep"))
    needs_folds = folds is not None or (penalty is None and criterion == "cv")
    scheme = scheme_for(folds, design, source) if needs_folds else KFold()
    options = Shrink(alpha, kept, penalty, criterion, rule, scheme, bool(relax), gamma, n_penalties)
    tuning = Tuning(options, design, rng, workers)
    if not tuning.rows.penalised.any():
        raise ShortlistError(
            f'"{design.formula.brief}" has no term to penalise: each is constant in the rows in '
            "use. Check the columns, and which rows are complete."
        )
    return Shrinkage(tuning, source)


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
