"""Tests between nested models: the kind's own, or else likelihood ratio or Wald."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats
from shortlist.core.fit import Fit
from shortlist.core.kind import fit_design, kind_of
from shortlist.core.uncertainty import Test, Uncertainty, tests_table
from shortlist.design.design import Design
from shortlist.errors import ShortlistError
from shortlist.inference.translation import fixed_offsets, parameter_mapping, recipes
from shortlist.kernels.reduce import triangular_factor

IN_SPAN = 1e-7  # the share of a column that may lie outside the larger model


def drop1(uncertainty: Uncertainty) -> pd.DataFrame:
    """A test for each term that no other term needs."""
    fit, design = uncertainty.fit, uncertainty.fit.design
    needed = {parent for parents in design.formula.parents for parent in parents}
    free = [place for place in range(len(design.terms)) if place not in needed]
    tests = kind_of(design).drop1(uncertainty, free)
    if tests is None:
        smaller = (design.select(np.arange(len(design.terms)) != place) for place in free)
        tests = [
            nested_test(fit_design(each, fit.firth), uncertainty, uncertainty) for each in smaller
        ]
    table = tests_table(tests)
    table.insert(0, "term", [design.terms[place] for place in free])
    return table


def anova(models: Sequence[Uncertainty]) -> pd.DataFrame:
    """Each model against the one before it, smallest first."""
    ordered = sorted(models, key=lambda model: model.fit.k)
    tests = []
    for small, large in pairwise(ordered):
        check_nested(small.fit, large.fit)
        if (small.fit.firth, small.fit.design.origin.roles) != (
            large.fit.firth,
            large.fit.design.origin.roles,
        ):
            raise ShortlistError(
                "The models differ in their options cluster, weights or firth. Fit them alike."
            )
        tests.append(nested_test(small.fit, large, ordered[-1]))
    fits = [model.fit for model in ordered]
    sizes = {
        "model": [str(fit.design.formula) for fit in fits],
        "k": [fit.k for fit in fits],
        "df_residual": [fit.df_residual for fit in fits],
        "deviance": [fit.deviance for fit in fits],
    }
    return (
        pd.DataFrame(sizes)
        .join(tests_table(tests).set_axis(range(1, len(fits))))
        .fillna({"test": ""})
    )


def check_comparable(a: Design, b: Design) -> None:
    """Refuses models whose likelihoods are not of the same observations."""
    if a.n == b.n and np.array_equal(a.y, b.y):
        if not np.array_equal(a.weights, b.weights):
            raise ShortlistError("The models weight their rows differently. Fit them alike.")
        return
    responses = a.formula.response.label, b.formula.response.label
    if responses[0].casefold() != responses[1].casefold() or a.response.event != b.response.event:
        raise ShortlistError(
            f"The responses differ: {a.response.event or responses[0]} and "
            f"{b.response.event or responses[1]}. Only models of one response can be compared."
        )
    raise ShortlistError(
        f"The models were not fitted to the same rows ({a.n:,} and {b.n:,} rows). Leave out the "
        "incomplete rows first, or use compare, which does so."
    )


def check_alike(a: Design, b: Design) -> None:
    if a.reader.name == b.reader.name and (reason := kind_of(a).unlike(a, b)):
        raise ShortlistError(f"The models' likelihoods cannot be compared: {reason}")


def check_nested(small: Fit, large: Fit) -> None:
    check_comparable(small.design, large.design)
    check_alike(small.design, large.design)
    names = f'"{small.design.formula}" and "{large.design.formula}"'
    if not kind_of(large.design).contains(large.design, small.design):
        raise ShortlistError(
            f"{names} differ in family or link, or in their random effects, so they are not "
            "nested. Use compare."
        )
    if not all(
        _is_in_span(small, large, part) for part in range(1 + large.design.formula.two_part)
    ):
        raise ShortlistError(
            f"{names} are not nested: neither is a special case of the other. Use compare, which "
            "ranks any models of one response."
        )


def _is_in_span(small: Fit, large: Fit, part: int) -> bool:
    """Of one side of the bar. The second always has an intercept, and never an offset."""

    def columns(fit: Fit, chosen: Flags) -> Floats:
        design, estimated = fit.design, fit.parameters.column[chosen]
        own = np.array([*(term.part == part for term in design.formula.terms), False])[design.owner]
        ones = np.ones((design.n, int(bool(part) or design.formula.intercept)))
        return np.hstack([ones, design.x[:, own & np.isin(np.arange(len(own)), estimated)]])

    offset, intercept = small.design.offset - large.design.offset, large.design.formula.intercept
    inner = np.column_stack(
        [columns(small, np.ones(len(small.solution), bool)), offset * (not part)]
    )
    outer = columns(large, ~large.redundant)
    rank = outer.shape[1]
    both = triangular_factor(np.column_stack([outer, inner]), large.design.offset)[:, rank:-1]
    spread = np.linalg.norm(both[int(bool(part) or intercept) :], axis=0)
    allowed = IN_SPAN * spread + 1e-13 * np.linalg.norm(both, axis=0)
    return bool((np.linalg.norm(both[rank:], axis=0) <= allowed).all())


def nested_test(small: Fit, errors: Uncertainty, largest: Uncertainty) -> Test:
    large = errors.fit
    if test := kind_of(large.design).test(small, errors, largest):
        return test
    if (df := large.k - small.k) == 0:
        return Test(0, np.nan, np.nan, "")
    wald = errors.robust or errors.departs or large.firth
    if not wald or large.separation or large.rank == small.rank:
        rise = max(2 * (large.loglik - small.loglik), 0.0)
        return Test.likelihood_ratio(df, rise / errors.crowding)
    within = recipes(large) @ parameter_mapping(small.design, large.design)[:, ~small.redundant]
    across = np.linalg.qr(within[~large.redundant], mode="complete")[0][:, small.rank :]
    gradients = across.T @ np.eye(len(large.solution))[~large.redundant]
    fixed = fixed_offsets(small.design, large.design)
    return errors.wald(gradients, gradients @ (large.solution - fixed))
