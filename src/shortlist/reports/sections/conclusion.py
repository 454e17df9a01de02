"""What the data say, in plain words. Every number here stands in a table of a later section."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shortlist.criteria import CV
from shortlist.errors import counted, listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections.performance import skill
from shortlist.reports.sections.stability import MOSTLY, above_noise
from shortlist.results.set_summary import verdict, what_was_tried
from shortlist.results.wording import percent
from shortlist.selection.uninformative import NEAR_BEST
from shortlist.tables.cells import format_value

SPOKEN_EFFECTS = 3
ONE_IN = 20  # terms of noise passes its 95th percentile


def conclusion(analysis: Analysis) -> Iterator[Block]:
    models = analysis.models
    yield " ".join([verdict(models, analysis.table), *_doubts(analysis)])
    yield " ".join([what_was_tried(models), *analysis.choices])
    if models.design.terms:
        yield from or_gap("Which terms matter", _terms(analysis))
        yield from or_gap("The effects", _effects(analysis))
    if validated := analysis.validation.value:
        yield skill(validated)
    if cautions := list(_cautions(analysis)):
        yield " ".join(cautions)


def _doubts(analysis: Analysis) -> Iterator[str]:
    models, draws = analysis.models, analysis.bootstrap.value
    if analysis.weighed and models.design.terms and models.standing().delta[0] <= NEAR_BEST:
        yield "No model is clearly better than having no terms at all."
    if draws and not (analysis.weighed and models.uncertainty):  # no weights, or none to trust
        chosen = draws.models()
        if chosen.frequency[chosen.chosen].sum() < MOSTLY:
            yield (
                "Most bootstrap draws chose another model, so these data do not choose between "
                "the models."
                if not analysis.weighed or (analysis.table.delta <= NEAR_BEST).sum() == 1
                else "Most bootstrap draws chose another model."
            )


def _terms(analysis: Analysis) -> Iterator[str]:
    models = analysis.models
    kept = [models.design.terms[place] for place in analysis.plan.constraints.kept]
    always = f" Kept in every model: {listing(kept)}." * bool(kept)
    if analysis.weighed and models.uncertainty:
        clear, unclear = above_noise(models.importance())
        text = f"The evidence stands above noise for {listing(clear)}"
        text += f", but not for {listing(unclear)}." if unclear else "."
        if not clear:
            text = "No term has more support than pure noise could earn." * bool(unclear)
        elif (count := len(clear) + len(unclear)) >= ONE_IN:
            text += f" One term of noise in twenty would do so too, and {count:,} were tried."
        yield (text + always).strip()
    elif draws := analysis.bootstrap.value:
        table = draws.inclusion()
        often = table[(table.frequency >= MOSTLY) & ~table.term.isin(kept)]
        named = (f"{r.term} ({format_value(r.frequency, 'share')})" for r in often.itertuples())
        yield (
            f"At least half of the bootstrap draws chose {listing(named)}."
            if len(often)
            else "No term was chosen in half of the bootstrap draws."
        ) + always


def _effects(analysis: Analysis) -> Iterator[Block]:
    models, design = analysis.models, analysis.models.design
    if models.uncertainty is None:
        yield (
            "The global model cannot be fitted to so few rows, so no interval holds after the "
            "search. Treat the chosen terms as leads to test on new data."
        )
        return
    table, interval = models.tidy(), f"{percent(models.level)} interval"
    clear = ((table.conf_low > 0) | (table.conf_high < 0)).to_numpy() & (design.owner >= 0)
    if not clear.any():
        yield f"No effect has a {interval} that rules out no effect at all."
        return
    sizes = np.r_[[0.0] * design.formula.intercept, analysis.standardised.estimate.abs()]
    changes = {column: _change(analysis, column) for column in np.flatnonzero(clear).tolist()}
    plain = [c for c, change in changes.items() if change and np.isfinite(sizes[c])]
    largest = sorted(plain, key=lambda column: -sizes[column])[:SPOKEN_EFFECTS]
    shown = models.tidy(exponentiate=True) if design.family.ratio else table
    lines = [_effect(analysis, shown.iloc[c], changes[c], interval) for c in largest]
    others = dict.fromkeys(design.owner[c] for c in changes if c not in plain)
    lines += _harder_effects(analysis, list(others))
    count = f"{clear.sum():,} of the {counted(int((design.owner >= 0).sum()), 'effect')}"
    yield f"The {interval} rules out no effect for {count}. With the other terms held fixed:"
    yield Items(lines)


def _change(analysis: Analysis, column: int) -> str:
    """What a coefficient is the effect of, unless other terms or columns share its variables."""
    design = analysis.models.design
    layout, place = design.encoding.layout, int(design.owner[column])
    term = design.formula.terms[place]
    own = {name for node in term.variables for name in node.names()}
    rest = (node for other in design.formula.terms if other is not term for node in other.variables)
    if len(term.variables) > 1 or term.label in layout.widths:
        return ""
    if any(own.intersection(node.names()) for node in rest):
        return ""
    if term.label not in layout.levels:
        return f"for each unit of {term.label}"
    if not layout.first_level(place, term.label):
        return ""
    return f"for {design.columns[column]} against {term.label}[{layout.levels[term.label][0]}]"


def _effect(analysis: Analysis, row: pd.Series, change: str, interval: str) -> str:
    design = analysis.models.design
    estimate, low, high = (format_value(row[c]) for c in ("estimate", "conf_low", "conf_high"))
    size, family = f"{estimate} ({interval} {low} to {high})", design.family
    if family.ratio:
        return f"The {family.ratio} is {size} {change}."
    scale = "" if family.least_squares else f", on the {family.link.name} scale"
    return f"The mean of {design.formula.response.label} differs by {size} {change}{scale}."


def _harder_effects(analysis: Analysis, places: list[int]) -> list[str]:
    if not places:
        return []
    names = listing(analysis.models.design.terms[place] for place in places)
    return [f"No single number gives the effect of {names}: see sections 6 and 9."]


def _cautions(analysis: Analysis) -> Iterator[str]:
    models, diagnostics = analysis.models, analysis.diagnostics.value
    candidates, cluster = models.candidates, models.design.origin.cluster
    if diagnostics and diagnostics.findings:
        checks = listing(dict.fromkeys(finding.check for finding in diagnostics.findings))
        yield f"Read section 4 before relying on this: the checks call for action on {checks}."
    if candidates.c_hat > 1:
        ranking = " and the ranking" * candidates.criterion.quasi
        yield f"The data are overdispersed; the intervals{ranking} allow for that."
    if cluster and candidates.criterion is not CV:
        yield (
            f"The intervals and the noise baseline allow for {cluster}, but "
            f"{candidates.criterion.title} treats the rows as independent and so favours too many "
            "terms. Judge a term by its interval."
        )
    lost = models.design.origin.rows - models.design.n
    if lost > models.design.origin.rows / 10:
        yield f"{counted(lost, 'row')} could not be used, which may bias the results (section 2)."
