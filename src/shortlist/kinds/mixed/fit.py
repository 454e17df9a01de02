"""What every mixed model's fit has, however its likelihood is worked out."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design
from shortlist.kinds.mixed.groups import check_varies_within, groupings_of, training_groups
from shortlist.kinds.mixed.numerics.descent import Function, Minimum
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.predictor import Curve, MixedPredictor
from shortlist.kinds.mixed.random_part import Grouping, RandomPart, block_columns, orthonormalising
from shortlist.kinds.mixed.working import Working
from shortlist.runtime.lazy import lazy

SEED = 20_240_301  # unlike those that people simulate with, whose draws would line up
ROUNDING = 1e-7


class Surface(NamedTuple):
    """Minus a log-likelihood, whose point starts with Λ's cells in multiples of `unit`."""

    function: Function
    point: Floats  # its minimum
    unit: float


def random_part_of(design: Design, unit: float = 1.0) -> tuple[RandomPart, Structure]:
    """`unit` is a usual size for an effect on the main predictor."""
    terms, blocks = groupings_of(design.formula), design.formula.random
    labels = [training_groups(design, term) for term in terms]
    for term, own in zip(terms, labels, strict=True):
        check_varies_within(design, term, own)
    encodings, columns = zip(*(block_columns(design, block) for block in blocks), strict=True)
    transform, widths = orthonormalising(list(columns), unit), [z.shape[1] for z in columns]
    keys = [term.key for term in terms]
    structure = Structure(
        transform @ np.vstack([z.T for z in columns]),
        np.repeat([keys.index(block.group.key) for block in blocks], widths),
        np.repeat(np.arange(len(blocks)), widths),
        np.array([own.codes for own in labels]),
        np.array([len(own.levels) for own in labels]),
    )
    pairs = zip(terms, labels, strict=True)
    groupings = tuple(Grouping(term.label, term.variables, own.levels) for term, own in pairs)
    return RandomPart(
        groupings, encodings, transform, structure.grouping, structure.first
    ), structure


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedFit(Fit):
    plain: Fit  # the same model without its random effects
    given: Fit  # that kind's fit at these estimates, whose offset holds the groups' effects
    random: RandomPart
    structure: Structure
    found: Minimum  # its point starts with θ
    sd: float  # σ, of which θ is in multiples; 1 where the family has none
    modes: Floats  # u, in standard deviations
    curve: Curve

    @property
    @abstractmethod
    def working(self) -> Working:
        """The linear mixed model that this one is, near its estimates."""

    @property
    @abstractmethod
    def restricted(self) -> Minimum:
        """As `found`, but allowing for the coefficients that were estimated, as REML does."""

    @abstractmethod
    def surface(self, turn: Floats, restricted: bool) -> Surface:
        """For the entries `turn` @ z."""

    @abstractmethod
    def loglik_with(self, kept: Flags) -> float:
        """The maximum, with only these entries."""

    @property
    def parameters(self) -> Parameters:
        return self.plain.parameters

    @property
    def theta(self) -> Floats:
        return self.found.point[: len(self.structure.free)]

    @property
    def triangle(self) -> Floats:
        return self.sd * self.structure.triangle(self.theta)

    @lazy
    def predictor(self) -> MixedPredictor:
        base = self.given.predictor
        known = self.random, self.triangle, self.modes, self.curve
        return MixedPredictor(base.encoding, self.solution, base, *known)

    @property
    def extra_parameters(self) -> int:
        return self.plain.extra_parameters + len(self.structure.free)

    @property
    def df_residual(self) -> int:
        return self.design.observations - self.k

    @property
    def dispersion(self) -> float:
        return self.sd**2

    @lazy
    def df_left(self) -> float:
        """The rows, less what the coefficients and the groups' effects take up."""
        return float(self.design.observations - self.working.leverages.sum())

    @lazy
    def absorbed(self) -> dict[int, Floats]:
        """The entries that the terms give each group freely, as with one site for each treatment.

        For each, parameters × groups: how far the coefficients take up each group's own effect.
        """
        structure, working, found = self.structure, self.working, {}
        for entry in np.flatnonzero(structure.levels[structure.grouping] <= working.root.shape[1]):
            codes = structure.codes[structure.grouping[entry]]
            own = np.eye(codes.max() + 1)[codes] * structure.z[entry, :, None]
            basis = working.x @ working.root
            moves = np.linalg.lstsq(basis, own, rcond=None)[0]
            if np.linalg.norm(own - basis @ moves) < ROUNDING * np.linalg.norm(own):
                found[int(entry)] = working.lift @ working.root @ moves
        return found

    def compares_absorbed(self, gradients: Floats) -> Flags:
        """Whether each one's error holds a variance of which the data say nothing."""
        found = np.zeros(len(gradients), bool)
        for moves in self.absorbed.values():
            sizes = np.abs(gradients) @ np.linalg.norm(self.root, axis=1)
            unit = np.linalg.norm(np.linalg.lstsq(self.root, moves, rcond=None)[0])
            found |= np.linalg.norm(gradients @ moves, axis=1) > ROUNDING * sizes * unit
        return found

    @lazy
    def drawn(self) -> Fit:
        """The base kind's fit, given one draw of the effects from what the data leave possible.

        The modes follow the rows too closely. Given a draw, the rows are independent and have
        their family's distribution, so that the usual checks of residuals hold.
        """
        noise = self.working.draw(np.random.default_rng(SEED))
        return fit_design(
            with_effects(self.given, self.structure.effects(self.triangle, noise)).design
        )


def with_effects(fit: Fit, effects: Floats) -> Fit:
    return replace(fit, design=replace(fit.design, offset=fit.design.offset + effects))
