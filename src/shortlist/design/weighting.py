"""From the options that name weights, clusters and strata to how the rows were drawn."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from shortlist import limits
from shortlist.arrays import Floats, Ints
from shortlist.data.columns import MISSING, Column, Labels, as_labels
from shortlist.data.source import Source
from shortlist.design.binding import find_column
from shortlist.design.formula import Formula
from shortlist.design.response import ResponseReader
from shortlist.design.rows import Columns
from shortlist.design.sampling import Sampling, Strata
from shortlist.errors import ShortlistError, several
from shortlist.families.family import fractional
from shortlist.options import ModelOptions

AMOUNTS, GROUPINGS = ("weights", "counts", "sampling_weights"), ("sampling_strata", "cluster")
LARGE = 20  # a mean weight that individuals of one kind rarely reach, and a survey's usually do

Roles = Mapping[str, str]  # by option: the column that it names


def key(role: str) -> str:
    """Under which an option's column is kept, apart from any column's own name."""
    return f"\0{role}"


def roles_of(options: ModelOptions, source: Source) -> dict[str, str]:
    roles = {}
    for role in (*AMOUNTS, *GROUPINGS):
        name = getattr(options, role)
        if isinstance(name, str):
            roles[role] = find_column(source, name if source.find(name) else name.strip("`"))
        elif name is not None:
            raise ShortlistError(
                f"{role} must be the name of a column, not a {type(name).__name__}. "
                "Add the values to the table, and give their column's name."
            )
    return roles


def auxiliary_of(options: ModelOptions, source: Source) -> list[str]:
    """The columns that only help to impute."""
    names = map(str, several(options.auxiliary, "auxiliary"))
    found = (find_column(source, name if source.find(name) else name.strip("`")) for name in names)
    return list(dict.fromkeys(found))


def role_columns(roles: Roles, source: Source) -> dict[str, Column]:
    return {
        key(role): source.column(name) if role in AMOUNTS else source.labels(name)
        for role, name in roles.items()
    }


def with_meaning(roles: Roles, reader: ResponseReader, formula: Formula, data: Columns) -> Roles:
    """By what each column means. On a 0/1 or count response, `weights` cannot be precisions."""
    if "weights" not in roles or not reader.tallies or roles.keys() & AMOUNTS[1:]:
        return roles
    name, weights = roles["weights"], _amounts(data, "weights", roles["weights"])
    surveyed = fractional(weights).any() or "sampling_strata" in roles
    if not surveyed and weights.mean() > LARGE and not _are_cells(formula, data, weights):
        raise ShortlistError(
            f"The weights {name} are large whole numbers, on rows that look like individuals. If "
            f'each row stands for that many people who were all observed, write counts="{name}". '
            f'If they are a survey\'s weights, write sampling_weights="{name}".'
        )
    meant = "sampling_weights" if surveyed else "counts"
    return {meant if role == "weights" else role: column for role, column in roles.items()}


def _are_cells(formula: Formula, data: Columns, weights: Floats) -> bool:
    """A table of cells has each outcome beside the others, and repeats every cell equally often."""

    def groups(names: list[str]) -> Ints:
        ids = np.zeros(len(data), np.int64)
        for name in names:
            codes = as_labels(data[name]).codes + 1
            ids = pd.factorize(ids * (codes.max() + 1) + codes)[0]
        return ids

    pattern = groups(formula.predictors)
    cell = groups([*formula.predictors, *formula.response.names()])
    repeats = np.bincount(cell)
    outcomes = np.bincount(pattern[np.unique(cell, return_index=True)[1]])
    twinned = weights @ (outcomes[pattern] > 1) > weights.sum() / 2
    return bool(twinned and (repeats == repeats.max()).mean() >= 0.5)


def sampling_of(given: Roles, meant: Roles, data: Columns) -> Sampling:
    """`data` holds the columns of the roles as they were `given`. Counts are left to `counted`."""

    def amounts(role: str) -> Floats:
        if role not in meant:
            return np.ones(len(data))
        return _amounts(data, role if role in given else "weights", meant[role])

    sampling = Sampling(amounts("weights"))
    if "cluster" in meant:
        sampling = replace(sampling, clusters=as_labels(data[key("cluster")]))
    if "sampling_strata" in meant:
        sampling = _stratified(sampling, data)
    if meant.keys() & {"sampling_weights", "sampling_strata"}:
        weights = amounts("sampling_weights")
        scale = weights[weights > 0].mean() if weights.any() else 1.0
        sampling = replace(sampling, meaning="survey", factor=weights / scale)
    return sampling


def counted(
    sampling: Sampling, given: Roles, meant: Roles, data: Columns, as_weights: bool
) -> tuple[Sampling, Columns]:
    """Counts as a factor on the weights where the model allows, and otherwise as repeated rows."""
    if "counts" not in meant:
        return sampling, data
    name = meant["counts"]
    counts = _amounts(data, "counts" if "counts" in given else "weights", name)
    if (faulty := fractional(counts)).any():
        raise ShortlistError(
            f"The count {name} is {counts[faulty][0]:g} in {data.first(faulty)}. Counts are whole "
            "numbers of individuals; for a survey's weights, use sampling_weights."
        )
    if as_weights and "weights" not in meant and not sampling.is_survey:
        sampling = replace(sampling, meaning="counts", factor=counts.round())
        # As in R, `weights` move no knot or scaling.
        return sampling, replace(data, counts=sampling.factor if "counts" in given else None)
    places = repeated(counts)
    return replace(sampling.take(places), individuals=np.arange(len(places))), data.take(places)


def repeated(counts: Floats) -> Ints:
    """Each row's place, once for each individual that it stands for."""
    if (total := round(counts.sum())) > limits.INDIVIDUALS:
        raise ShortlistError(
            f"The rows count {total:,} individuals. This analysis needs a row for each, and that "
            f"is limited to {limits.INDIVIDUALS:,}."
        )
    return np.repeat(np.arange(len(counts)), counts.round().astype(np.int64))


def _amounts(data: Columns, role: str, name: str) -> Floats:
    values, noun = data[key(role)], "count" if role == "counts" else "weight"
    if isinstance(values, Labels):
        raise ShortlistError(f"The {noun}s {name} must be numbers, not labels.")
    if (faulty := (values < 0) | np.isinf(values)).any():
        raise ShortlistError(
            f"The {noun} {name} is {values[faulty][0]:g} in {data.first(faulty)}. "
            f"{noun.capitalize()}s must be finite, and not negative."
        )
    return np.array(values)


def _stratified(sampling: Sampling, data: Columns) -> Sampling:
    """A unit's label holds only within its stratum. Units whose rows are left out still count."""
    strata = as_labels(data.whole[key("sampling_strata")])
    count, known = len(strata.levels), strata.codes != MISSING
    if sampling.clusters is None:
        units = np.bincount(strata.codes[known], minlength=count)
        return replace(sampling, strata=Strata(strata[data.rows], units))
    own = as_labels(data.whole[key("cluster")])
    pairs, width = strata.codes * len(own.levels) + own.codes, len(own.levels)
    found = np.unique(pairs[known & (own.codes != MISSING)])
    names = (f"{strata.levels[pair // width]}/{own.levels[pair % width]}" for pair in found)
    clusters = Labels(np.searchsorted(found, pairs[data.rows]), tuple(names))
    units = np.bincount(found // width, minlength=count)
    return replace(sampling, clusters=clusters, strata=Strata(strata[data.rows], units))
