import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.data.source import as_source
from shortlist.design.subset import chosen_rows

PEOPLE = as_source(
    pd.DataFrame(
        {
            "age": [12, 30, None, 70, 45],
            "site": ["A", "B", "A", None, "C"],
            "smokes": [False, True, True, False, True],
            "seen": pd.date_range("2024-01-01", periods=5, freq="MS"),
        }
    )
)


@pytest.mark.parametrize(
    ("subset", "rows"),
    [
        ("age >= 18", [1, 3, 4]),
        ("Age >= 18 & site != 'B'", [4]),
        ("age > 60 | site == 'A'", [0, 2, 3]),
        ("!site %in% c('A', 'B')", [3, 4]),
        ("!is.na(age) & !smokes", [0, 3]),
        ("smokes", [1, 2, 4]),
        ("seen >= '2024-04-01'", [3, 4]),
        (np.array([True, False, False, True, False]), [0, 3]),
        (pd.array([True, None, False, False, True]), [0, 4]),
    ],
)
def test_a_subset_chooses_the_rows_that_r_does(subset, rows):
    chosen, note = chosen_rows(subset, PEOPLE)
    assert np.flatnonzero(chosen).tolist() == rows
    assert f"{len(rows)} of the 5 rows" in note


@pytest.mark.parametrize(
    ("subset", "words"),
    [
        ("age = 30", "Write =="),
        ("age > 9 and smokes", "Write &"),
        ("age", "not TRUE or FALSE"),
        ("site == 'D'", 'level "D"'),
        ("aeg > 3", 'Did you mean "age"'),
        ("age > 99", "none of the 5 rows"),
        ([0, 1, 4], "True or False for each row"),
        (pd.Series([True, True, False, False, False]).sort_values(), "index in another order"),
        ([True, False], "2 values for 5 rows"),
    ],
)
def test_a_subset_that_cannot_be_meant_is_refused(subset, words):
    with pytest.raises(sl.ShortlistError, match=words):
        chosen_rows(subset, PEOPLE)
