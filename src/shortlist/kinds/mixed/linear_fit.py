"""A linear mixed model. Its estimates are REML's, and its likelihood is the maximum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, listing
from shortlist.kinds.mixed.fit import MixedFit, Surface, random_part_of, with_effects
from shortlist.kinds.mixed.numerics.descent import Minimum, curvature
from shortlist.kinds.mixed.numerics.effects import Structure
from shortlist.kinds.mixed.numerics.linear import MAXIMUM, RESTRICTED, Reduced
from shortlist.kinds.mixed.numerics.profiled import Profiled
from shortlist.kinds.mixed.working import Working
from shortlist.runtime.lazy import lazy


def weights_loss(design: Design) -> float:
    """What precisions add to -2 log-likelihood."""
    return -float(np.log(design.weights).sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearFit(MixedFit):
    reduced: Reduced
    maximum: Minimum
    saturated: bool

    @classmethod
    def of(cls, design: Design, plain: Fit) -> "LinearFit":
        random, structure = random_part_of(design)
        left = design.y - design.offset - design.x @ plain.solution
        reduced = Reduced.of(structure, design.x, left, design.unequal_weights)
        model = Profiled(reduced, ~plain.redundant, design.formula.intercept)
        best = model.best(MAXIMUM)
        saturated = model.is_saturated(best) or plain.is_perfect
        if saturated:  # the plain fit stands in, until it is refused for having no rows to spare
            none = np.zeros(len(best.point))
            found = best = best._replace(point=none, value=model.value(none))
        else:
            found = model.best(RESTRICTED, best)
        if saturated and plain.rank + structure.size < design.n:  # so not for want of rows
            groups = listing(grouping.label for grouping in random.groupings)
            raise ShortlistError(
                f"The terms and the groups of {groups} give {design.formula.response.label} "
                "exactly, which leaves no residual variance. Check that no term is made from it."
            )
        return cls(
            design=design,
            redundant=plain.redundant,
            entangled=plain.entangled,
            deviance=model.loss(best) + weights_loss(design),
            converged=best.converged and found.converged,
            plain=plain,
            random=random,
            structure=structure,
            curve="flat",
            reduced=reduced,
            maximum=best,
            saturated=saturated,
            **_estimates(model, RESTRICTED, found, plain, structure),
        )

    @property
    def has_spare_rows(self) -> bool:
        return super().has_spare_rows and not self.saturated

    @lazy
    def at_maximum(self) -> Fit:
        model, found = self._profiled(self.reduced), self.maximum
        model.value(found.point)
        return replace(self, **_estimates(model, MAXIMUM, found, self.plain, self.structure))

    def _profiled(self, reduced: Reduced) -> Profiled:
        return Profiled(reduced, ~self.redundant, self.design.formula.intercept)

    @lazy
    def working(self) -> Working:
        design, count = self.design, len(self.solution)
        left = design.y - self.given.design.offset - design.x @ self.solution
        rows = design.x, design.weights, design.weights * left / self.sd
        model = self.reduced, ~self.redundant, design.formula.intercept
        return Working(
            self.structure, self.theta, *rows, np.arange(count), np.eye(count), *model, True
        )

    @lazy
    def restricted(self) -> Minimum:
        function = self._profiled(self.reduced).function(RESTRICTED)
        return self.found._replace(hessian=curvature(function, self.theta))

    def surface(self, turn: Floats, restricted: bool) -> Surface:
        small = self.reduced.structure
        model = self._profiled(replace(self.reduced, structure=small.turned(turn)))
        kind = RESTRICTED if restricted else MAXIMUM
        point = np.append(small.turned_theta(turn, self.theta), 1.0)
        return Surface(model.absolute(kind, self.sd), point, self.sd)

    def loglik_with(self, kept: Flags) -> float:
        if not kept.any():
            return self.plain.loglik
        model = self._profiled(replace(self.reduced, structure=self.reduced.structure.only(kept)))
        return -(model.loss(model.best(MAXIMUM)) + weights_loss(self.design)) / 2


def _estimates(
    model: Profiled, kind: int, found: Minimum, plain: Fit, structure: Structure
) -> dict[str, Any]:
    """A fit's fields, from a model that was last evaluated at `found`."""
    sd = float(np.sqrt(model.rss / max(model.freedom(kind), 1))) or 1.0
    solution = plain.solution + model.coefficients
    effects = structure.effects(structure.triangle(found.point), model.modes)
    given = with_effects(replace(plain, solution=solution), effects)
    own = {"solution": solution, "root": model.root, "modes": model.modes / sd}
    return own | {"given": given, "found": found, "sd": sd}
