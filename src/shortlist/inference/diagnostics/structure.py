"""Checks of what the data can support: size, redundancy, rare levels and separation."""

import numpy as np

from shortlist.core.diagnosis import MOST_FINDINGS, Check, Finding
from shortlist.core.fit import Fit
from shortlist.core.kind import kind_of
from shortlist.errors import counted, listing
from shortlist.inference.diagnostics.rewriting import without
from shortlist.inference.remarks import separating_terms

TOO_FEW, ENOUGH = 5, 10  # rows or events for each coefficient
RARE_ROWS, RARE_SHARE = 5, 0.25  # a rare level is under both: rows, and share of an even split


def sample_size(fit: Fit) -> Check | None:
    design, name = fit.design, "sample size"
    slopes = int((fit.parameters.effects & ~(fit.redundant & (fit.df_residual > 0))).sum())
    if slopes < 1:
        return None
    count, unit = kind_of(design).information(design)
    findings = []
    if count < TOO_FEW * slopes:
        room = int(count // ENOUGH)
        advice = "Collect more data, and until then treat the estimates as rough."
        if slopes > 1:
            advice = (
                f"Keep to about {counted(max(room, 1), 'coefficient')}, chosen beforehand or by "
                "search with max_terms, or use shrink."
            )
        message = (
            f"The sample is too small for this many terms: {count:,.0f} {unit} for "
            f"{counted(slopes, 'coefficient')}, where {ENOUGH} for each is a usual minimum."
        )
        findings.append(Finding(name, message, advice))
    return Check(name, f"{unit} per coefficient", count / slopes, findings=findings)


def redundancy(fit: Fit) -> Check:
    design, name, findings = fit.design, "redundant terms", []
    places = np.unique(fit.parameters.owner[fit.redundant & (fit.parameters.owner >= 0)])
    if len(places) and fit.df_residual > 0:  # without spare rows, the sample's size is the cause
        terms = listing(design.terms[place] for place in places)
        partners = np.setdiff1d(fit.parameters.owner[fit.entangled], [-1, *places])
        cause = "constant, or without rows"
        if len(partners):
            cause = f"determined by {listing(design.terms[place] for place in partners)}"
        message = f"Nothing is added by {listing(fit.parameters.named(fit.redundant))}: {cause}."
        whole = [place for place in places if fit.redundant[fit.parameters.owner == place].all()]
        advice = f"Remove {terms}."
        if len(whole) < len(places):
            nested = len(partners) == 1 and len(design.formula.terms[places[0]].variables) == 1
            if (
                nested
                and len(places) == 1
                and fit.entangled[fit.parameters.owner == partners[0]].all()
            ):
                places, advice = partners, f"Remove {design.terms[partners[0]]}, or else {terms}."
            else:
                advice = f"Merge levels until every combination has rows, or remove {terms}."
        findings.append(Finding(name, message, advice, without(design, places)))
    return Check(name, "redundant coefficients", int(fit.redundant.sum()), findings=findings)


def rare_levels(fit: Fit) -> Check | None:
    design, name, findings = fit.design, "rare levels", []
    formula, levels = design.formula, design.encoding.layout.levels
    factors = [label for label in formula.variables if label in levels]
    if not factors:
        return None
    total = design.n if design.data.counts is None else design.observations
    counts = {label: np.rint(design.encoding.shares[label] * total) for label in factors}
    grouped = design.response.proportions and design.weights.mean() >= RARE_ROWS
    for label, rows in counts.items():
        rare = (rows == 1) | (rows < min(RARE_ROWS, RARE_SHARE * rows.mean()))
        if grouped or not rare.any():
            continue
        named = listing(
            f'"{levels[label][code]}" ({counted(int(rows[code]), "row")})'
            for code in np.flatnonzero(rare)
        )
        message = f"{label} has too few rows to estimate {named}."
        if len(rows) > 2 and rare.mean() <= 0.5:
            these = "these levels" if rare.sum() > 1 else "this level"
            advice = f"Check the spelling, then merge {these} with the most similar in meaning."
            findings.append(Finding(name, message, advice))
        else:
            holders = [place for place, term in enumerate(formula.terms) if label in term.made_of]
            advice = f"Remove {label}{', or merge its levels into a few' * (len(rows) > 2)}."
            findings.append(Finding(name, message, advice, without(design, holders)))
    fewest = min(rows.min() for rows in counts.values())
    return Check(name, "rows in the rarest level", fewest, findings=findings[:MOST_FINDINGS])


def separation(fit: Fit) -> Check | None:
    design, name, found = fit.design, "separation", fit.separation
    if fit.firth or not (found or design.reader.tallies or design.response.proportions):
        return None
    measure = "rows predicted perfectly"
    if found is None:
        return Check(name, measure, 0)
    terms, count = separating_terms(fit), int(found.rows.sum())
    if limit := kind_of(design).limit(fit, "the model", terms):
        return Check(limit.check, "infinite estimates", found.unbounded.sum(), findings=[limit])
    message = (
        f"{counted(count, 'row')} can be predicted perfectly from {terms}, so "
        "some estimates are not finite."
    )
    advice = "Merge the levels in which the response never varies."
    if kind_of(design).offers_firth:
        advice = "Check that no term is a result of the response, then fit with firth=True."
    return Check(name, measure, count, findings=[Finding(name, message, advice)])
