"""The plots of a result's gaps and imputations."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from shortlist.arrays import Floats
from shortlist.data.columns import Column, Labels, is_missing
from shortlist.design.naming import Naming
from shortlist.impute.design import imputations_of
from shortlist.impute.draws import drift
from shortlist.impute.imputations import Imputations
from shortlist.impute.wording import gap_counts
from shortlist.plots.gaps import Spread, imputed_plot, pattern_plot, trace_plot
from shortlist.results.missing import Missing, has_gaps
from shortlist.results.result import Plots, Trained

MOST_VARIABLES, MOST_PATTERNS, MOST_PANELS, MOST_CHAINS = 20, 15, 9, 20


def gap_plots(result: Trained, naming: Naming) -> Plots:
    plots: Plots = (
        {"missing": partial(_pattern_figure, result, naming)} if has_gaps(result.design) else {}
    )
    if (imputations := imputations_of(result.design)) and _observed(imputations):
        plots["imputed"] = partial(_imputed_figure, imputations, naming)
        if imputations.draws and imputations.draws.sweeps > 1:
            plots["convergence"] = partial(_convergence_figure, imputations, naming)
    return plots


def _pattern_figure(result: Trained, naming: Naming) -> Figure:
    missing = Missing.of(result.design, result.source)
    names = list(missing.gaps)[:MOST_VARIABLES]
    flags = np.array([missing.gaps[name] for name in names] or [missing.incomplete]).T
    patterns, counts = np.unique(flags, axis=0, return_counts=True)
    shown = np.argsort(-counts, kind="stable")[:MOST_PATTERNS]
    cuts = [f"The {MOST_PATTERNS} commonest of {len(counts):,} patterns"] * (
        len(shown) < len(counts)
    )
    cuts += [f"the {len(names)} emptiest columns"] * (len(names) < len(missing.gaps))
    names = names or list(result.design.origin.gaps)[:1]  # only an option's column has gaps
    return pattern_plot(
        list(map(naming.name, names)), patterns[shown], counts[shown], ", in ".join(cuts)
    )


def _observed(imputations: Imputations) -> list[str]:
    """The emptiest columns that have any value of their own."""
    return [name for name in gap_counts(imputations) if not imputations.gaps[name].all()]


def _imputed_figure(imputations: Imputations, naming: Naming) -> Figure:
    def numbers(column: Column) -> Floats:
        return column.codes.astype(float) if isinstance(column, Labels) else column

    spreads = []
    for name in _observed(imputations)[:MOST_PANELS]:
        first, gaps = imputations.tables[0][name], imputations.gaps[name]
        imputed = np.array([numbers(table[name])[gaps] for table in imputations.tables])
        levels = first.levels if isinstance(first, Labels) else None
        spreads.append(
            Spread(naming.column(name), numbers(first)[~gaps & ~is_missing(first)], imputed, levels)
        )
    return imputed_plot(spreads)


def _convergence_figure(imputations: Imputations, naming: Naming) -> Figure:
    assert imputations.draws is not None
    traces = imputations.draws.traces
    names = sorted(
        (n for n in _observed(imputations) if n in traces), key=lambda n: -drift(traces[n])
    )
    return trace_plot(
        {naming.name(name): traces[name][:MOST_CHAINS, :, 0] for name in names[:MOST_PANELS]}
    )
