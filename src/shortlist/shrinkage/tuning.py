"""Choosing the penalty, and the fit that results."""

from typing import Any

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.kind import kind_of, objective_of
from shortlist.criteria import CRITERIA
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.resampling.folds import sample_of
from shortlist.resampling.individuals import as_resampled
from shortlist.runtime.blas import single_threaded_blas
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import progress
from shortlist.runtime.workers import Workers
from shortlist.shrinkage.checks import check_design
from shortlist.shrinkage.grid import penalty_grid
from shortlist.shrinkage.options import Penalising
from shortlist.shrinkage.path import Path
from shortlist.shrinkage.problem import Standardised
from shortlist.shrinkage.shrunk import Shrunk
from shortlist.shrinkage.terms import Terms
from shortlist.shrinkage.theta import with_theta
from shortlist.shrinkage.validation import Validation, ridge_leave_one_out, validate
from shortlist.splits.leave_one_out import LeaveOneOut
from shortlist.splits.scheme import Split


class Tuning:
    """One run of the procedure. What the fit did not need is computed when it is asked for."""

    def __init__(
        self, options: Penalising, design: Design, rng: np.random.Generator, workers: Workers
    ) -> None:
        self.options, self.given, self.rng, self.workers = options, design, rng, workers
        terms = Terms.of(design, options.keep)
        check_design(design, terms, options.criterion, options.penalty)
        with single_threaded_blas():
            by_cv = options.criterion == "cv"  # the path is validated at a given penalty too
            self.design = with_theta(
                as_resampled(design, options.folds) if by_cv else design, terms
            )
            self.stacked = self.design.stacked()
            self.rows = Standardised.of(self.stacked, terms)
            plain = self.stacked is self.design
            if plain and self.rows.reducible and by_cv and options.penalty is None:
                self.rows = self.rows.in_folds([split.test for split in self.splits])
            self.penalties = penalty_grid(self.rows, options.alpha, options.n_penalties)
            self.fit = self._chosen() if options.penalty is None else self._given(options.penalty)
            if np.isnan(self.fit.path.coefficients(self.fit.gamma)).any():
                raise ShortlistError(
                    "The terms that are left have no fit without a penalty: they separate the "
                    "outcomes, or there are too few rows. Use a larger penalty, without relax."
                )
        self.workers = Workers(workers.count)  # an executor may be shut down by the next use

    @lazy
    def path(self) -> Path:
        return self._along(self.penalties)

    @lazy
    def splits(self) -> list[Split]:
        return self.options.folds.splits(sample_of(self.design), self.rng)

    @lazy
    def validation(self) -> Validation:
        options, design, path = self.options, self.design, self.path
        if self._has_closed_form and sample_of(design).units().max() + 1 == design.n:
            with single_threaded_blas():
                if closed := ridge_leave_one_out(path):
                    return closed
        with progress("Cross-validating the penalty", len(self.splits)) as advance:
            return validate(path, design, self.splits, options.gammas, self.workers, advance)

    def scores(self, path: Path, gamma: float, criterion: str) -> Floats:
        """An information criterion, with effective degrees of freedom for parameters."""
        scale, objective = kind_of(self.design).loss_scale(self.design), objective_of(self.design)
        logliks = np.array([objective.loglik(deviance) for deviance in path.deviance(gamma)])
        k: Any = path.df(gamma) + scale.base + scale.extra
        return CRITERIA[criterion].score(logliks, k, scale.n)

    @property
    def _has_closed_form(self) -> bool:
        options, design = self.options, self.design
        linear = options.alpha == 0 and self.rows.objective.least_squares and not design.learns
        return linear and self.stacked is design and isinstance(options.folds, LeaveOneOut)

    def _along(self, penalties: Floats) -> Path:
        with single_threaded_blas(), progress("Fitting the path", 1) as advance:
            return Path.along(
                self.stacked, self.rows, self.options.alpha, penalties, advance=advance
            )

    def _given(self, penalty: float) -> Shrunk:
        if penalty == 0:  # every term is in, and all of the fit is the plain one
            every = np.ones((1, self.rows.z.shape[1]))
            path = Path(self.stacked, self.rows, 1.0, np.zeros(1), every, np.ones(1, bool))
            return Shrunk(path, self.design, 0.0)
        # Each fit starts from the one before, which is faster and safer than one leap.
        fit = self._along(np.append(self.penalties[self.penalties > penalty], penalty)).at(-1)
        return Shrunk(fit, self.design, self.options.gammas[0])

    def _chosen(self) -> Shrunk:
        options, gammas = self.options, self.options.gammas
        if options.criterion == "cv":
            errors = np.array([curve.error for curve in self.validation.curves])
        else:
            errors = self.scores(self.path, gammas[0], options.criterion)[None]
        for row, gamma in zip(errors, gammas, strict=True):
            if gamma < 1:
                row[np.isnan(self.path.coefficients(gamma)).any(axis=1)] = np.nan
        if not (errors < np.inf).any():
            raise ShortlistError(
                f"No penalty could be judged by {CRITERIA[options.criterion].title}: there are too "
                "few rows for the terms that must stay. Keep fewer terms, or give a penalty."
            )
        # Of equals, the larger penalty; and at one penalty, the less relaxed fit.
        place, blend = divmod(int(np.nanargmin(errors.T)), len(gammas))
        if options.rule == "1se":
            margin = np.nan_to_num(self.validation.curves[blend].std_error[place])
            place, blend = divmod(
                int(np.argmax(errors[blend, place] + margin >= errors.T)), len(gammas)
            )
        return Shrunk(self.path.at(place), self.design, gammas[blend], place)
