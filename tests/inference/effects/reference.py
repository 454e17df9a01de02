"""R's values, and the data that they are of."""

import json
from pathlib import Path

from numpy.testing import assert_allclose

import shortlist as sl

R = json.loads((Path(__file__).parents[2] / "reference" / "effects.json").read_text())
BIRDS = sl.penguins().dropna().reset_index(drop=True).assign(w=lambda birds: birds.year - 2006)
FEW = BIRDS.iloc[::12]
INTERVAL = ["estimate", "conf_low", "conf_high"]


def assert_interval(table, expected, columns=INTERVAL, rtol=1e-6, atol=1e-6):
    for ours, theirs in zip(columns, INTERVAL, strict=True):
        assert_allclose(table[ours], expected[theirs], rtol=rtol, atol=atol)
