"""Models that are each fitted on their own design, in the forms that the engines use.

They serve named hypotheses, kinds of model without a compiled fitter, and formulas whose submodels
are coded differently from the global model. The tests check the compiled fitters against them.
"""

from collections.abc import Sequence

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, loss_scale_of, parameters_of
from shortlist.design.design import Design
from shortlist.inference.translation import Translated, translate
from shortlist.kernels.fitter import Accuracy, Fits, Fitter
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED, SEPARATED, Models, Moments
from shortlist.runtime.progress import checkpoint
from shortlist.subsets.sums import add_up

PYTHON_WORK, SLOWER = 2e7, 10  # a plain fit's fixed cost, and its pace against a compiled one


class PlainFitter(Fitter):
    """Any kind's submodels. Nothing says that its optima are global, so bounds prove nothing."""

    always_accurate, global_optima = True, False

    def __init__(self, design: Design, nested: bool) -> None:
        super().__init__(parameters_of(design).owner, design.n)
        losses = loss_scale_of(design)
        self.design, self.nested, self.base = design, nested, losses.base
        self.least_squares = losses.squares is not None

    @property
    def several_peaks(self) -> bool:
        return bool(self.design.formula.random or self.design.formula.two_part)

    def work(self, parameters: int) -> float:
        return PYTHON_WORK + SLOWER * super().work(parameters)

    def fit(self, inside: Flags, starts: Floats | None, accuracy: Accuracy) -> Fits:
        fits = Fits.blank(len(inside), len(self.owner))
        fits.regular[:] = False  # starts are of no use here
        for row, terms in enumerate(inside):
            checkpoint()
            fit = fit_design(self.design.select(terms)).at_maximum
            part = translate(fit, self.design)
            fits.size[row], fits.status[row] = fit.rank - self.base, _status(fit)
            fits.loss[row], fits.deviance[row] = fit.loss, fit.deviance
            fits.coefficients[row], fits.infinite[row] = part.solution, _infinite(part)
            fits.variances[row] = _variances(part, fit.dispersion)
        return fits


def as_models(fits: Sequence[Fit], inside: Flags, base: int) -> Models:
    return Models(
        inside,
        np.array([fit.rank - base for fit in fits], np.int64),
        np.array([fit.loss for fit in fits]),
        np.array([fit.deviance for fit in fits]),
        np.array([_status(fit) for fit in fits], np.int64),
    )


def moments_of(
    parts: Sequence[Translated], dispersions: Floats, inside: Flags, weights: Floats
) -> Moments:
    estimates = np.nan_to_num([part.estimates for part in parts], posinf=0.0, neginf=0.0)
    variances = np.array([_variances(*each) for each in zip(parts, dispersions, strict=True)])
    sums = add_up(weights[:, None], estimates, variances, np.array([*map(_infinite, parts)]))
    return Moments(float(weights.max()), weights @ inside, sums.mean, sums.variance, sums.infinite)


def _status(fit: Fit) -> int:
    return NOT_CONVERGED if not fit.converged else SEPARATED if fit.separation else CONVERGED


def _infinite(part: Translated) -> Floats:
    return np.where(np.isfinite(part.estimates) | part.redundant, 0.0, np.sign(part.estimates))


def _variances(part: Translated, dispersion: float) -> Floats:
    variances = part.unscaled_variances * np.nan_to_num(dispersion)
    return np.where(np.isfinite(part.estimates), variances, 0.0)
