"""Frequency tables, whose rows are cells and whose weights count individuals.

Holding out a cell of events would leave its twin of non-events alone to train on, so such a table
is split and drawn by individual.
"""

from dataclasses import replace

import numpy as np

from shortlist.design.design import Design
from shortlist.design.weighting import repeated
from shortlist.splits.scheme import Scheme

NOTE = "Resampling treats each of the counted individuals as a row."
AFFORDABLE = 200_000  # individuals


def by_individual(design: Design) -> Design:
    """With a row of weight 1 for each individual."""
    assert design.sampling.counts is not None
    uncounted = replace(design, data=replace(design.data, counts=None))
    rows = uncounted.take(repeated(design.sampling.counts))
    sampling = replace(rows.sampling, meaning=None, factor=None, individuals=np.arange(rows.n))
    response = replace(rows.response, weights=sampling.prior)
    return replace(rows, response=response, sampling=sampling, notes=(*design.notes, NOTE))


def as_scored(design: Design) -> Design:
    """Where cells stay whole, individuals only give truer intervals, so too many are spared.

    So are training rows with `weights`, which keep one prediction each.
    """
    counted = design.data.counts is not None and design.n < design.observations <= AFFORDABLE
    return by_individual(design) if counted else design


def as_resampled(design: Design, scheme: Scheme | None = None, whole_groups: bool = True) -> Design:
    """The design whose rows a scheme splits, or without one, that a bootstrap draws."""
    grouped = whole_groups and not (design.clusters is None and design.response.groups is None)
    if grouped or not (scheme is None or scheme.splits_rows):
        return design if scheme is None else as_scored(design)
    return by_individual(design) if design.n < design.observations else design
