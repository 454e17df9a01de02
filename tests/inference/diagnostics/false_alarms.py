"""Prints the false-alarm rates of docs/methods.md.

python -m tests.inference.diagnostics.false_alarms ROWS PREDICTORS DATA_SETS
"""

import sys
from collections import Counter

import numpy as np

from tests.inference.diagnostics.clean import KINDS, clean_model


def alarms(kind, rows, predictors, count):
    """For each clean data set, the checks that call for action."""
    rng = np.random.default_rng([rows, predictors, list(KINDS).index(kind)])
    models = (clean_model(kind, rows, predictors, rng) for _ in range(count))
    return [{finding.check for finding in model.diagnose().findings} for model in models]


if __name__ == "__main__":
    rows, predictors, count = map(int, sys.argv[1:])
    for kind in KINDS:
        raised = alarms(kind, rows, predictors, count)
        causes = Counter(check for checks in raised for check in checks)
        print(f"{kind:14} {sum(map(bool, raised))} of {count}", dict(causes), flush=True)
