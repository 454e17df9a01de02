import json
import signal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")
# A shell ignores Ctrl-C for its background jobs, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

R = json.loads((Path(__file__).parent / "reference" / "models.json").read_text())


@pytest.fixture
def table():
    """The simulated table that reference/models.R analyses."""
    return pd.DataFrame(R["data"])


@pytest.fixture
def new_rows():
    return pd.DataFrame(R["new"])
