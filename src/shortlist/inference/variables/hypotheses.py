"""What "no effect" means where a term has a column for every level of a factor.

In `0 + g` or `g / x`, the columns hold each level's own mean or slope. The factor has no effect if
those are equal, and they need not be zero.
"""

from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np
from scipy.linalg import block_diag

from shortlist.arrays import Floats
from shortlist.core.parameters import Parameters
from shortlist.design.design import Design


def equalities(
    design: Design, parameters: Parameters, terms: Sequence[int], names: Collection[str]
) -> Floats | None:
    """Gradients that vanish if these terms do not vary with the named columns.

    None if that is so only where all of their coefficients vanish.
    """
    within = [_within(design, term, names) for term in terms]
    if all(rows == columns for rows, columns in map(np.shape, within)):
        return None
    columns = np.concatenate([np.flatnonzero(design.owner == term) for term in terms])
    by_column = block_diag(*within) @ (columns[:, None] == parameters.column)
    parts = np.array(parameters.parts or [""] * len(parameters))
    gradients = np.vstack([by_column * (parts == part) for part in np.unique(parts)])
    return gradients[gradients.any(axis=1)]


def _within(design: Design, term: int, names: Collection[str]) -> Floats:
    """Over a term's columns, in which its first variable changes fastest."""
    layout, factors = design.encoding.layout, []
    for node in reversed(design.formula.terms[term].variables):
        own = np.eye(len(layout.suffixes(term, node.label)))
        in_full = node.label in layout.levels and not layout.first_level(term, node.label)
        named = any(name in names for name in node.names())
        factors.append(np.diff(own, axis=0) if in_full and named else own)
    return reduce(lambda slow, fast: np.kron(slow, fast).astype(float), factors)
