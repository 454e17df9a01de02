"""The branch and bound's stack of nodes, and what deciding a term does to one.

A node has some terms fixed in, some dropped and the rest free. It holds the RSS of the model with
every fixed and free term, the free columns' coefficients b, and their block H of the inverse Gram
matrix. The other vectors belong to the bound: see `relaxation`.
"""

from typing import NamedTuple

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.kernels.admissible import DROPPED, FIXED, FREE, States
from shortlist.kernels.compiling import subroutine
from shortlist.kernels.vectors import Record, add_multiple, aligned_rows, copy

NODE = np.dtype(
    [
        ("rss", "f8"),
        ("bound", "f8"),  # a score that none of the node's models gets under
        ("price", "f8"),  # what one column is worth, in RSS units
        ("toll", "f8"),  # what one term is worth on top of that, under the limit on terms
        ("free", "i8"),  # free columns; they fill the first places of the node's arrays
        ("size", "i8"),  # columns fixed in
        ("smallest", "i8"),  # of the sizes sought here
        ("largest", "i8"),
        ("room", "i8"),  # terms that may still be fixed in
        ("excess", "i8"),  # terms that must still be dropped
        ("refresh_at", "i8"),  # D is rebuilt when this few columns are free
    ]
)
VECTORS = 5
B, D, U, W, V = range(VECTORS)  # V is the eigenvector from which D was last built
NOW = -1  # a value of refresh_at


class Stack(NamedTuple):
    """Open nodes, by depth."""

    node: Record
    state: States
    owner: Ints  # the term of each free column
    h: Floats
    vectors: Floats


def empty_stack(depth: int, terms: int, columns: int) -> Stack:
    return Stack(
        node=np.zeros(depth, NODE),
        state=np.empty((depth, terms), np.int8),
        owner=np.empty((depth, columns), np.int64),
        h=aligned_rows(depth, columns, columns),
        vectors=aligned_rows(depth, VECTORS, columns),
    )


@subroutine
def push_copy(s: Stack, at: int) -> None:
    m = s.node[at].free
    s.node[at + 1] = s.node[at]
    for term in range(s.state.shape[1]):
        s.state[at + 1, term] = s.state[at, term]
    for j in range(m):
        s.owner[at + 1, j] = s.owner[at, j]
        copy(s.h[at + 1, j], s.h[at, j], m)
    for vector in range(VECTORS):
        copy(s.vectors[at + 1, vector], s.vectors[at, vector], m)


@subroutine
def decide(node: Record, state: States, consequences: States) -> None:
    """Give free terms their new states. Their columns stay until `remove_decided`."""
    for term in range(len(state)):
        if consequences[term] != FREE and state[term] == FREE:
            state[term] = consequences[term]
            node.room -= consequences[term] == FIXED
            node.excess -= consequences[term] == DROPPED


@subroutine
def remove_decided(
    node: Record, state: States, owner: Ints, h: Floats, vectors: Floats, row: Floats
) -> None:
    """Take out the columns of decided terms. The last free column fills each gap."""
    for j in range(node.free - 1, -1, -1):
        fate = state[owner[j]]
        if fate == FREE:
            continue
        pivot, b_j, u_j, w_j = h[j, j], vectors[B, j], vectors[U, j], vectors[W, j]
        m = node.free = node.free - 1
        copy(row, h[j], m + 1)
        copy(h[j], h[m], m + 1)
        row[j], owner[j] = row[m], owner[m]
        for vector in range(VECTORS):
            vectors[vector, j] = vectors[vector, m]
        for k in range(m):
            h[k, j] = h[k, m]
        if fate == FIXED:
            node.size += 1
            add_multiple(vectors[W], u_j, row, m)
        else:
            factor = -1 / pivot
            node.rss -= factor * b_j * b_j
            add_multiple(vectors[B], factor * b_j, row, m)
            add_multiple(vectors[W], factor * w_j, row, m)
            for k in range(m):
                add_multiple(h[k], factor * row[k], row, m)
