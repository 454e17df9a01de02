"""How far a submodel lies from the global fit, by errors that allow for the design.

A submodel's distance is the Wald statistic for what it leaves out, which is a sum of squares. A
robust covariance is too noisy to invert whole, so the model's own is scaled term by term.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.uncertainty import Uncertainty
from shortlist.design.design import Design
from shortlist.inference.translation import fixed_offsets, parameter_mapping, recipes
from shortlist.kernels.subsets import Moments


@dataclass(frozen=True, eq=False)
class WaldDistances:
    """Coefficients `b` of the terms lie at the squared distance |y − x b|²."""

    uncertainty: Uncertainty
    x: Floats  # by the parameters of terms
    y: Floats
    made_of: Floats

    @classmethod
    def of(cls, uncertainty: Uncertainty) -> "WaldDistances":
        fit = uncertainty.fit
        used, made_of = fit.parameters.effects & ~fit.redundant, recipes(fit)
        gradients, scales = _scaled_gradients(uncertainty)
        x = _whitened(gradients[used], scales[used, None] * gradients[used] @ fit.root)
        return cls(uncertainty, (x @ made_of)[:, fit.parameters.effects], x @ fit.solution, made_of)

    def to(self, submodel: Design) -> float:
        whole, effects = self.uncertainty.fit.design, self.uncertainty.fit.parameters.effects
        x = self.x @ parameter_mapping(submodel, whole)[effects]
        y = self.y - self.x @ fixed_offsets(submodel, whole)[effects]
        x = x / (np.linalg.norm(x, axis=0) + np.finfo(float).tiny)
        left = y - x @ np.linalg.lstsq(x, y, rcond=1e-9)[0] if x.size else y
        return float(left @ left)

    def completed(self, moments: Moments) -> Moments:
        """With the intercept and its like, at their best for the averaged terms."""
        fit = self.uncertainty.fit
        effects = fit.parameters.effects

        def padded(values: Floats) -> Floats:
            return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(int((~effects).sum()), 0)])

        mean = padded(moments.mean)
        variance = padded(moments.variance)
        used = effects & ~fit.redundant
        moved = self.made_of @ mean - fit.solution
        lengths = np.linalg.norm(fit.root[used], axis=1)
        shift = np.linalg.lstsq(fit.root[used] / lengths[:, None], moved[used] / lengths)[0]
        mean[~effects] = (fit.root @ shift - moved)[~effects]
        variance[~effects] = np.diagonal(self.uncertainty.covariance)[~effects]
        errors = None if moments.mean_error is None else padded(moments.mean_error)
        return moments._replace(
            mean=mean,
            variance=variance,
            infinite=padded(moments.infinite),
            mean_error=errors,
            weights=None,
            coefficients=None,
        )


def _whitened(gradients: Floats, root: Floats) -> Floats:
    """Combinations that are independent with variance 1, if `root` is that of their covariance."""
    return solve_triangular(np.linalg.qr(root.T)[1].T, gradients, lower=True)


def given_others(fit: Fit, own: Flags, dropped: Flags) -> Floats:
    """The gradients of some estimates as they would be, to first order, without the dropped."""
    gradients = np.eye(len(own))[own]
    if dropped.any():
        lengths = np.linalg.norm(fit.root[dropped], axis=1)
        slopes = np.linalg.lstsq(fit.root[dropped].T / lengths, fit.root[own].T)[0]
        gradients[:, dropped] = -slopes.T / lengths
    return gradients


def _scaled_gradients(uncertainty: Uncertainty) -> tuple[Floats, Floats]:
    """Each term's estimates without the terms that need it, and the factor on their errors.

    Those estimates, and so their factor, do not depend on any reference level or zero point.
    """
    fit, parents = uncertainty.fit, uncertainty.fit.design.formula.parents
    owner = np.where(fit.redundant, -1, fit.parameters.owner)
    gradients, scales = np.eye(len(owner)), np.ones(len(owner))
    for term in np.unique(owner[owner >= 0]).tolist():
        own = owner == term
        above = np.array([*(term in needed for needed in parents), False])[owner]
        gradients[own] = given_others(fit, own, above)
        scales[own] = np.sqrt(_scale(uncertainty, gradients[own]))
    return gradients, scales


def _scale(uncertainty: Uncertainty, gradients: Floats) -> float:
    """Rao and Scott's design effect, times what turns the term's F into a χ² of the same tail."""
    fit, count = uncertainty.fit, len(gradients)
    standard = _whitened(gradients, gradients @ fit.root)
    effect = max(np.trace(uncertainty.covariance_of(standard)) / count, 1e-300)
    df = max(uncertainty.joint_df(standard), 1.0)
    if np.isinf(df):
        return effect
    share = max(((standard @ fit.solution) ** 2).sum() / effect / df, 1e-12)
    return float(effect * df / (df + count / 2 - 1) * share / np.log1p(share))  # by Bartlett's rule
