"""A model on orthonormal columns, so that nothing depends on their units or overlap."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shortlist.arrays import Flags, Floats
from shortlist.kernels.reduce import triangular_factor
from shortlist.kinds.responses.numerics.model import Model, Part
from shortlist.models.least_squares import solve


class _Basis(NamedTuple):
    z: Floats  # columns with a mean square of 1
    root: Floats  # z = x @ root
    inverse: Floats  # x = z @ inverse
    active: Flags
    entangled: Flags
    sizes: Floats  # of x's columns


def _basis(x: Floats, weights: Floats) -> _Basis:
    factor = triangular_factor(x, np.zeros(len(x)), weights / (weights.sum() or 1.0))
    found = solve(factor, bool(x.shape[1] and (x[:, 0] == 1).all()))
    inverse = (factor[:, :-1] @ found.root).T @ factor[:, :-1]
    sizes = np.abs(x).max(axis=0)
    return _Basis(x @ found.root, found.root, inverse, found.active, found.entangled, sizes)


@dataclass(frozen=True, eq=False)
class Standardised:
    model: Model  # its first parameters are the plain ones, shapes first
    plain: int
    transform: Floats  # from its parameters to the original ones
    inverse: Floats
    redundant: Flags
    entangled: Flags
    unseen: Floats  # a line for each redundant column: a move of unit size that changes no row

    @classmethod
    def of(cls, model: Model) -> "Standardised":
        plain, identity = np.zeros(model.size, bool), np.eye(model.size)
        for part in model.parts:
            plain[part.places] |= part.plain
        redundant, entangled, count = ~plain, ~plain, int(plain.sum())
        transforms, inverses, unseen = [identity[:, plain]], [identity[plain]], [identity[:0]]
        parts, bases = [], dict[tuple[int, int], _Basis]()
        for k, part in enumerate(model.parts):
            if part.plain:
                parts.append(part._replace(places=np.cumsum(plain)[part.places] - 1))
                continue
            x, moves, level = part.x, identity[:, part.places], model.level if k == 0 else None
            if level is not None:
                x, moves = np.column_stack([np.ones(len(x)), x]), np.column_stack([level, moves])
            if (key := (id(part.x), id(part.informed))) not in bases:
                bases[key] = _basis(x, model.weights * (part.informed is None or part.informed))
            basis, own = bases[key], slice(int(level is not None), None)
            inverse = basis.inverse[:, own] @ identity[part.places]
            if level is not None:  # the columns' means go to the thresholds
                inverses[0] = inverses[0] + np.outer(level[plain], basis.root[0, 0] * inverse[0])
            transforms.append(moves @ basis.root[:, own])
            inverses.append(inverse[own])
            left = (np.eye(len(basis.root)) - basis.root @ basis.inverse)[:, ~basis.active]
            unseen.append((moves @ left / np.where(basis.sizes, basis.sizes, 1)[~basis.active]).T)
            redundant[part.places] = ~basis.active[own]
            entangled[part.places] = basis.entangled[own]
            parts.append(Part(count + np.arange(len(inverse[own])), basis.z[:, own]))
            count += len(inverse[own])
        inverse = np.vstack(inverses)
        level = None if model.level is None else inverse @ model.level
        working = replace(model, parts=tuple(parts), starts=model.starts @ inverse.T, level=level)
        flags = redundant, entangled
        return cls(
            working, int(plain.sum()), np.hstack(transforms), inverse, *flags, np.vstack(unseen)
        )
