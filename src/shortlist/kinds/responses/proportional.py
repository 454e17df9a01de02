"""Whether each term of an ordinal model acts alike at every threshold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shortlist.core.diagnosis import ALARM, MOST_FINDINGS, Check, Finding
from shortlist.core.uncertainty import Test, tests_table
from shortlist.errors import listing
from shortlist.kinds.responses.added import added_test, new_columns
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.numerics.model import Part
from shortlist.kinds.responses.thresholds import (
    LOWER,
    UPPER,
)

MATTERS = 0.02  # a gain in deviance, for each row
MOST_TESTED = 200  # the coefficients that the tests of proportional odds add, for a summary


def is_testable(fit: PartsFit) -> bool:
    effects = int(fit.parameters.effects.sum())
    added = effects * (len(fit.solution) - effects - 1)
    return 0 < added <= MOST_TESTED


def tests_by_term(fit: PartsFit) -> pd.DataFrame:
    design, parts, tests = fit.design, fit.model.parts, []
    for term in range(len(design.terms)):
        own = new_columns(design.x[:, design.owner == term], np.ones((design.n, 1)))
        # The first threshold keeps the common effect.
        lines = {k: parts[k].x[:, 1:, None] * own[:, None] for k in (UPPER, LOWER)}
        added = {k: Part(np.arange(x[0].size), x.reshape(design.n, -1)) for k, x in lines.items()}
        tests.append(added_test(fit, added) if lines[UPPER].size else Test(0, np.nan, np.nan, ""))
    table = tests_table(tests)
    table.insert(0, "term", list(design.terms))
    return table


def check(fit: PartsFit) -> Check | None:
    if not is_testable(fit) or (tests := tests_by_term(fit).dropna()).empty:
        return None
    name, design, findings = "proportional odds", fit.design, []
    p_values = np.minimum(tests.p_value * len(tests), 1.0)
    rises = tests.statistic * np.where(tests.test.str.contains("F"), tests.df, 1)
    gains = (rises - tests.df) / design.observations
    if len(faulty := tests.term[(p_values < ALARM) & (gains > MATTERS)]):
        message = (
            f"The effect of {listing(faulty, most=MOST_FINDINGS)} differs from one threshold "
            "to another, so its one coefficient is only an average."
        )
        advice = 'Use the family "multinomial", which gives each level its own.'
        formula = str(replace(design.formula, offsets=(), structure=()))
        findings.append(Finding(name, message, advice, formula, "multinomial"))
    return Check(name, "largest test statistic", tests.statistic.max(), p_values.min(), findings)
