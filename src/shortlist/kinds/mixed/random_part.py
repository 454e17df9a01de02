"""How any rows map to a model's random effects. It holds no rows itself."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from shortlist.arrays import Floats, Ints
from shortlist.data.columns import MISSING
from shortlist.design.design import Design
from shortlist.design.encoding import Encoding, learn, relearn
from shortlist.design.formula import INTERCEPT
from shortlist.design.layout import Layout
from shortlist.design.levels import recoded
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.design.structure import Block, groups_of

NEGLIGIBLE = 1e-10  # of a slope's column, beyond those before it: a fold may lack a level


@dataclass(frozen=True, eq=False)
class Grouping:
    label: str
    variables: tuple[Node, ...]
    levels: tuple[str, ...]

    def codes(self, data: Columns) -> Ints:
        """MISSING for a group that is absent or new."""
        return recoded(groups_of(self.variables, data), self.levels)


@dataclass(frozen=True, eq=False)
class RandomPart:
    """An *entry* is one grouping's intercept, or one column of a slope.

    The likelihood takes each block's entries made orthonormal: z is `transform` @ the raw ones.
    """

    groupings: tuple[Grouping, ...]
    encodings: tuple[Encoding, ...]  # by block
    transform: Floats
    grouping: Ints  # of each entry
    first: Ints  # each entry's place among the effects, at its grouping's first level

    @property
    def names(self) -> list[str]:
        """Of each entry."""
        return [name for encoding in self.encodings for name in encoding.layout.columns]

    @property
    def terms(self) -> list[str]:
        """Of each entry."""
        layouts = (encoding.layout for encoding in self.encodings)
        return [(*own.formula.labels, INTERCEPT)[term] for own in layouts for term in own.owner]

    @property
    def groups(self) -> list[str]:
        """Of each entry."""
        return [self.groupings[place].label for place in self.grouping]

    def z(self, data: Columns) -> Floats:
        return self.transform @ np.vstack([encoding.encode(data).T for encoding in self.encodings])

    def places(self, data: Columns) -> Ints:
        """Entries × rows: the effect that each takes, or MISSING."""
        codes = np.array([grouping.codes(data) for grouping in self.groupings])[self.grouping]
        widths = np.bincount(self.grouping)[self.grouping, None]
        return np.where(codes == MISSING, MISSING, self.first[:, None] + codes * widths)

    def places_of(self, grouping: int) -> Ints:
        """The grouping's own entries × its levels."""
        first, count = self.first[self.grouping == grouping], len(self.groupings[grouping].levels)
        return first[:, None] + np.arange(count) * len(first)

    def covariance(self, triangle: Floats) -> Floats:
        """Of the raw entries' effects."""
        root = self.transform.T @ triangle
        return root @ root.T


def block_columns(design: Design, block: Block) -> tuple[Encoding, Floats]:
    """A variable that is also a term keeps the levels of the whole data, as the term does."""
    formula, whole = design.formula.of_block(block), design.encoding.layout
    if formula.variables.keys() <= whole.levels.keys() | whole.widths.keys():
        return relearn(Layout(formula, whole.levels, whole.widths), design.data, centred=False)
    return learn(formula, design.data)


def orthonormalising(blocks: list[Floats], unit: float) -> Floats:
    """The transform that gives each block's columns a root mean square of `unit`, uncorrelated."""
    parts = []
    for z in blocks:
        r = np.linalg.qr(z, mode="r") if len(z) >= z.shape[1] else np.zeros((z.shape[1],) * 2)
        kept = np.abs(np.diagonal(r)) > NEGLIGIBLE * np.linalg.norm(z, axis=0)
        r = r if kept.all() else np.linalg.qr(z[:, kept], mode="r")
        part = np.zeros((z.shape[1],) * 2)
        part[np.ix_(kept, kept)] = np.linalg.inv(r * np.sign(np.diagonal(r))[:, None]).T
        parts.append(part * unit * np.sqrt(len(z)))
    return parts[0] if len(parts) == 1 else block_diag(*parts)
