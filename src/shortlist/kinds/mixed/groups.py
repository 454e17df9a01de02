"""The groupings of a formula's random effects: how they lie, and which of them are refused."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shortlist.arrays import Flags, Floats, Ints
from shortlist.data.codes import twins
from shortlist.data.columns import Labels, is_missing
from shortlist.design.design import Design
from shortlist.design.encoding import learn
from shortlist.design.formula import Formula
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.design.structure import Block, groups_of
from shortlist.design.terms import Term
from shortlist.errors import ShortlistError, listing

UNIDENTIFIED = 1e-9  # what is left of a covariance's pattern, once the others' are taken out


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedResponse(Response):
    outermost: Labels | None
    name: str
    of_levels: bool  # whether `y` is the place of each row's level, as for a rating

    @property
    def events(self) -> Flags | Ints | None:
        return self.y.astype(np.int64) if self.of_levels else super().events

    @property
    def groups(self) -> Labels | None:
        return self.outermost

    @property
    def groups_name(self) -> str:
        return f"groups of {self.name}"


def groupings_of(formula: Formula) -> list[Term]:
    return list({block.group.key: block.group for block in formula.random}.values())


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether each inner group lies in one outer group."""
    holder = np.zeros(inner.max() + 1, np.int64)
    holder[inner] = outer
    return bool((holder[inner] == outer).all())


def outermost(formula: Formula, data: Columns) -> tuple[Labels | None, str]:
    """The groups that resamples take whole: of the groupings within no other, the most numerous."""
    found = {term.label: groups_of(term.variables, data) for term in groupings_of(formula)}
    known = {name: labels for name, labels in found.items() if not is_missing(labels).any()}
    if not known or not len(data):
        return None, ""

    def standing(name: str) -> tuple[bool, int]:
        own = known[name]
        wider = (other for other in known.values() if len(other.levels) < len(own.levels))
        return not any(is_nested(own.codes, other.codes) for other in wider), len(own.levels)

    name = max(known, key=standing)
    return known[name], name


def training_groups(design: Design, grouping: Term) -> Labels:
    """A group that a bootstrap draw holds twice becomes two. One that it cuts across stays one."""
    labels, copies = groups_of(grouping.variables, design.data), design.copies
    if not copies.any():
        return labels
    apart = design.apart(labels)
    sizes = np.bincount(labels.codes[copies == 0])[labels.codes]
    return apart if (np.bincount(apart.codes)[apart.codes] == sizes).all() else labels


def check_groupings(formula: Formula, data: Columns, own_scale: bool) -> None:
    """With `own_scale` the rows have a variance of their own, or could not show one."""
    groups = {term.key: groups_of(term.variables, data) for term in groupings_of(formula)}
    for term in groupings_of(formula):
        _check_levels(term, groups[term.key], formula, data, own_scale)
    patterns = [
        (np.ones((1, len(data))), np.arange(len(data)), "the residual variance")
    ] * own_scale
    for block in formula.random:
        labels, z = groups[block.group.key], learn(formula.of_block(block), data)[1].T
        if len(z) > 1 and len(z) * len(labels.levels) >= len(data) + (not own_scale):
            raise ShortlistError(
                f"{spelled(block)} has {len(z) * len(labels.levels):,} random effects, and there "
                f"are only {len(data):,} rows: too few to tell them apart. Drop a slope."
            )
        patterns.append((_orthonormal(z, block), labels.codes, spelled(block)))
    _check_identified(patterns)


def check_varies_within(design: Design, grouping: Term, labels: Labels) -> None:
    one = np.empty(len(labels.levels))
    one[labels.codes] = design.y
    if 2 * len(one) <= design.n and (one[labels.codes] == design.y).all():
        raise ShortlistError(
            f"{design.formula.response.label} never varies within a group of {grouping.label}, so "
            "the groups' effects would explain it all. If it is measured once for each group, keep "
            "one row for each and leave those random effects out."
        )


def spelled(block: Block) -> str:
    effects = ["0"] * (not block.intercept) + [term.label for term in block.terms]
    return f"({' + '.join(effects) or '1'} | {block.group.label})"


def _check_levels(
    term: Term, labels: Labels, formula: Formula, data: Columns, own_scale: bool
) -> None:
    name, levels, (node, *others) = term.label, labels.levels, term.variables
    if len(levels) < 2:
        raise ShortlistError(
            f'The grouping {name} has one level only ("{levels[0]}") in the rows in use. A '
            "variance between groups needs two or more; otherwise leave its random effects out."
        )
    if not others and node.kind == "name" and (fraction := _measured(levels)):
        raise ShortlistError(
            f"{name} holds measurements such as {fraction}, and what follows a bar must name "
            f"groups. For a slope that varies, write ({name} | group). If the numbers are labels, "
            f"write (1 | factor({name}))."
        )
    blocks = [block for block in formula.random if block.group.key == term.key]
    if not any(block.intercept for block in blocks):
        return
    if own_scale and len(levels) == len(data):
        raise ShortlistError(
            f"The grouping {name} has a level for each row, so its variance cannot be told from "
            "the rows' own. Name a column that several rows share, or leave it out."
        )
    labelled = not any(n.kind == "name" and data.is_numeric(n.value) for n in term.variables)
    if labelled and any(own.key == term.key for own in formula.terms):
        raise ShortlistError(
            f"{name} is both a term and a grouping, which leaves its random intercept nothing to "
            f"explain. Keep one: the term to compare its levels, or (1 | {name}) to allow for them."
        )


def _measured(levels: Sequence[str]) -> str | None:
    """A level with a fraction, if all are numbers. 1.1 beside 1.10 shows that they are labels."""
    try:
        values = np.array([float(level) for level in levels])
    except ValueError:
        return None
    fractional = np.isfinite(values) & (values != np.round(values))
    return levels[fractional.argmax()] if fractional.any() and not twins(levels) else None


def _orthonormal(z: Floats, block: Block) -> Floats:
    basis, r = np.linalg.qr(z.T)
    if (np.abs(np.diagonal(r)) <= 1e-10 * np.linalg.norm(z, axis=1)).any():
        raise ShortlistError(
            f"In {spelled(block)}, a slope's variable is constant or repeats the others, so its "
            "variance cannot be estimated. Leave that slope out."
        )
    return basis.T


def _check_identified(patterns: list[tuple[Floats, Ints, str]]) -> None:
    """Each variance and covariance must add a pattern of its own to the rows' covariance."""
    if not patterns:
        return
    products: dict[tuple[int, int], Floats] = {}
    for a, (left, first, _) in enumerate(patterns):
        for b, (right, second, _) in enumerate(patterns[: a + 1]):
            cell = (
                first if a == b else second if is_nested(second, first) else _cells(first, second)
            )
            sums = np.array([[np.bincount(cell, one * other) for other in right] for one in left])
            both = np.einsum("ikc,jlc->ijkl", sums, sums, optimize=sums.size > 10**5)
            both = (both + both.transpose(1, 0, 2, 3))[np.tril_indices(len(left))]
            products[a, b] = both[(slice(None), *np.tril_indices(len(right)))]
            products[b, a] = products[a, b].T
    places = range(len(patterns))
    gram = np.block([[products[a, b] for b in places] for a in places])
    scales = np.sqrt(np.diagonal(gram))
    values, vectors = np.linalg.eigh(gram / np.outer(scales, scales))
    if values[0] < UNIDENTIFIED:
        owners = np.repeat(places, [len(products[a, a]) for a in places])
        names = [patterns[a][2] for a in np.unique(owners[np.abs(vectors[:, 0]) > 1e-3])]
        cause = "They describe the same variation: keep one of them."
        if len(names) == 1:
            cause = "A slope's variable must vary within the groups: leave that slope out."
        raise ShortlistError(
            f"The data cannot identify all the variances in {listing(reversed(names))}. {cause}"
        )


def _cells(first: Ints, second: Ints) -> Ints:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
