"""The tables of a candidate set."""

import numpy as np
import pandas as pd

from shortlist.arrays import Floats
from shortlist.criteria import ADJ_R2, AIC, AICC, BIC, CP, CV
from shortlist.inference.goodness import total_squares
from shortlist.inference.uncertainty import Uncertainty
from shortlist.kernels.subsets import CONVERGED, NOT_CONVERGED, SEPARATED, Models
from shortlist.selection.averaging import average
from shortlist.selection.candidates import Candidates
from shortlist.selection.comparison import Comparison
from shortlist.selection.search import Search
from shortlist.selection.yardstick import Yardstick

STATUS = {CONVERGED: "", SEPARATED: "separated", NOT_CONVERGED: "did not converge"}
NOISE_QUANTILE = 0.95


def ranked_table(candidates: Candidates) -> pd.DataFrame:
    models, (k, loglik) = candidates.found.models, candidates.likelihoods()
    columns: dict[str, object] = {"terms": _terms(candidates, models)}
    if isinstance(candidates, Comparison):
        formulas = [fit.design.formula for fit in candidates.fits]
        terms = [formula.describe(np.ones(len(formula.terms), bool)) for formula in formulas]
        columns = {"model": candidates.names, "terms": terms}
        if candidates.mixes_families:
            columns["family"] = [fit.family.name for fit in candidates.fits]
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
    found, design = candidates.by_size(), candidates.design
    models = found.models
    columns: dict[str, object] = {
        "size": models.size,
        "terms": _terms(candidates, models),
        "deviance": models.deviance,
    }
    if design.family.least_squares:
        variance = candidates.global_dispersion()
        columns["r2"] = 1 - models.deviance / total_squares(design)
        columns["adj_r2"] = Yardstick(ADJ_R2, design).scores(models)
        columns["cp"] = Yardstick(CP, design, variance).scores(models)
        columns["cp_mse"] = (models.deviance + 2 * models.size * variance) / design.n
    else:
        columns["loglik"] = candidates.yardstick.loglik(models)
    yardsticks = [] if design.family.quasi else [Yardstick(c, design) for c in (AIC, AICC, BIC)]
    for yardstick in (*yardsticks, candidates.yardstick):
        columns[yardstick.criterion.name] = yardstick.scores(models)
    if candidates.criterion is CV and candidates.curve and isinstance(candidates, Search):
        for name, values in zip(("cv", "cv_std_error"), candidates.curve, strict=True):
            by_size = dict(zip(candidates.found.models.size, values, strict=True))
            columns[name] = [by_size.get(size, np.nan) for size in models.size]
    if found.bound is not None:
        columns["deviance_bound"] = models.deviance - np.maximum(
            models.loss - found.bound[models.size], 0
        )
    return pd.DataFrame(columns | _status(models))


def importance_table(candidates: Candidates, inflation: Floats) -> pd.DataFrame:
    moments, noise = candidates.moments, candidates.noise(inflation)
    columns = {"term": list(candidates.design.terms), "weight": np.clip(moments.importance, 0, 1)}
    if moments.importance_error is not None:
        columns["mc_error"] = moments.importance_error
    columns |= {"noise": noise.mean(axis=1), "noise_95": np.quantile(noise, NOISE_QUANTILE, axis=1)}
    return pd.DataFrame(columns).sort_values(
        "weight", ascending=False, kind="stable", ignore_index=True
    )


def average_table(candidates: Candidates, kind: str) -> pd.DataFrame:
    averaged = average(candidates, kind)
    table = pd.DataFrame(
        {
            "term": list(candidates.design.columns),
            "estimate": averaged.estimates,
            "std_error": averaged.std_errors,
        }
    )
    return table if averaged.mc_errors is None else table.assign(mc_error=averaged.mc_errors)


def chance_inflation(candidates: Candidates, uncertainty: Uncertainty | None) -> Floats:
    """By term: how far clustering, or overdispersion that the criterion ignores, flatters noise."""
    design, allowed_for = candidates.design, candidates.widening
    if uncertainty is None or design.clusters is None:
        return np.full(len(design.terms), max(candidates.c_hat / allowed_for, 1.0))
    fit = uncertainty.fit
    with np.errstate(divide="ignore", invalid="ignore"):
        effects = uncertainty.std_errors**2 / (
            fit.unscaled_variances * fit.dispersion * allowed_for
        )
    by_term = (
        pd.Series(effects)
        .replace(np.inf, np.nan)
        .groupby(design.owner)
        .mean()
        .reindex(range(len(design.terms)))
    )
    return np.fmax(by_term.to_numpy(), 1.0)


def standing_table(candidates: Candidates) -> pd.DataFrame:
    """Where the null and the global model stand, whether or not the set admits them."""
    criterion, listed, rows = candidates.criterion, candidates.found.models.inside, []
    best = (
        np.nanmax(candidates.scores) if criterion.higher_is_better else np.nanmin(candidates.scores)
    )
    for name, held in (("null", False), ("global", True)):
        inside = np.full(listed.shape[1], held)
        places = np.flatnonzero((listed == inside).all(axis=1))
        score = candidates.scores[places[0]] if len(places) else candidates.score_of(inside)
        rank = places[0] + 1 if len(places) and candidates.found.proven else np.nan
        rows.append(
            (name, rank, score, best - score if criterion.higher_is_better else score - best)
        )
    return pd.DataFrame(rows, columns=["model", "rank", criterion.name, "delta"])


def _terms(candidates: Candidates, models: Models) -> list[str]:
    return [candidates.design.formula.describe(inside) for inside in models.inside]


def _status(models: Models) -> dict[str, object]:
    if (models.status == CONVERGED).all():
        return {}
    return {"status": [STATUS[status] for status in models.status.tolist()]}
