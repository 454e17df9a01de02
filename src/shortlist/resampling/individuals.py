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


def by_individual(design: Design) -> Design:
    """With a row of weight 1 for each individual."""
    assert design.sampling.counts is not None
    uncounted = replace(design, data=replace(design.data, counts=None))
    rows = uncounted.take(repeated(design.sampling.counts))
    sampling = replace(rows.sampling, meaning=None, factor=None, individuals=np.arange(rows.n))
    response = replace(rows.response, weights=sampling.prior)
    return replace(rows, response=response, sampling=sampling, notes=(*design.notes, NOTE))


def needs_individuals(design: Design, scheme: Scheme | None) -> bool:
    counts = design.sampling.counts
    counted = counts is not None and design.clusters is None and bool((counts != 1).any())
    counted = counted and design.response.groups is None
    return counted and (scheme is None or scheme.splits_rows)


def as_resampled(design: Design, scheme: Scheme | None = None) -> Design:
    """The design whose rows a scheme splits, or without one, that a bootstrap draws."""
    return by_individual(design) if needs_individuals(design, scheme) else design
