"""A mixed model's errors, with degrees of freedom that allow for few groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from shortlist.arrays import Floats, Ints
from shortlist.core.predictor import Bands
from shortlist.core.uncertainty import Uncertainty, critical_value
from shortlist.errors import ShortlistError, counted, listing
from shortlist.inference.sandwich import Influence, Sandwich
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.groups import is_nested
from shortlist.kinds.mixed.slopes import Slope, varying_slopes
from shortlist.kinds.mixed.working import Variances
from shortlist.runtime.lazy import lazy
from shortlist.tables.cells import capitalised

CLEAR_P, CLEAR_RATIO = 0.05, 1.25  # of slopes that differ among the groups
MATCHED = 0.95  # the level at which degrees of freedom give the restricted interval exactly
PLENTY = 1e6  # degrees of freedom


class Unequal(NamedTuple):
    """Rows that clearly vary otherwise than the model has it."""

    dispersions: Floats  # by row: its variance, over the model's
    reason: str  # to begin a sentence
    df: float  # behind the dispersions of the rows that matter most
    c_hat: float = 1.0


@dataclass(eq=False)
class MixedErrors(Uncertainty):
    """By default the model's own, widened where rows or slopes clearly vary more than it allows."""

    fit: MixedFit
    unequal_rows: Callable[[MixedFit], Unequal | None]
    make_bands: Callable[["MixedErrors"], Bands]
    robust: bool = False
    adapts: bool = True  # otherwise all is as in R
    crowding: float = 1.0

    @lazy
    def unequal(self) -> Unequal | None:
        return self.unequal_rows(self.fit) if self.adapts else None

    @property
    def c_hat(self) -> float:
        return self.unequal.c_hat if self.unequal else 1.0

    @lazy
    def slopes(self) -> list[Slope]:
        """Every effect that could differ among groups, and is not allowed to."""
        return varying_slopes(self.fit, self._dispersions)

    @lazy
    def _dispersions(self) -> Floats:
        return self.unequal.dispersions if self.unequal else np.ones(self.fit.design.n)

    @lazy
    def _allowed_slopes(self) -> list[Slope]:
        if self._clusters is not None:
            return []
        return [s for s in self.slopes if s.ratio > 1] if self.robust else self._clear_slopes

    @lazy
    def _clear_slopes(self) -> list[Slope]:
        slopes = self.slopes if self.adapts else []
        return [s for s in slopes if s.p_value < CLEAR_P and s.ratio > CLEAR_RATIO]

    @lazy
    def _clusters(self) -> tuple[Ints, str] | None:
        """For robust errors: groups that hold all the others whole."""
        design, structure = self.fit.design, self.fit.structure
        if design.clusters is not None:
            for codes, grouping in zip(structure.codes, self.fit.random.groupings, strict=True):
                if not is_nested(codes, design.clusters.codes):
                    raise ShortlistError(
                        f"The groups of {grouping.label} cut across the clusters of "
                        f"{design.origin.cluster}. Leave out the option cluster, and add "
                        f"(1 | {design.origin.cluster}) to the formula."
                    )
            return design.clusters.codes, str(design.origin.cluster)
        outer = int(structure.levels.argmin())
        if self.robust and all(is_nested(own, structure.codes[outer]) for own in structure.codes):
            return structure.codes[outer], self.fit.random.groupings[outer].label
        return None

    @lazy
    def _sandwich(self) -> Sandwich | None:
        """Of the rows and the modes together, which is least squares on independent terms."""
        if self._clusters is None:
            return None
        fit, working, codes = self.fit, self.fit.working, self._clusters[0]
        roots, of_effects = np.sqrt(working.weights), np.zeros(fit.structure.size, np.int64)
        of_effects[fit.structure.column] = codes
        basis = np.vstack([roots[:, None] * working.net, working.column_modes])
        residuals = np.r_[working.scores / np.where(roots > 0, roots, np.inf), fit.modes]
        return Sandwich(Influence(self.loads, basis, residuals), np.r_[codes, of_effects])

    @lazy
    def loads(self) -> Floats:
        """Parameters × working coordinates."""
        return self.fit.sd * self.fit.working.lift @ self.fit.working.root

    @lazy
    def excess(self) -> Floats:
        """What is added to the covariance of the working coordinates."""
        working, identity = self.fit.working, np.eye(self.loads.shape[1])
        if self._sandwich:
            blind = np.linalg.qr(self._sandwich.blind.T)[0]
            return self._sandwich.meat + blind @ blind.T - identity
        extra = self._dispersions - 1
        if self.robust:
            spare = working.weights * (1 - working.leverages)
            extra = np.where(
                spare > 1e-7 * working.weights, working.scores**2 / (spare + 1e-300) - 1, 0
            )
        added = sum((slope.excess for slope in self._allowed_slopes), self._of_rows(extra))
        return self.crowding * added + (self.crowding - 1) * identity

    @lazy
    def covariance(self) -> Floats:
        root = self.fit.sd * self.fit.root
        if not (self.robust or self.departs):
            return root @ root.T
        # What the working model leaves out, such as the error of a shape, stays as it is.
        inner = np.linalg.lstsq(root, self.loads, rcond=None)[0]
        values, vectors = np.linalg.eigh(np.eye(len(inner)) - inner @ inner.T)
        rest = root @ vectors * np.sqrt(np.maximum(values, 0))
        return rest @ rest.T + self.loads @ (np.eye(len(self.excess)) + self.excess) @ self.loads.T

    @property
    def counts_groups(self) -> bool:
        return self.adapts or self.fit.working.own_scale

    @lazy
    def variances(self) -> tuple[Variances, Variances]:
        """As `Working.variances`, with the errors of whatever was added."""
        here, moves = self.fit.working.variances(
            self.fit.restricted if self.counts_groups else self.fit.found
        )
        added = [slope.excess * np.sqrt(2 / slope.df) for slope in self._allowed_slopes]
        if self.unequal:
            added += [self._of_rows(self._dispersions) * np.sqrt(2 / self.unequal.df)]
        coordinates = np.array([*moves.coordinates, *added])
        padded = (
            np.pad(part, [(0, len(added))] + [(0, 0)] * (part.ndim - 1)) for part in moves[1:]
        )
        return here, Variances(coordinates, *padded) if self.counts_groups else Variances(
            *(0 * m for m in moves)
        )

    def _of_rows(self, dispersions: Floats) -> Floats:
        """The part of the coordinates' covariance that comes from rows which vary this much."""
        working = self.fit.working
        return (working.net.T * (working.weights * dispersions)) @ working.net

    def df_of(self, gradients: Floats) -> Floats:
        if not (self.counts_groups or self.robust):
            return np.full(len(gradients), np.inf)
        contrasts, (here, moves) = gradients @ self.loads, self.variances
        own = np.einsum("ij,ij->i", gradients @ self.covariance, gradients)
        gain = np.einsum("ij,ij->i", contrasts @ here.coordinates - contrasts, contrasts)
        restricted = own + np.maximum(gain, 0) * (not self.fit.working.own_scale)
        vagueness = (((contrasts @ moves.coordinates) * contrasts).sum(axis=2) ** 2).sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            df = np.where(vagueness > 0, 2 * restricted**2 / vagueness, np.inf)
            # The errors stay R's. The restricted fit's wider interval is reached by fewer df.
            reach = critical_value(MATCHED, df) * np.sqrt(restricted / own)
        df = np.where(restricted > own * (1 + 1e-9), special.stdtridf((1 + MATCHED) / 2, reach), df)
        if sandwich := self._sandwich:
            for row in np.flatnonzero(~sandwich.is_blind_to(contrasts) & contrasts.any(axis=1)):
                df[row] = sandwich.degrees_of_freedom(contrasts[row : row + 1])
        df = df if self.fit.working.own_scale else np.where(df < PLENTY, df, np.inf)
        return np.where(self.fit.compares_absorbed(gradients), np.nan, df)

    def joint_df(self, gradients: Floats) -> float:
        """Fai and Cornelius's mean of the df of independent contrasts, as lmerTest takes it."""
        contrasts, sandwich = gradients @ self.loads, self._sandwich
        if (self.counts_groups or self.robust) and self.fit.compares_absorbed(gradients).any():
            return np.nan
        if sandwich and not sandwich.is_blind_to(contrasts).any() and contrasts.any(axis=1).all():
            return sandwich.degrees_of_freedom(contrasts)
        df = self.df_of(np.linalg.eigh(self.covariance_of(gradients))[1].T @ gradients)
        if len(df) == 1 or np.isinf(df).all() or df.min() <= 2:
            return float(df.min())
        mean = (1 / (1 - 2 / df)).sum()
        return float(2 * mean / (mean - len(df)))

    def table(self, level: float) -> pd.DataFrame:
        table = super().table(level)
        if self.counts_groups or self.robust:
            table.insert(
                table.columns.get_loc("p_value"),
                "df",
                np.where(np.isnan(self.std_errors), np.nan, self.df),
            )
        return table

    @lazy
    def bands(self) -> Bands:
        return self.make_bands(self)

    @property
    def departs(self) -> bool:
        return bool(self.unequal or self._clear_slopes or self.crowding > 1 or super().departs)

    @property
    def method(self) -> str:
        if self._clusters is not None:
            codes, name = self._clusters
            groups = counted(int(codes.max()) + 1, "cluster")
            return f"CR2 errors for {groups} of {name}, with Bell–McCaffrey degrees of freedom"
        widened = ", widened for how the data vary" * (self.robust or self.departs)
        if self.fit.working.own_scale:
            return f"REML with Satterthwaite's degrees of freedom{widened}"
        return "Wald's method" + " with degrees of freedom for the groups" * self.adapts + widened

    @property
    def lead(self) -> str:
        if self.fit.design.clusters is not None:
            return f"The errors allow for the clusters of {self.fit.design.origin.cluster}."
        reasons = [self.unequal.reason] if self.unequal else []
        reasons += [self.about(slopes) for slopes in self._by_grouping()]
        reasons += ["the rows are few for so many coefficients"] * (self.crowding > 1)
        if not reasons:
            return ""
        return capitalised(", and ".join(reasons)) + ", so the errors are widened to match."

    def _by_grouping(self) -> list[list[Slope]]:
        groupings = sorted({slope.grouping for slope in self._clear_slopes})
        return [[s for s in self._clear_slopes if s.grouping == own] for own in groupings]

    def about(self, slopes: list[Slope]) -> str:
        terms = list(dict.fromkeys(self.fit.design.terms[slope.term] for slope in slopes))
        effect = "effect of {} differs" if len(terms) == 1 else "effects of {} differ"
        groups = self.fit.random.groupings[slopes[0].grouping].label
        return f"the {effect.format(listing(terms))} among the groups of {groups}"
