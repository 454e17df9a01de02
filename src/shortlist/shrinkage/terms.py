"""How the penalty sees a formula's terms."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags
from shortlist.design.design import Design


@dataclass(frozen=True, eq=False)
class Terms:
    intercept: bool
    margins: dict[int, list[int]]  # by term that has any: all the terms that it needs
    kept: Flags  # not penalised

    @classmethod
    def of(cls, design: Design, keep: Iterable[int]) -> "Terms":
        leans_on, margins = design.encoding.layout.leans_on, dict[int, list[int]]()
        for place, parents in enumerate(design.formula.parents):
            if nearest := (*parents, leans_on[place]) if place in leans_on else parents:
                margins[place] = sorted({*nearest}.union(*(margins.get(p, ()) for p in nearest)))
        kept = np.zeros(len(design.terms), bool)
        for place in keep:
            kept[[place, *margins.get(place, ())]] = True
        return cls(design.formula.intercept, margins, kept)

    def with_margins(self, inside: Flags) -> Flags:
        """These terms (along the last axis), and those that they need."""
        closed = inside.copy()
        for place, margins in self.margins.items():
            closed[..., margins] |= inside[..., [place]]
        return closed
