"""Fits any list of models: by plain Newton steps where those succeed, and otherwise carefully."""

import copy

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.fitter import Accuracy, Fits, Fitter, Floor
from shortlist.kernels.glm.careful import CarefulFitter
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.glm.defects import NONE, Defect, Defects
from shortlist.kernels.glm.floor import Parabolas
from shortlist.kernels.glm.newton import PRECISE, SHORT_STEP
from shortlist.kernels.glm.peaks import fit_highest
from shortlist.kernels.glm.prepared import Prepared
from shortlist.kernels.glm.score_tests import misfit_changes
from shortlist.kernels.glm.solver import Batch, new_batch, put
from shortlist.kernels.glm.sparse import WIDE
from shortlist.kernels.listing import rows_of
from shortlist.kernels.rows import PRIOR_WEIGHT
from shortlist.kernels.subsets import BASE, CONVERGED, NOT_CONVERGED, SEPARATED
from shortlist.runtime.lazy import lazy
from shortlist.runtime.progress import checkpoint

FIRST_BATCH = 32  # batches start small, so that defects are learned before many models meet them
NO_FREQUENCIES = np.zeros((0, 0))
VERY_WIDE = 500  # columns: such a fit may only be made where a time limit can stop it
SHAPE_WORK = 4  # a fit with a θ costs this many without


class GlmFitter(Fitter):
    """A family that estimates its dispersion gives each model's variances its own, by Pearson."""

    def __init__(self, problem: GlmData, owner: Ints, observations: int | None = None) -> None:
        """`observations` are more than the rows where each stands for several individuals."""
        self.data = Prepared(problem, BASE in owner[:1])
        super().__init__(owner, self.data.rows)
        self.observations = observations or self.rows
        self.base = int(np.count_nonzero((owner == BASE) & self.usable))
        self.least_loss = float(self.data.losses.loss(np.zeros(1))[0])
        self._run: _Run | None = None
        self._wide = np.flatnonzero(np.bincount(owner[self.usable & (owner != BASE)]) >= WIDE)
        self._foreseen: dict[tuple[int, ...], list[Defect]] = {}  # shared by all forks

    @lazy
    def usable(self) -> Flags:
        return ~self.data.all_zero

    def fork(self) -> "GlmFitter":
        _ = self._least_limit  # worked out once, for all forks
        other = copy.copy(self)
        other._run = None
        return other

    def work(self, parameters: int) -> float:
        return super().work(parameters) * (SHAPE_WORK if self.data.profiled else 1)

    def size(self, inside: Flags) -> int:
        return self.data.rank(self.held(inside[None])[0]) - self.base

    def directions(self) -> Floats:
        return self.data.x[self.owner != BASE]

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        losses, batch = self.data.losses, new_batch(self.held(inside))
        if starts is not None:
            batch.coefficients[: len(starts)] = starts
        rank = batch.held.sum(axis=1)
        unfilled = batch.misfit, batch.misfit, batch.status, batch.coefficients, batch.variances
        fits = Fits(rank, *unfilled, np.zeros(batch.held.shape), rank <= self.rows)
        if len(self._wide):
            self._foresee(inside)
        self._own_run().fit(batch, fits, accuracy)
        if self.data.family.estimates_dispersion:
            spread = batch.misfit if accuracy == Accuracy.RANKING else batch.pearson
            # A saturated model has no residuals to give it a dispersion, and counts as having none.
            spare = np.maximum(self.observations - rank, 1)
            fits.variances[:] *= (np.nan_to_num(spread) / spare)[:, None]
        loss, deviance = losses.loss(batch.misfit), losses.deviance(batch.misfit, batch.theta)
        return Fits(rank - self.base, loss, deviance, *fits[3:])

    def floor(self, inside: Flags, fit: Fits, limits: Floats, free: Flags | None) -> Floor | None:
        data, held, droppable = self.data, self.held(inside[None])[0], None
        if not data.has_floor:
            return None
        if free is not None:
            droppable = np.where(np.append(free, False)[self.owner], self.owner, -1)[held]
        allowance = data.losses.misfit_rise(fit.deviance[0], limits - fit.loss[0])
        parabolas = Parabolas(data, self._own_run().table, held, fit.coefficients[0])
        return parabolas.floor(allowance, droppable)

    def changes(self, inside: Flags, fit: Fits) -> Floats:
        held, table, loss = self.held(inside[None])[0], self._own_run().table, self.data.losses.loss
        changes = misfit_changes(self.data, table, self.owner, inside, held, fit.coefficients[0])
        return loss(np.maximum(fit.deviance + changes, fit.deviance / 2)) - loss(fit.deviance)

    def _own_run(self) -> "_Run":
        self._run = self._run or _Run(self.data, self._least_limit)
        return self._run

    @lazy
    def _least_limit(self) -> float:
        """Where θ is estimated: the global model's misfit as θ grows without bound."""
        problem = self.data.problem
        if not self.data.profiled or self.data.width >= min(self.rows, VERY_WIDE):
            return 0.0
        limit = GlmFitter(problem._replace(family=problem.family.limit), self.owner)
        whole = np.ones((1, self.owner.max(initial=BASE) + 1), bool)
        fit = limit.fit(whole, None, Accuracy.RANKING)
        return 0.0 if fit.status[0] == NOT_CONVERGED else float(fit.deviance[0])

    def _foresee(self, inside: Flags) -> None:
        """Learn the defects of these models' wide terms, which would cost each task dearly."""
        for pattern in np.unique(inside[:, self._wide], axis=0):
            if not (terms := tuple(self._wide[pattern].tolist())):
                continue
            if terms not in self._foreseen:
                held = np.isin(self.owner, [BASE, *terms]) & self.usable
                run, fits = _Run(self.data), Fits.blank(1, len(held))
                fits.size[0] = held.sum()
                if held.sum() <= self.rows:
                    run.fit(new_batch(held[None]), fits, Accuracy.RANKING)
                self._foreseen[terms] = run.defects.known
            for defect in self._foreseen[terms]:
                self._own_run().defects.remember(defect)


class _Run:
    """One thread's scratch space, and what its earlier fits have taught it."""

    def __init__(self, data: Prepared, least_limit: float = 0.0) -> None:
        self.data, self.table, self.defects = data, data.losses.table(), Defects(data)
        self.careful = CarefulFitter(data, self.table, self.defects)
        self.solver = data.solver(self.table, 0, data.ceiling)
        self.width = 0  # that the solver has room for
        self.step, self.least_limit = FIRST_BATCH, least_limit

    def fit(self, batch: Batch, fits: Fits, accuracy: Accuracy) -> None:
        """Fill the batch, and in `fits` the ranks, the infinite signs and which are regular."""
        widest = min(int(fits.size.max(initial=0)), self.data.rows)
        if widest > self.width:
            self.solver = self.data.solver(self.table, widest, self.data.ceiling)
            self.width = widest
        tolerance = PRECISE if accuracy == Accuracy.AVERAGING else SHORT_STEP
        errors, first = accuracy != Accuracy.RANKING, 0
        if len(fits.size) <= self.step:  # spares a small search the slicing
            self._fit_part(batch, fits, tolerance, errors)
            return
        while first < len(fits.size):
            part = slice(first, first + self.step)
            self._fit_part(rows_of(batch, part), rows_of(fits, part), tolerance, errors)
            first = part.stop
            self.step = 2 * self.step if fits.regular[part].all() else FIRST_BATCH

    def _fit_part(self, batch: Batch, fits: Fits, tolerance: float, errors: bool) -> None:
        if not self.defects.known and fits.regular.all():
            fit_highest(
                self.solver, batch, NO_FREQUENCIES, tolerance, errors, False, self.least_limit
            )
        else:
            places = self.defects.in_models(batch.held)
            for place in np.unique(places).tolist():
                chosen = np.flatnonzero((places == place) & fits.regular)
                alike = rows_of(batch, chosen)
                self._fit_alike(alike, place, tolerance, errors)
                put(batch, chosen, alike)
                if place != NONE:
                    fits.size[chosen] -= self.defects.known[place].lost_rank
                    fits.infinite[chosen] = self.defects.known[place].infinite
        fits.regular[batch.status == NOT_CONVERGED] = False
        for k in (~fits.regular).nonzero()[0].tolist():
            checkpoint()
            fit = self.careful.fit(batch.held[k])
            batch.coefficients[k], batch.variances[k], fits.infinite[k], fits.size[k] = fit[:4]
            batch.misfit[k], batch.pearson[k], batch.theta[k], batch.status[k] = fit[4:]

    def _fit_alike(self, batch: Batch, place: int, tolerance: float, errors: bool) -> None:
        """Fit models that share one known defect, or have none."""
        if place == NONE:
            fit_highest(
                self.solver, batch, NO_FREQUENCIES, tolerance, errors, False, self.least_limit
            )
            return
        defect, weights = self.defects.known[place], self.data.problem.weights
        batch.held[:, defect.spare] = False
        batch.coefficients[:] = defect.bring_back(batch.coefficients)
        self.table[PRIOR_WEIGHT] = weights * ~defect.separation.rows
        fit_highest(self.solver, batch, NO_FREQUENCIES, tolerance, errors, False, self.least_limit)
        self.table[PRIOR_WEIGHT] = weights
        if defect.infinite.any():
            done = batch.status == CONVERGED
            batch.coefficients[done] = defect.send_far(self.data, batch.coefficients[done])
            batch.variances[:, defect.infinite != 0] = 0.0
            batch.status[done] = SEPARATED
