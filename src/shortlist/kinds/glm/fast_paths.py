"""The compiled searches, and quick ways to refit one model on resamples."""

from collections.abc import Sequence

from shortlist.arrays import Floats, Ints
from shortlist.core.kind import Searcher
from shortlist.design.design import Design
from shortlist.kernels.glm.data import GlmData
from shortlist.kernels.subsets import CONVERGED, Space
from shortlist.kinds.glm import linear_updates
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.fitting import fit_glm
from shortlist.kinds.glm.reading import family_of
from shortlist.splits.scheme import Split


def searcher(design: Design, space: Space, c_hat: float) -> Searcher:
    family = family_of(design)
    if family.least_squares:
        from shortlist.kernels.gaussian.engine import MOST_ENUMERATED, GaussianEngine

        y = design.y - design.offset if design.formula.offsets else design.y
        return Searcher(GaussianEngine(design.x, y, design.unequal_weights, space), MOST_ENUMERATED)
    from shortlist.kernels.glm.fitter import GlmFitter

    fitter = GlmFitter(glm_data(design), space.owner, design.observations)
    return Searcher.over(fitter, space, c_hat)


def glm_data(design: Design) -> GlmData:
    trials = design.response.trials
    return GlmData(design.x, design.y, design.weights, design.offset, family_of(design), trials)


def refit_draws(design: Design, counts: Floats) -> Sequence[Floats | None]:
    if (fit := _plain_fit(design)) is None:
        return [None] * len(counts)
    if fit.family.least_squares:
        coefficients, clean = linear_updates.refit_draws(fit, counts)
    else:
        from shortlist.kernels.glm import refit

        coefficients, status = refit.refit_draws(glm_data(design), fit.solution, counts)
        clean = status == CONVERGED
    return [row if usable else None for row, usable in zip(coefficients, clean, strict=True)]


def predict_held_out(
    design: Design, splits: Sequence[Split], probes: Sequence[Ints]
) -> Sequence[Floats | None]:
    fit = _plain_fit(design) if family_of(design).least_squares else None
    return linear_updates.predict_held_out(fit, splits, probes) if fit else [None] * len(splits)


def _plain_fit(design: Design) -> GlmFit | None:
    """The fit to update, if every resample has the same matrix as it."""
    if design.learns or not design.x.size:
        return None
    fit = fit_glm(design)
    return fit if fit.converged and not (fit.separation or fit.redundant.any()) else None
