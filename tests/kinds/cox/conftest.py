import pandas as pd
import pytest

from tests.kinds.cox.definitions import R


@pytest.fixture
def patients():
    """The simulated cohort that reference/survival.R analyses."""
    return pd.DataFrame(R["data"])
