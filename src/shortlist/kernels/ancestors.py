"""Warm starts. The solver keeps a chain of nested fits, each with fewer columns than the last."""

from shortlist.arrays import Flags, Floats, Ints
from shortlist.kernels.algebra import back_solve, cholesky, forward_solve
from shortlist.kernels.compiling import subroutine


@subroutine
def start_from_ancestor(
    wide: Ints, hessian: Floats, estimate: Floats, columns: Ints, beta: Floats, factor: Floats
) -> None:
    """Minimise the ancestor's quadratic approximation over the model's own columns.

    `wide` lists the ancestor's columns, and ends with -1.
    """
    j, a, count = 0, 0, len(columns)
    while j < count:
        if wide[a] == columns[j]:
            total, k, b = 0.0, 0, 0
            while wide[b] >= 0:
                entry = hessian[max(a, b), min(a, b)]
                total += entry * estimate[b]
                if k <= j and wide[b] == columns[k]:
                    factor[j, k] = entry
                    k += 1
                b += 1
            beta[j] = total
            j += 1
        a += 1
    cholesky(factor, factor, count)
    forward_solve(factor, beta, count)
    back_solve(factor, beta, count)


@subroutine
def count_ancestors(columns: Ints, held: Flags) -> int:
    """Forget the newest fits until one holds all the `held` columns. Returns how many stay."""
    depth = count = 0
    for column in range(len(held)):
        count += held[column]
    while depth < len(columns) - 1 and columns[depth, 0] >= 0:
        shared = a = 0
        while columns[depth, a] >= 0:
            shared += held[columns[depth, a]]
            a += 1
        if shared < count:
            break
        depth += 1
    if depth < len(columns) - 1:
        columns[depth + 1, 0] = -1
    return depth
