"""The branch and bound on a bare quadratic: which sets of terms cost little enough to drop."""

import numpy as np
from scipy.linalg import lapack

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.admissible import States
from shortlist.kernels.gaussian.branches import MAX_CONDITION, Branch, Root
from shortlist.kernels.gaussian.descent import explore, first_prices, set_out, stack_for
from shortlist.kernels.gaussian.pool import Tray
from shortlist.kernels.gaussian.pruning import TermTable
from shortlist.kernels.vectors import aligned_rows

LEAST_RSS, MOST_RSS = 1e-3, 1.5  # the kernel expects an RSS that is positive, and at most about 1


class QuadraticSearch:
    """Dropping the columns S costs b_S' (V_SS)⁻¹ b_S, and k of them may cost `allowance[k]`."""

    def __init__(self, root: Root, limit: Floats, consequences: States) -> None:
        self.root, self.limit, self.terms = root, limit, TermTable.of(root.owner, consequences)
        self.table = np.array([np.ones(len(limit)), -limit, first_prices(root, len(limit))])
        self.stack = stack_for(root, consequences.shape[1])
        self.scratch = aligned_rows(len(root.b) + 3, len(root.b) + 1)

    @classmethod
    def of(
        cls, b: Floats, v: Floats, owner: Ints, allowance: Floats, consequences: States
    ) -> "QuadraticSearch | None":
        """None if V is too ill conditioned."""
        blocks, failed = lapack.dpotrf(v * (owner[:, None] == owner), lower=True)
        basis = lapack.dtrtri(blocks, lower=True)[0]  # in which each term's block of V is I
        b, v = basis @ b, basis @ v @ basis.T
        factor, singular = lapack.dpotrf(v)
        if failed or singular or lapack.dtrcon(factor)[0] * MAX_CONDITION < 1:
            return None
        total = 1 + b @ lapack.dpotrs(factor, b)[0]
        limit = np.clip(LEAST_RSS + allowance[::-1] / total, -MOST_RSS, MOST_RSS)
        return cls(Root(0, LEAST_RSS, owner, b / np.sqrt(total), v), limit, consequences)

    def within(self, state: States, places: int, most: int, budget: int) -> Flags | None:
        """The models in this state, with room for `places` more terms, that are within allowance.

        None if there are `most` or more, or if the `budget` of work runs out.
        """
        columns = len(self.root.b)
        price = max(self.limit[columns // 2] - self.limit[columns // 2 + 1], LEAST_RSS**2)
        set_out(self.stack, Branch(state, -np.inf, 0, columns, price), self.root, places)
        inside, filled = np.empty((most, len(state)), np.bool_), np.zeros(1, np.int64)
        tray = Tray(self.limit, False, filled, inside, np.empty(most, np.int64), np.empty(most))
        depth, _ = explore(self.stack, self.terms, tray, self.table, self.scratch, 0.0, 0, budget)
        return inside[: filled[0]] if depth < 0 else None
