"""The tables of a candidate set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.core.uncertainty import critical_value
from shortlist.criteria import ADJ_R2, AIC, AICC, BIC, CP, CV
from shortlist.design.formula import Formula
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED, SEPARATED, Models
from shortlist.selection.averaging import average
from shortlist.selection.candidates import Candidates
from shortlist.selection.comparison import Comparison
from shortlist.selection.hypotheses import family_names
from shortlist.selection.scoring import Scoring
from shortlist.selection.search import Search

STATUS = {CONVERGED: "", SEPARATED: "separated", NOT_CONVERGED: "did not converge"}
NOISE_QUANTILE = 0.95


def ranked_table(candidates: Candidates) -> pd.DataFrame:
    models, k, loglik = candidates.likelihoods()
    columns: dict[str, object] = {"terms": _terms(candidates, models)}
    if isinstance(candidates, Comparison):
        terms = _told_apart([fit.design.formula for fit in candidates.fits])
        columns = {"model": candidates.names, "terms": terms}
        if len(set(families := family_names([fit.design for fit in candidates.fits]))) > 1:
            columns["family"] = families
    columns |= {"k": k, "loglik": loglik, "deviance": models.deviance}
    columns[candidates.criterion.name] = candidates.scores
    if candidates.curve:
        columns["std_error"] = candidates.curve.std_error
    columns |= {"delta": candidates.deltas, "weight": candidates.weights}
    if candidates.criterion.penalty:
        with np.errstate(over="ignore"):
            ratios = np.exp(candidates.deltas / 2)
        columns |= {"cumulative": candidates.weights.cumsum(), "evidence_ratio": ratios}
    return pd.DataFrame(columns | _status(models))


def size_table(candidates: Candidates) -> pd.DataFrame:
    found, losses = candidates.by_size(), candidates.whole.losses
    models, plain = candidates.as_fitted(found.models), Scoring(AIC, losses)
    columns: dict[str, object] = {
        "size": models.size,
        "terms": _terms(candidates, models),
        "deviance": models.deviance,
    }
    if losses.squares:
        fitted = models._replace(loss=models.deviance) if candidates.adjusted else models
        has_variance = candidates.global_fits
        cp = candidates.scoring_by(CP) if has_variance else Scoring(CP, losses, np.nan)
        columns["r2"] = plain.r2(fitted)
        columns["adj_r2"] = Scoring(ADJ_R2, losses).scores(fitted)
        columns["cp"] = cp.scores(fitted)
        columns["cp_mse"] = (models.deviance + 2 * models.size * cp.dispersion) / cp.n
    elif not candidates.adjusted or isinstance(candidates, Search):
        columns["loglik"] = plain.loglik(models)
    scorings = [] if losses.quasi else [candidates.scoring_by(c) for c in (AIC, AICC, BIC)]
    for scoring in (*scorings, candidates.scoring):
        columns[scoring.criterion.name] = scoring.scores(found.models)
    if candidates.criterion is CV and candidates.curve and isinstance(candidates, Search):
        for name, values in zip(("cv", "cv_std_error"), candidates.curve, strict=True):
            by_size = dict(zip(candidates.found.models.size, values, strict=True))
            columns[name] = [by_size.get(size, np.nan) for size in models.size]
    if found.bound is not None and not candidates.adjusted:
        columns["deviance_bound"] = models.deviance - np.maximum(
            models.loss - found.bound[models.size], 0
        )
    return pd.DataFrame(columns | _status(models))


def importance_table(candidates: Candidates) -> pd.DataFrame:
    moments, noise = candidates.moments, candidates.noise(_chance_inflation(candidates))
    columns = {"term": list(candidates.design.terms), "weight": np.clip(moments.importance, 0, 1)}
    if moments.importance_error is not None:
        columns["mc_error"] = moments.importance_error
    columns |= {"noise": noise.mean(axis=1), "noise_95": np.quantile(noise, NOISE_QUANTILE, axis=1)}
    return pd.DataFrame(columns).sort_values(
        "weight", ascending=False, kind="stable", ignore_index=True
    )


def average_table(candidates: Candidates, kind: str) -> pd.DataFrame:
    averaged = average(candidates, kind)
    errors = {} if averaged.mc_errors is None else {"mc_error": averaged.mc_errors}
    return candidates.whole.parameters.labels(
        estimate=averaged.estimates, std_error=averaged.std_errors, **errors
    )


def _chance_inflation(candidates: Candidates) -> Floats:
    """By term: how far a variation of the rows that the ranking ignores flatters noise."""
    whole, count = candidates.whole, len(candidates.design.terms)
    if candidates.adjusted:
        return np.ones(count)
    least = np.full(count, max(whole.c_hat / candidates.widening, 1.0))
    grouped = bool(whole.design.formula.random)  # few groups flatter a term that is set by group
    settled = whole.losses.fixed_variance and not (grouped or whole.design.sampling.is_complex)
    if settled or not (uncertainty := whole.uncertainty) or not (grouped or uncertainty.departs):
        return least
    fit, tails = uncertainty.fit, critical_value(NOISE_QUANTILE, uncertainty.df)
    with np.errstate(divide="ignore", invalid="ignore"):
        effects = (uncertainty.std_errors * tails / critical_value(NOISE_QUANTILE)) ** 2 / (
            fit.unscaled_variances * fit.dispersion * candidates.widening
        )
    by_term = pd.Series(effects).replace(np.inf, np.nan).groupby(fit.parameters.owner).mean()
    return np.fmax(by_term.reindex(range(count)).to_numpy(), least)


def standing_table(candidates: Candidates) -> pd.DataFrame:
    """Where the null and the global model stand, whether or not the set admits them."""
    criterion, listed, rows = candidates.criterion, candidates.found.models.inside, []
    best = (
        np.nanmax(candidates.scores) if criterion.higher_is_better else np.nanmin(candidates.scores)
    )
    for name, held in (("null", False), ("global", True)):
        inside = np.full(listed.shape[1], held)
        same = (listed == inside).all(axis=1)
        if held and isinstance(candidates, Comparison):
            same &= [candidates.is_like_global(fit) for fit in candidates.fits]
        places = np.flatnonzero(same)
        score = candidates.scores[places[0]] if len(places) else candidates.score_of(inside)
        rank = places[0] + 1 if len(places) and candidates.found.proven else np.nan
        rows.append(
            (name, rank, score, best - score if criterion.higher_is_better else score - best)
        )
    return pd.DataFrame(rows, columns=["model", "rank", criterion.name, "delta"])


def _terms(candidates: Candidates, models: Models) -> list[str]:
    return candidates.design.formula.describe(models.inside)


def _told_apart(formulas: Sequence[Formula]) -> list[str]:
    """Each one's terms, and its random effects and response if those differ among them."""
    texts = [each.describe(np.ones((1, len(each.terms)), bool))[0] for each in formulas]
    pieces = [tuple(piece.label for piece in each.structure) for each in formulas]
    if len(set(map(frozenset, pieces))) > 1:
        texts = [" + ".join([text, *own]) for text, own in zip(texts, pieces, strict=True)]
    if len({each.response.label for each in formulas}) > 1:
        texts = [f"{f.response.label} ~ {text}" for f, text in zip(formulas, texts, strict=True)]
    return texts


def _status(models: Models) -> dict[str, object]:
    if (models.status == CONVERGED).all():
        return {}
    return {"status": [STATUS[status] for status in models.status.tolist()]}
