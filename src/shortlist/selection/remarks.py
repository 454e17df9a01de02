"""What a candidate set's notes say."""

import numpy as np

from shortlist.core.kind import fit_design, kind_of
from shortlist.criteria import CV
from shortlist.design.design import Design
from shortlist.errors import counted, listing
from shortlist.inference.remarks import fit_notes, separating_terms
from shortlist.kernels.subsets import SEPARATED
from shortlist.selection.averaging import NEGLIGIBLE
from shortlist.selection.candidates import Candidates
from shortlist.selection.comparison import Comparison
from shortlist.selection.search import Search
from shortlist.selection.uninformative import uninformative_terms
from shortlist.tables.cells import format_value


def set_notes(candidates: Candidates) -> list[str]:
    own = _search_notes if isinstance(candidates, Search) else _comparison_notes
    return [
        *_dispersion(candidates),
        *own(candidates),  # type: ignore[arg-type]
        *_global_model(candidates),
        *_separation(candidates),
        *_uninformative(candidates),
    ]


def centring_notes(centred: Design) -> list[str]:
    means = centred.encoding.means
    at = [
        f"{name} = {format_value(round(mean[0], 12))}" if len(mean) == 1 else name
        for name, mean in means.items()
    ]
    if not at:
        return []
    return [
        "A main effect inside an interaction is taken at the mean of its numeric partners "
        f"({listing(at)}). So this table is not an equation: for that, use the best model's own."
    ]


def _dispersion(candidates: Candidates) -> list[str]:
    criterion, design, notes = candidates.criterion, candidates.design, []
    if candidates.whole.kind.ranks_by_wald(design):
        return _design_notes(candidates)
    if (c_hat := candidates.whole.c_hat) > 1:
        ranked = f", so models are ranked by {criterion.title}" * criterion.quasi
        widened = candidates.plan.errors.robust is not False
        ranked += f"{' and' if ranked else ', so'} intervals are widened" * widened
        notes.append(f"The data are overdispersed (ĉ = {c_hat:.2f} in the global model){ranked}.")
        mixed = isinstance(candidates, Comparison) and candidates.mixes_families
        if criterion.penalty and not (criterion.quasi or mixed):
            notes[0] += f' {criterion.title} ignores this and favours too many terms; use "qaicc".'
    if criterion.quasi:
        notes.append(
            f"{criterion.title} uses ĉ = {candidates.scoring.dispersion:.2f} for every model, "
            "and counts it as one parameter beyond k."
        )
    return notes


def allowed_for(design: Design) -> str:
    """What a likelihood of these rows would ignore."""
    reasons = ["the imputation"] * (len(design.completions) > 1)
    if design.sampling.is_survey:
        reasons.append("the survey's design")
    elif design.origin.cluster:
        reasons.append(f"the clusters of {design.origin.cluster}")
    return listing(reasons) or "the design"


def _design_notes(candidates: Candidates) -> list[str]:
    title, what = candidates.criterion.title, allowed_for(candidates.design)
    if candidates.adjusted:
        return [
            f"{title} is adjusted for {what}: a model is scored by Wald's test of the terms that "
            "it leaves out, and not by its own log-likelihood."
        ]
    if candidates.criterion is not CV:
        return [f'{title} cannot allow for {what} here, and favours too many terms. Use "cv".']
    chosen = (
        f"Models are ranked by cross-validation. An information criterion can allow for {what} "
        "only where the global model has finite estimates and rows to spare."
    )
    return [chosen] * (candidates.plan.criterion is None)


def _search_notes(search: Search) -> list[str]:
    notes, title = [], search.criterion.title
    if search.plan.method != "exact":
        notes.append(
            "A stepwise search is not proven exact: a model that it did not try may be better."
        )
        best = search.best_score() if search.criterion.penalty else None
        if best is not None and (lead := search.scores[0] - best) > 1e-6:
            notes[0] += f" Here the exact search finds one that is better by {lead:.3g} in {title}."
    elif not search.found.proven:
        notes.append(f"{_why_unproven(search)} {search.describe_gap(search.found)}".strip())
    if search.constraints.space.clashes.any() and search.global_fits:
        notes.append("Each effect is estimated without the terms that exclusive keeps from it.")
    if not search.count.exact:
        notes.append(
            "The models are too entangled to count exactly, so their number is an estimate."
        )
    if search.criterion.penalty and not search.enumerated:
        notes.append(
            "There are too many models to enumerate, so the table's weights are relative to the "
            f"models listed. Importance and averages are estimated by MCMC (seed {search.seed})."
        )
    allowed = np.isfinite(search.ranking.scale)
    if not allowed[: search.largest_size + 1].all():
        why = "would nearly saturate the rows" if search.size_cap else f"have no defined {title}"
        most = counted(int(allowed.sum()) - 1, "coefficient")
        notes.append(f"Models with more than {most} besides the intercept {why}, and are left out.")
    if failures := search.failures:
        notes.append(
            f"{counted(failures, 'fit')} did not converge. Each is ranked by the "
            "likelihood that it "
            "reached, which may be too low, and is marked in the table."
        )
    return notes


def _why_unproven(search: Search) -> str:
    if search.interrupted:
        cause = "Ctrl-C stopped the search"
    elif search.allowance.left <= 0:
        cause = "The time limit stopped the search"
    elif search.meter.spent > search.meter.limit:
        cause = "The search was stopped after a fixed amount of work"
    else:
        cause = "The search rests on fits whose optima may be only local"
    return f"{cause}, so the ranking is not proven exact."


def _comparison_notes(comparison: Comparison) -> list[str]:
    notes = [
        note
        for name, fit in zip(comparison.names, comparison.fits, strict=True)
        for note in fit_notes(fit, f'"{name}"')
    ]
    apart = [
        n
        for n, f in zip(comparison.names, comparison.fits, strict=True)
        if not comparison.is_on_scale(f)
    ]
    if apart:
        lead = (
            "the best model's"
            if comparison.is_on_scale(comparison.fits[0])
            else "the global model's"
        )
        notes.append(
            f"The effects are on {lead} scale. Averaged ones leave out {listing(apart)}, on "
            "another scale; averaged predictions include every model."
        )
    response = comparison.design.formula.response.label
    if any(fit.design.formula.response.label != response for fit in comparison.fits):
        notes.append(
            f"Every model is judged, and predicts, in the units of {response}. The effects are on "
            f"{comparison.reported.formula.response.label}."
        )
    unranked = [h.name for h in comparison.plan.hypotheses if h.name not in comparison.names]
    if unranked:
        notes.append(
            f"{comparison.criterion.title} is undefined for {listing(unranked)}, with too few rows "
            "for so many parameters, so the table leaves that out."
        )
    return notes


def _global_model(candidates: Candidates) -> list[str]:
    design, count = candidates.design, len(candidates.whole.parameters)
    if candidates.whole.debiased:
        return [
            f"With {count:,} coefficients for {design.n:,} rows, the effects are from the debiased "
            "lasso, and their intervals are approximate. A term that sums up many others may be "
            "credited with their effects."
        ]
    if uncertainty := candidates.whole.uncertainty:
        firth = (
            "The events are few for so many coefficients, so the effects are Firth's penalised "
            "estimates, which are finite and not inflated."
        )
        chosen = uncertainty.fit.firth and candidates.plan.errors.firth is None
        return [*fit_notes(uncertainty.fit, "the global model"), *[firth] * chosen]
    return [
        f"The global model cannot be fitted ({count:,} coefficients, {design.n:,} "
        "rows), so no interval exists that holds after the search. In its place, frequency shows "
        "how often each term is chosen when the selection is redone on bootstrap draws."
    ]


def _separation(candidates: Candidates) -> list[str]:
    separated = int((candidates.likelihoods()[0].status == SEPARATED).sum())
    if not (separated or (candidates.whole.fit and candidates.whole.fit.separation)):
        return []
    notes = []
    if separated:
        notes.append(
            f"Separation occurs in {counted(separated, 'listed model')}, ranked by the limit of "
            "the likelihood."
        )
    if candidates.likelihoods()[0].status[0] == SEPARATED:
        best = fit_design(candidates.design_of(0))
        kind = kind_of(best.design)
        if best.separation and (
            limit := kind.limit(best, "the best model", separating_terms(best))
        ):
            notes.append(f"{limit.message} {limit.advice}")
    if candidates.criterion.penalty:
        shares, parameters = candidates.moments.infinite.sum(axis=0), candidates.whole.parameters
        names = np.array(parameters.named(np.ones(len(parameters), bool)))
        if (ruined := shares > NEGLIGIBLE).any():
            parts = (
                f"{n} ({share:.1%})" for n, share in zip(names[ruined], shares[ruined], strict=True)
            )
            notes.append(
                "No finite average exists where separated models hold a share of the weight: "
                f"{listing(parts)}. Averaged predictions are not affected."
            )
        if (slight := (shares > 0) & ~ruined).any():
            notes.append(
                f"The full average of {listing(names[slight])} leaves out separated models, which "
                f"hold under {NEGLIGIBLE:.1%} of the weight."
            )
    return notes


def _uninformative(candidates: Candidates) -> list[str]:
    terms = [candidates.design.terms[term] for term in uninformative_terms(candidates)]
    if not terms:
        return []
    each = "It" if len(terms) == 1 else "Each"
    return [
        f"Uninformative: {listing(terms)}. {each} is in a near-best model only because a parameter "
        f"costs so little {candidates.criterion.title}; it adds nothing to the same "
        "model without it."
    ]
