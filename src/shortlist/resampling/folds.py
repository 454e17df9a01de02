"""From the `folds` option to a scheme, and from a design to what a scheme looks at."""

from collections.abc import Sized
from dataclasses import replace
from functools import partial
from numbers import Number

import numpy as np
import pandas as pd

from shortlist.data.columns import Labels, as_labels
from shortlist.data.source import Source, as_source
from shortlist.design.binding import find_column
from shortlist.design.design import Design
from shortlist.errors import ShortlistError, whole_number
from shortlist.resampling.individuals import as_resampled
from shortlist.splits.given import GivenFolds
from shortlist.splits.kfold import KFold
from shortlist.splits.leave_one_out import LeaveOneOut
from shortlist.splits.listed import ListedSplits, lists_splits
from shortlist.splits.scheme import Sample, Scheme


def groups_of(design: Design) -> Labels | None:
    """What resamples take whole. The copies of one that is drawn twice keep one name here."""
    clusters = design.sampling.clusters
    groups = design.response.groups if clusters is None else clusters
    return None if groups is None else groups.without_unused()


def grouping_of(design: Design) -> str:
    """Those groups, in words."""
    cluster = design.origin.cluster
    return f"clusters of {cluster}" if cluster else design.response.groups_name


def sample_of(design: Design, whole_groups: bool = True) -> Sample:
    groups = groups_of(design) if whole_groups else None
    codes = None
    if groups is not None:  # a test table may not say which group a row is in
        codes = np.where(groups.codes < 0, len(groups.levels) + np.arange(design.n), groups.codes)
    return Sample(design.rows, design.response.events, codes, design.individuals)


def described(scheme: Scheme, design: Design, whole_groups: bool = True) -> str:
    """The scheme in words, with the folds that it makes of this design."""
    return scheme.describe(sample_of(as_resampled(design, scheme, whole_groups), whole_groups))


def labels_by_row(source: Source, given: object, role: str) -> Labels:
    """From a column's name, or from a value for each row of the table."""
    table, name = (source, given) if isinstance(given, str) else (_one_column(given, role), role)
    if table.rows != source.rows:
        raise ShortlistError(
            f"There are {table.rows:,} {role} labels, and the data have {source.rows:,} rows. "
            "The lengths must match: give a label for each row, incomplete ones too."
        )
    column = find_column(table, name)
    if role != "time":
        return table.labels(column)
    if isinstance(times := table.column(column), Labels):
        raise ShortlistError(f"The time must be numbers or dates, and {name} holds labels.")
    return as_labels(times)


def scheme_for(
    folds: object, design: Design, source: Source, repeats: int = 1, whole_groups: bool = True
) -> Scheme:
    """`folds` is None, a count, "loo", a column's name, a label by row, splits, or a scheme."""
    lookup = partial(labels_by_row, source)
    scheme: Scheme
    if isinstance(folds, Scheme):
        scheme = folds.bound(lookup)
    elif folds is None or isinstance(folds, Number):
        scheme = KFold(folds if folds is None else whole_number("folds", folds, 2))
    elif lists_splits(folds):
        scheme = ListedSplits.of(folds, source.rows)
    elif isinstance(folds, str) and folds.strip().lower() == "loo":
        scheme = LeaveOneOut()
    elif isinstance(folds, str) and source.find(folds) is None:
        raise ShortlistError(
            f'Unknown folds "{folds}". Give a count, "loo", the name of a column of fold labels, '
            "a label for each row, or a scheme such as KFold."
        )
    else:
        scheme = GivenFolds(lookup(folds, "fold"))
    if whole_number("repeats", repeats, 1) > 1:
        if not isinstance(scheme, KFold):
            raise ShortlistError("Only a count of random folds can be repeated. Leave out repeats.")
        scheme = replace(scheme, repeats=repeats)
    scheme.check(sample_of(as_resampled(design, scheme, whole_groups), whole_groups))
    return scheme


def _one_column(values: object, role: str) -> Source:
    if not isinstance(values, Sized) or np.ndim(array := np.asarray(values)) != 1:
        raise ShortlistError(f"The {role} labels must be a flat list, with one for each row.")
    return as_source(pd.DataFrame({role: array}))
