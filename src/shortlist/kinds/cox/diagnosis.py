"""A fit's residuals, and its checks: proportional hazards, curvature and influence."""

import numpy as np
import pandas as pd
from scipy import special

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import (
    ALARM,
    MOST_FINDINGS,
    Check,
    Diagnosis,
    Finding,
    rows_to_look_at,
)
from shortlist.core.uncertainty import Test
from shortlist.errors import choice
from shortlist.inference.diagnostics.rewriting import straight_columns, with_terms, without
from shortlist.kinds.cox.fit import PartialFit, event_count
from shortlist.kinds.cox.proportional import proportional_hazards
from shortlist.kinds.cox.score_tests import AddedColumns, refitted

MATTERS = 0.01  # a fault's test statistic for each event: about its squared correlation
FEW_VALUES = 6  # of a number that can serve as strata
LEAST_PULL, PULL_RATIO = 2.0, 40  # squared standard errors; and times the average row's pull
AT_ONCE = 16  # predictors, so that memory stays near the design's own


def residuals(fit: PartialFit, kind: str) -> Floats:
    """A martingale residual is the events observed less those expected."""
    kind = choice("kind of residual", kind, ("deviance", "martingale", "response"))
    events, expected = fit.design.y, np.maximum(fit.point.expected / fit.design.weights, 0)
    martingale = events - expected
    if kind != "deviance":
        return martingale
    squares = -2 * (martingale + special.xlogy(events, expected))
    return np.sign(martingale) * np.sqrt(np.maximum(squares, 0))


def pulls(fit: PartialFit) -> tuple[Floats, Flags]:
    """By how many standard errors each row moves the estimates, squared; and the outstanding."""
    counts = fit.design.counts
    scores = fit.point.scores(fit.x) @ fit.root / counts[:, None]
    pull = (scores**2).sum(axis=1)
    return pull, pull > max(LEAST_PULL, PULL_RATIO * np.average(pull, weights=counts))


def diagnose(fit: PartialFit, over_time: bool) -> Diagnosis:
    design, (pull, flagged) = fit.design, pulls(fit)
    cooks = pull / max(fit.rank, 1)
    columns = {
        "row": design.rows + 1,
        "fitted": fit.predictor.predict(design.data),
        "residual": residuals(fit, "deviance"),
        "cooks_distance": cooks,
        "flagged": flagged,
    }
    findings = [_pulling(fit, pull, flagged)] if flagged.any() else []
    checks = [
        proportionality(fit) if over_time else None,
        _curvature(fit),
        Check("influence", "largest Cook's distance", cooks.max(), findings=findings),
    ]
    return Diagnosis([check for check in checks if check], pd.DataFrame(columns, index=design.rows))


def _pulling(fit: PartialFit, pull: Floats, flagged: Flags) -> Finding:
    worst = np.flatnonzero(flagged)[np.argsort(-pull[flagged], kind="stable")]
    rows, advice = rows_to_look_at(fit.design.rows[worst])
    message = (
        f"The fit leans on {rows}: {'the first' if len(worst) > 1 else 'it'} alone moves the "
        f"estimates by about {np.sqrt(pull[worst[0]]):.1f} standard errors."
    )
    return Finding("influence", message, advice)


def proportionality(fit: PartialFit) -> Check | None:
    tests = proportional_hazards(fit).iloc[:-1].dropna()
    if tests.empty:
        return None
    adjusted = np.minimum(tests.p_value * len(tests), 1)
    failed = tests[(adjusted < ALARM) & (tests.statistic > MATTERS * event_count(fit.design))]
    findings = [_changing(fit, place) for place in failed.sort_values("p_value").index]
    largest = tests.statistic.max()
    return Check(
        "proportional hazards", "largest χ²", largest, adjusted.min(), findings[:MOST_FINDINGS]
    )


def _changing(fit: PartialFit, place: int) -> Finding:
    design, name = fit.design, "proportional hazards"
    term = design.terms[place]
    message = f"The hazard ratio of {term} changes over time, so its estimate is only an average."
    few = len(np.unique(design.x[:, design.owner == place], axis=0)) <= FEW_VALUES
    single = len(design.formula.terms[place].variables) == 1
    if single and (few or term in design.encoding.layout.levels):
        advice = f"If {term} is only adjusted for, give each of its levels a baseline of its own."
        return Finding(name, message, advice, f"{without(design, [place])} + strata({term})")
    advice = (
        "See how in plot('proportional_hazards'). To model it, split each row's time into periods, "
        f"and let {term} have an effect in each."
    )
    return Finding(name, message, advice)


def _curvature(fit: PartialFit) -> Check | None:
    """Of the bends that pass, only the strongest is sure: it can make a correlate seem to bend."""
    design, tests = fit.design, dict[int, Test]()
    columns = [column for column in straight_columns(design) if not fit.redundant[column - 1]]
    for first in range(0, len(columns), AT_ONCE):
        block = columns[first : first + AT_ONCE]
        powers = _powers(fit, block)
        curved = fit.point.curved(powers)
        added = AddedColumns(fit, fit.point.scores(powers), powers.T @ curved, curved.T @ fit.x)
        tests |= {c: added.test(np.tile(np.equal(block, c), 2)) for c in block}
    tests = {column: test for column, test in tests.items() if test.p_value >= 0}
    if not tests:
        return None
    column = min(tests, key=lambda column: (tests[column].p_value, -tests[column].statistic))
    # A cube's score is far from normal in small samples, so a refit has the last word.
    test, term = refitted(fit, _powers(fit, [column])), design.terms[design.owner[column]]
    adjusted, findings = min(test.p_value * len(tests), 1.0), []
    if adjusted < ALARM and test.statistic > MATTERS * event_count(design):
        new = [f"I({term}^{degree})" for degree in range(2, test.df + 2)]
        message = f"The effect of {term} bends in a way that the model misses."
        advice = f"Add curvature in {term}, with {' + '.join(new)}."
        findings.append(Finding("curvature", message, advice, with_terms(design.formula, new)))
    return Check("curvature", "largest χ² of a bend", test.statistic, adjusted, findings)


def _powers(fit: PartialFit, columns: list[int]) -> Floats:
    """The squares of these columns of the design, and then their cubes."""
    values = fit.x[:, np.array(columns) - 1]
    values = values / np.abs(values).max(axis=0)
    return np.hstack([values**2, values**3])
