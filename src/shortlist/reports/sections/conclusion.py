"""What the data say, in plain words. Every number here stands in a table of a later section."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shortlist.core.kind import described
from shortlist.design.terms import Term
from shortlist.errors import counted, listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections.performance import skill
from shortlist.reports.sections.stability import MOSTLY
from shortlist.results.set_summary import above_noise, verdict, what_was_tried
from shortlist.results.wording import percent
from shortlist.selection.remarks import allowed_for
from shortlist.selection.uninformative import NEAR_BEST
from shortlist.tables.cells import format_value

SPOKEN_EFFECTS = 4
ONE_IN = 20  # terms of noise passes its 95th percentile


def conclusion(analysis: Analysis) -> Iterator[Block]:
    models = analysis.models
    headline = verdict(models, analysis.table).replace("The best ", "The best model ", 1)
    yield " ".join([headline, *_doubts(analysis)])
    gloss = ["A weight is a model's share of the evidence."] * ("a weight of" in headline)
    yield " ".join([what_was_tried(models), *analysis.choices, *gloss])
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
    if analysis.averaged and models.uncertainty:
        clear, unclear = above_noise(models.importance())
        text = f"The evidence stands above noise for {listing(clear)}"
        text += f", but not for {listing(unclear, 'or')}." if unclear else "."
        if not clear:
            other = "other " * bool(kept)
            text = f"No {other}term has more support than pure noise could earn." * bool(unclear)
        elif (count := len(clear) + len(unclear)) >= ONE_IN:
            text += f" One term of noise in twenty would do so too, and {count:,} were tried."
        if doubtful := _without_clear_interval(analysis, clear):
            text += f" Even so, the interval of {listing(doubtful)} allows for no effect."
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


def _without_clear_interval(analysis: Analysis, terms: list[str]) -> list[str]:
    """Those of one coefficient, and in no larger term, whose interval holds zero."""
    design, table = analysis.models.design, analysis.models.tidy()
    holding = set(table.term[(table.conf_low < 0) & (table.conf_high > 0)])
    margins = {place for parents in design.formula.parents for place in parents}
    columns = (np.flatnonzero(design.owner == design.terms.index(term)) for term in terms)
    return [
        term
        for term, own in zip(terms, columns, strict=True)
        if len(own) == 1
        and design.columns[own[0]] in holding
        and design.owner[own[0]] not in margins
    ]


def _effects(analysis: Analysis) -> Iterator[Block]:
    models, design = analysis.models, analysis.models.design
    if models.uncertainty is None:
        yield (
            "The global model cannot be fitted to so few rows, so no interval holds after the "
            "search. Some of the best model's terms are probably there by chance: treat them all "
            "as leads to test on new data."
        )
        return
    table, interval = models.tidy(), f"{percent(models.level)} interval"
    clear = ((table.conf_low > 0) | (table.conf_high < 0)).to_numpy() & (design.owner >= 0)
    if not clear.any():
        yield f"No effect is clear: every {interval} allows for none at all."
        return
    strength = (table.estimate / table.std_error).abs().fillna(0).to_numpy()
    changes = {column: _change(analysis, column) for column in np.flatnonzero(clear).tolist()}
    plain = [column for column, change in changes.items() if change]
    clearest = sorted(plain, key=lambda column: -strength[column])[:SPOKEN_EFFECTS]
    shown = models.tidy(exponentiate=True) if described(design).ratio else table
    lines = [_effect(analysis, shown.iloc[c], changes[c], interval) for c in clearest]
    others = dict.fromkeys(design.owner[c] for c in changes if c not in plain)
    lines += _harder_effects([design.formula.terms[place] for place in others])
    total = int((design.owner >= 0).sum())
    count = f"{clear.sum():,} of the {total:,} effects" if total > 1 else "the one effect"
    none = "a ratio of 1" if described(design).ratio else "zero"
    some = ", and only the clearest are named" * (len(plain) > len(clearest))
    yield (
        f"The {interval} excludes {none} for {count}. Each is an association with the other terms "
        f"held fixed{some}."
    )
    yield Items(lines)


def _change(analysis: Analysis, column: int) -> str:
    """What a coefficient is the effect of, unless other terms or columns share its variables."""
    design = analysis.models.design
    layout, place = design.encoding.layout, int(design.owner[column])
    term = design.formula.terms[place]
    own = {name for node in term.variables for name in node.names()}
    rest = (node for other in design.formula.terms if other is not term for node in other.variables)
    fit = analysis.models.candidates.whole.fit
    if len(term.variables) > 1 or term.label in layout.widths or (fit and fit.entangled[column]):
        return ""
    if any(own.intersection(node.names()) for node in rest):
        return ""
    if term.label not in layout.levels:
        values = design.x[:, column]
        if ((values == 0) | (values == 1)).all():
            return f"For {term.label} = 1 against 0"
        return f"For each unit more of {term.label}"
    if not layout.first_level(place, term.label):
        return ""
    return f"For {design.columns[column]} against {term.label}[{layout.levels[term.label][0]}]"


def _effect(analysis: Analysis, row: pd.Series, change: str, interval: str) -> str:
    design, values = analysis.models.design, (row.estimate, row.conf_low, row.conf_high)
    family, way = described(design), "higher"
    if not family.ratio and row.estimate < 0:
        values, way = (-row.estimate, -row.conf_high, -row.conf_low), "lower"
    estimate, low, high = map(format_value, values)
    bounds = f"({interval} {low} to {high})"
    if family.ratio:
        return f"{change}, the {family.ratio} is {estimate} {bounds}."
    mean = f"the {family.scale} of {family.mean}" if family.scale else family.mean
    return f"{change}, {mean} is {estimate} {way} {bounds}."


def _harder_effects(terms: list[Term]) -> Iterator[str]:
    """Those that no single number describes."""
    joint = [term for term in terms if len(term.variables) > 1]
    for term in joint[:SPOKEN_EFFECTS]:
        first, *others = (node.label for node in term.variables)
        yield f"The effect of {first} depends on {listing(others)} (section 6)."
    named = {label for term in joint[:SPOKEN_EFFECTS] for label in term.key}
    if rest := [term.label for term in terms if not term.key <= named]:
        yield f"No single number gives the effect of {listing(rest)} (section 6)."


def _cautions(analysis: Analysis) -> Iterator[str]:
    models, diagnostics = analysis.models, analysis.diagnostics.value
    candidates = models.candidates
    if diagnostics and diagnostics.findings:
        checks = listing(dict.fromkeys(finding.check for finding in diagnostics.findings))
        yield f"Read section 4 before relying on this: the checks call for action on {checks}."
    if (fit := candidates.whole.fit) and not fit.converged:
        yield "The global model's fit did not converge, so these numbers are unreliable."
    elif fit and fit.is_perfect:
        yield "The fit is perfect, so check whether a term is the response in another form."
    if candidates.whole.c_hat > 1 and not candidates.adjusted:
        ranking = " and the ranking" * candidates.criterion.quasi
        yield f"The data are overdispersed; the intervals{ranking} allow for that."
    if candidates.adjusted:
        yield f"The ranking and the intervals allow for {allowed_for(models.design)}."
    lost = models.design.origin.rows - models.design.table_rows
    if lost > models.design.origin.rows / 10:
        yield f"{counted(lost, 'row')} could not be used, which may bias the results (section 2)."
