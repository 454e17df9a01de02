"""The tables of a model set's effects, for its summary and for the report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.errors import listing
from shortlist.inference.coefficients import as_ratios
from shortlist.inference.variables.curves import readable_parameters
from shortlist.results.findings import RATE
from shortlist.results.model import Model
from shortlist.selection.candidates import Candidates
from shortlist.tables.cells import capitalised, format_value, percent
from shortlist.tables.document import Table
from shortlist.tables.rounding import with_interval

SHOWN_TERMS = 60


def source_of_effects(candidates: Candidates) -> str:
    """Where there are intervals: a sentence that lacks its full stop."""
    whole, level = candidates.whole, percent(candidates.level)
    assert whole.intervals is not None
    kind, source = ("approximate ", "debiased lasso") if whole.debiased else ("", "global model")
    return (
        f"Estimates and {kind}{level} confidence intervals come from the {source} "
        f"({whole.intervals.method})"
    )


def effects_table(candidates: Candidates, table: pd.DataFrame) -> Table:
    whole, sentences = candidates.whole, []
    if whole.intervals:
        alone = "; a kept term is judged alone" * bool(whole.kept)
        sentences.append(f"{source_of_effects(candidates)}, so the search does not affect them.")
        sentences.append(f"A clear effect passes {RATE}{alone}.")
    if "frequency" in table:
        sentences.append(
            "Frequency is the share of bootstrap draws in which the selection chose the term."
        )
    if "averaged" in table and candidates.criterion.penalty:
        sentences.append("Averaged is the mean over all models by weight.")
    if (about := described(candidates.design)).scale:
        sentences.append(about.reading or f"Effects are on the {about.scale} scale.")
    shown = [name for name in table.dropna(axis=1, how="all") if whole.intervals or name != "clear"]
    table, rows = _shortened(candidates, table)
    judged = whole.parameters.effects[table.index]  # an intercept or a threshold is no effect
    marked = table.assign(clear=table.clear.map(format_value).where(judged, ""))
    return Table("effects", "Effects", table, " ".join(sentences), {}, rows, shown, marked)


def _shortened(candidates: Candidates, table: pd.DataFrame) -> tuple[pd.DataFrame, int | None]:
    """Some rows of `tidy()`, and how many to show. If not all, the kept and the clearest lead."""
    whole = candidates.whole
    if whole.intervals and (whole.fit or len(table) <= SHOWN_TERMS):
        return table, None
    doubt = table.p_value if whole.intervals else -table.frequency
    searched = ~np.isin(whole.parameters.owner[table.index], [-1, *whole.kept])
    return table.iloc[np.lexsort([doubt, searched])], SHOWN_TERMS


def hypotheses_table(models: Mapping[str, Model], level: float) -> Table:
    """Each hypothesis's own effects, side by side."""
    tables, columns, curves = [], {}, ""
    units: dict[str, list[str]] = {}
    for name, model in models.items():
        description, effects = described(model.design), model.fit.parameters.effects
        unit = (
            f"{description.ratio}s"
            if description.ratio
            else f"effects on the {description.scale} scale"
            if description.scale
            else "differences"
        )
        units.setdefault(unit, []).append(name)
        if description.ratio and (effects != (readable := readable_parameters(model.design))).any():
            effects, curves = readable, " A curve, and what interacts with it, has no single ratio."
        own = model.tidy(exponentiate=bool(description.ratio))[effects]
        own = own[[*model.fit.parameters.labels(), "estimate", "conf_low", "conf_high"]]
        tables.append(own.assign(model=name, scale=unit))
        cells = map(with_interval, own.estimate, own.conf_low, own.conf_high)
        columns[f'"{name}"'] = dict(zip(model.fit.parameters.named(effects), cells, strict=True))
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "model", table.pop("model"))
    beside = pd.DataFrame({name: cells for name, cells in columns.items() if cells}).fillna("")
    beside.insert(0, "term", beside.index)
    what = listing(
        unit + f" ({listing(names)})" * (len(units) > 1) for unit, names in units.items()
    )
    caption = (
        f"{capitalised(what)}, with {percent(level)} intervals. Each holds for its "
        f"hypothesis as planned; those of the winner alone would flatter it.{curves}"
    )
    shown = beside.reset_index(drop=True)
    return Table("hypotheses", "Each hypothesis's own effects", table, caption, shown_frame=shown)


def ratios_table(candidates: Candidates, table: pd.DataFrame) -> Table | None:
    ratio, effects = described(candidates.design).ratio, readable_parameters(candidates.centred)
    if not (ratio and candidates.whole.intervals and effects.any()):
        return None
    table, rows = _shortened(candidates, as_ratios(table[effects], candidates.design))
    table = table.drop(columns=table.columns.intersection(["std_error", "p_value", "weight"]))
    shown = list(table.dropna(axis=1, how="all"))
    caption = "The same effects as ratios, where 1 means no effect."
    return Table("ratios", f"{capitalised(ratio)}s", table, caption, {}, rows, shown)
