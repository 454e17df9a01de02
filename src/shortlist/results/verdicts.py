"""What a validation shows, in sentences. Each verdict stands beside the difference behind it."""

from collections.abc import Iterator

import numpy as np

from shortlist.core.metrics import Metric
from shortlist.errors import listing
from shortlist.inference.calibration import smooth_curve
from shortlist.inference.performance import ANY, Estimate
from shortlist.resampling.validation import NULL, Validation
from shortlist.results.chances import ROUND_THRESHOLDS
from shortlist.tables.cells import percent
from shortlist.tables.rounding import decimals_for, rounded, with_decimals, with_interval

SLIGHT = 0.01  # a share of the error too small to prefer one procedure to another
NEGLIGIBLE = 1e-4  # likewise, too small to quote
POOR_SLOPE, POOR_RATIO = 1.25, 1.1  # as factors either way from 1, if also clearly not 1
POOR_GAP = 0.05  # between a predicted chance and the observed share
WITH_ARTICLE = ("best ", "global model", "fixed model", "lasso", "elastic net", "relaxed ")


def spoken(procedure: str) -> str:
    """As a sentence names it: "worse than average" would mean something else."""
    if procedure.startswith("stepwise"):
        return "the stepwise choice"
    if procedure.startswith(WITH_ARTICLE):
        return f"the {procedure}"
    return {"average": "the model average", "ridge": "ridge"}.get(procedure, f'"{procedure}"')


def leading_metric(validation: Validation) -> Metric:
    """The one that people quote."""
    own = validation.estimates[validation.first]
    shown = [
        m for m in validation.metrics.values() if m.headline and not np.isnan(own[m.name].value)
    ]
    return next((each for each in shown if each.chance is not None), [*shown, validation.main][0])


def error_metric(validation: Validation) -> Metric:
    """The one in which gains are stated: RMSE, as the errors are, and not its square."""
    shown = (m for m in validation.metrics.values() if m.headline and m.direction < 0)
    return next(shown, validation.main)


def skill(validation: Validation, level: float, where: str) -> str:
    """What the first procedure achieves, and whether that beats having no terms."""
    name, metric, main = validation.first, leading_metric(validation), error_metric(validation)
    own, null = validation.estimates[name][metric.name], validation.null_estimates[metric.name]
    values = own.value, *own.interval(level, metric.range)
    gain = validation.difference(NULL, name, main.name)
    least, most = gain.interval(level)
    how = "clearly better" if least > 0 else "not clearly better" if gain.value > 0 else "no better"
    return (
        f"{where}, the {metric.title} of {spoken(name)} is "
        f"{with_interval(*values, f'{percent(level)} interval')}, against "
        f"{with_decimals(null.value, decimals_for(*values))} for a "
        f"model with no terms. It is {'clearly worse' if most < 0 else how} than that model: its "
        f"gain in {main.title} is {_with_interval(gain, level)}."
    )


def contest(validation: Validation, level: float) -> str:
    """Against the first procedure, which was named beforehand. The winner would be a choice."""
    (first, *rivals), main = validation.ran, error_metric(validation)
    error = abs(validation.estimates[first][main.name].value)
    gains = {rival: validation.difference(rival, first, main.name) for rival in rivals}
    verdicts: dict[str, list[str]] = {}
    same = []
    for rival, gain in gains.items():
        low, high = gain.interval(level)
        if max(-low, high) < NEGLIGIBLE * error:
            same.append(spoken(rival))
            continue
        verdict = "is clearly worse than" if high < 0 else "is clearly better than"
        if not (high < 0 or low > 0):
            verdict = "does not clearly differ from"
        elif abs(gain.value) <= SLIGHT * error:
            verdict = "differs only slightly from"
        verdicts.setdefault(verdict, []).append(rival)
    sentences = [
        f"It {verdict} "
        + listing(
            (f"{spoken(name)} (gain {_with_interval(gains[name], level, '; ')})" for name in names),
            "or" if " not " in verdict else "and",
        )
        + "."
        for verdict, names in sorted(verdicts.items(), reverse=True)
    ]
    sentences += [f"It scores the same as {listing(same)}."] * bool(same)
    if better := verdicts.get("is clearly worse than"):
        best, metric = min(better, key=lambda name: gains[name].value), leading_metric(validation)
        own = validation.estimates[best][metric.name]
        value = rounded(own.value, *own.interval(level, metric.range))[0]
        sentences.append(f"To predict, prefer {spoken(best)}, whose {metric.title} is {value}.")
    if rivals and validation.refits:
        sentences.append(
            "These verdicts compare ways of making a model, each redone in every fold, and not "
            "the models that they made from all the rows."
        )
    return " ".join(sentences)


def calibration_caution(validation: Validation, level: float) -> str:
    """Nothing, unless the first procedure's chances cannot be taken at face value."""
    apparent = validation.ran[validation.first].apparent
    if validation.refits and np.isnan(apparent.get("calibration_slope", 0)):
        return ""  # one chance for every row, which only seems to vary from fold to fold
    if not validation.scorer.of_chances:
        return ""
    if faults := list(_calibration_faults(validation, level)):
        return f"Its chances are poorly calibrated: {'; and '.join(faults)}."
    slope = validation.estimates[validation.first]["calibration_slope"]
    if slope.value < 1 / POOR_SLOPE:
        return (
            "Its chances may be too extreme: the calibration slope is "
            f"{_with_interval(slope, level)}, where 1 is ideal."
        )
    return ""


def usefulness(validation: Validation, level: float) -> str:
    """The first procedure's calibration, and the thresholds at which acting on it pays."""
    own, metrics = validation.estimates[validation.first], validation.metrics
    slope, ratio = (
        _with_interval(own[name], level, limits=metrics[name].range)
        for name in ("calibration_slope", "observed_expected")
    )
    table = validation.scores(validation.first).net_benefit(ROUND_THRESHOLDS)
    pays = table.threshold[table.net_benefit > table.treat_all.clip(lower=0) + SLIGHT / 10]
    where = listing((f"{each:.0%}" for each in pays), most=len(table))
    benefit = f"at thresholds of {where}" if len(pays) else "at no round threshold"
    return (
        f"The calibration slope is {slope}, and the ratio of observed to expected events {ratio}; "
        f"1 is ideal for both. Its net benefit is above that of treating all or none {benefit}."
    )


def _calibration_faults(validation: Validation, level: float) -> Iterator[str]:
    sound = True
    for name, factor, ways in (
        ("calibration_slope", POOR_SLOPE, ("too extreme", "too moderate")),
        ("observed_expected", POOR_RATIO, ("too high", "too low")),
    ):
        metric, found = validation.metrics[name], validation.estimates[validation.first][name]
        low, high = found.interval(level, metric.range)
        if (high < 1 and found.value < 1 / factor) or (low > 1 and found.value > factor):
            sound = False
            yield (
                f"they are {ways[low > 1]}, with the {metric.title} at "
                f"{_with_interval(found, level, limits=metric.range)}, where 1 is ideal"
            )
    if sound:
        curve = smooth_curve(validation.scores(validation.first), level)
        gaps = np.maximum(curve.conf_low - curve.predicted, curve.predicted - curve.conf_high)
        if (gaps > POOR_GAP).any():
            yield "they are right overall, but the calibration curve strays from the diagonal"


def _with_interval(
    estimate: Estimate, level: float, joint: str = "", limits: tuple[float, float] = ANY
) -> str:
    value, low, high = rounded(estimate.value, *estimate.interval(level, limits))
    return f"{value}{joint}{low} to {high}" if joint else f"{value} ({low} to {high})"
