"""SPSS, Stata and SAS files."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from shortlist.data.reading import read_table
from shortlist.data.source import as_source
from shortlist.errors import ShortlistError
from tests.data.tables import plain, typed

SPSS, STATA, SAS = pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport
DAY = 86_400
MARCH_1 = datetime.date(2020, 3, 1)
SINCE_1960 = (MARCH_1 - datetime.date(1960, 1, 1)).days
SINCE_1582 = (MARCH_1 - datetime.date(1582, 10, 14)).days


@pytest.fixture
def saved(tmp_path):
    def save(write, columns, **about):
        write(pd.DataFrame(columns), tmp_path / "table", **about)
        return tmp_path / "table"

    return save


@pytest.mark.parametrize(
    ("write", "formats", "stored", "meant"),
    [
        (SPSS, "TIME8 TIME11.2 DTIME12", 36 * 3600, pd.Timedelta(hours=36)),
        (SAS, "TIME8. HHMM5. HOUR4. MMSS8. TOD8.", 36 * 3600, pd.Timedelta(hours=36)),
        (SAS, "TIME9.", -5400, pd.Timedelta(minutes=-90)),
        (STATA, "%tcHH:MM %tcHH:MM:SS", 36 * 3600_000, pd.Timedelta(hours=36)),
        (SPSS, "DATE11 ADATE10 MOYR8 DATETIME20", SINCE_1582 * DAY, "2020-03-01"),
        (SAS, "DATE9. YYMMDDN8. MONYY7. WORDDATE18. E8601DA10.", SINCE_1960, "2020-03-01"),
        (SAS, "DATETIME20. DTDATE9. E8601DT19. TOD8.", SINCE_1960 * DAY + 60, "2020-03-01 00:01"),
        (STATA, "%td %d %-td %tdDD/NN/CCYY %tdMon_dd,_CCYY %dD_m_Y", SINCE_1960, "2020-03-01"),
        (STATA, "%tc %tcDDmonCCYY_HH:MM %tcHH:MM", SINCE_1960 * DAY * 1000, "2020-03-01"),
        (STATA, "%tw", 60 * 52 + 2, "2020-01-15"),
        (STATA, "%tm %tmCCYY-NN", 60 * 12 + 2, "2020-03-01"),
        (STATA, "%tq", -1, "1959-10-01"),
        (STATA, "%th", 121, "2020-07-01"),
        (STATA, "%ty %9.0g %10.2f", 2020, 2020),
        (SAS, "BEST12. DOLLAR8.2 COMMA8.", 2020, 2020),
        (SPSS, "F8.2 DOLLAR8 MONTH3", 11, 11),
        (SPSS, "N4", 311, "0311"),
        (SAS, "Z4.", 311, "0311"),
        (STATA, "%04.0f", 311, "0311"),
    ],
)
def test_a_display_format_tells_what_a_number_means(saved, write, formats, stored, meant):
    displays = {f"V{at}": display for at, display in enumerate(formats.split())}
    columns = {name: [float(stored), np.nan] for name in displays} | {"Y": [1.0, 2]}
    frame = read_table(saved(write, columns, variable_format=displays))
    meant = pd.Timestamp(meant) if isinstance(meant, str) and "-" in meant else meant
    assert {name: frame[name][0] for name in displays} == dict.fromkeys(displays, meant)
    assert frame[list(displays)].iloc[1].isna().all()


def test_one_impossible_date_blocks_only_its_column(saved):
    columns = {"day": [1.0, 2, 99_999_999], "y": [4.0, 5, 6]}
    source = as_source(saved(STATA, columns, variable_format={"day": "%td"}))
    assert plain(source.column("y")) == [4, 5, 6]
    with pytest.raises(ShortlistError, match='"day", row 3'):
        source.column("day")


@pytest.mark.parametrize("write", [SPSS, STATA, SAS])
def test_variable_labels_are_titles(saved, write):
    path = saved(write, {"M": [1.0, 2], "Y": [3.0, 4]}, column_labels={"M": "Mass (g)"})
    assert as_source(read_table(path).iloc[::-1]).titles == {"M": "Mass (g)"}


@pytest.mark.parametrize("write", [SPSS, STATA])
def test_labels_keep_their_codes(saved, write):
    labels = {"x": {0: "never", 2: "between", 3: "between", 10: "always"}}
    frame = read_table(saved(write, {"x": [10, 0, 3, 2]}, variable_value_labels=labels))
    column = as_source(frame.iloc[:3]).column("x")
    assert column.levels == ("never", "between (2)", "between (3)", "always")
    assert column.without_unused().numbers == (0, 3, 10)
    assert column[np.array([2, 0])].as_numbers().tolist() == [3, 10]


@pytest.mark.parametrize("missing", [[8, 9], ["Unsure", "Refused"], {"x": [8, 9]}])
def test_missing_finds_labelled_codes(saved, missing):
    labels = {"x": {1: "Poor", 5: "Good", 8: "Unsure", 9: "Refused"}}
    path = saved(SPSS, {"x": [1.0, 2, 3, 4, 5, 8, 9]}, variable_value_labels=labels)
    assert typed(read_table(path, missing=missing)) == {"x": [1, 2, 3, 4, 5, None, None]}


def test_labelled_codes_for_unknown_are_no_scores(saved):
    labels = {"x": {1: "Low", 2: "Middle", 3: "High", 99: "Refused"}}
    source = as_source(saved(SPSS, {"x": [1.0, 2, 3, 99] * 2}, variable_value_labels=labels))
    with pytest.raises(ShortlistError, match=r"has 99 .* I\(as.numeric\(x\)\)"):
        source.refuse_codes("x")


def test_spss_labels_and_missing_values(tmp_path):
    frame = pd.DataFrame({"dose": [2.0, 1, 9], "age": [30.0, 99, 85], "rank": [1.0, 2, 3]})
    labels = {"dose": {1: "low", 2: "high", 9: "refused"}, "age": {85: "85 or more"}}
    path = tmp_path / "trial.sav"
    missing = {"dose": [9], "age": [99]}
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges=missing)
    assert typed(path) == {"dose": ["high", "low", None], "age": [30, None, 85], "rank": [1, 2, 3]}
    assert as_source(path).column("dose").levels == ("low", "high")


def test_stata_labels_and_missing_values(tmp_path):
    frame = pd.DataFrame({"dose": [2, 1, "a"], "day": [datetime.date(1970, 1, 3)] * 3})
    path = tmp_path / "trial.dta"
    labels = {"dose": {1: "low", 2: "high", "a": "refused"}}
    pyreadstat.write_dta(
        frame, path, variable_value_labels=labels, missing_user_values={"dose": ["a"]}
    )
    assert typed(path) == {"dose": ["high", "low", None], "day": [2, 2, 2]}
