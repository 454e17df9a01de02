"""The groups that a formula such as `y ~ group` compares."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shortlist.arrays import Floats, Ints
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, counted


class Groups(NamedTuple):
    name: str
    levels: tuple[str, ...]  # the reference first
    codes: Ints

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}[{level}]" for level in self.levels[1:]]

    def totals(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, len(self.levels)).astype(float)

    def table(self, comparisons: list[tuple[float, float, float]]) -> pd.DataFrame:
        """From each later level's estimate and limits."""
        table = pd.DataFrame(comparisons, columns=["estimate", "conf_low", "conf_high"])
        table.insert(0, "term", self.terms)
        return table.assign(reference=self.levels[0])


def require_main_effects(design: Design, function: str) -> None:
    formula = design.formula
    crossed = any(len(term.variables) > 1 for term in formula.terms)
    if crossed or not formula.terms or not formula.intercept or formula.offsets:
        raise ShortlistError(
            f'{function} needs a formula such as "y ~ x", with an intercept and no interaction '
            f'or offset. For "{formula.brief}", use fit.'
        )


def groups_of(design: Design, function: str) -> Groups:
    require_main_effects(design, function)
    if len(design.terms) > 1:
        raise ShortlistError(
            f'{function} compares the groups of one column, as in "y ~ group", and this formula '
            f"has {len(design.terms)} terms. To adjust for the others, use fit."
        )
    name, block = design.terms[0], design.x[:, 1:]
    if levels := design.encoding.layout.levels.get(name):
        codes = (block @ np.arange(1, block.shape[1] + 1)).astype(int)
        count = len(levels)
    else:
        values, codes = np.unique(block[:, 0], return_inverse=True)
        if (count := len(values)) > 2:
            raise ShortlistError(
                f"{function} compares groups, and {name} holds {count:,} different numbers. If "
                f"they are codes, write factor({name}); for a trend, use correlation or fit."
            )
        levels = tuple(f"{value:.15g}" for value in values)
    if count < 2:
        raise ShortlistError(
            f'{name} has one value only, "{levels[0]}", in the {counted(design.n, "row")} in '
            f"use. {function} needs two groups."
        )
    return Groups(name, levels, codes)
