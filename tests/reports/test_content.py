import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import shortlist as sl
from shortlist.cli.demo import FORMULA
from shortlist.reports import analysis, effort
from shortlist.reports.content import Gap, Items, Picture
from shortlist.reports.page import as_html
from tests.reports.reading import blocks, prose, shown
from tests.simulate import mixed_table, noise_table

NUMBER = r"(-?[\d,]*\d(?:\.\d+)?(?:e-?\d+)?)"
CASES = {
    "penguins": lambda: sl.report(FORMULA, sl.penguins(), replicates=20, folds=4),
    "negative": lambda: quick("I(-y) ~ a + b + f", mixed_table(0, 80), level=0.9),
    "binary": lambda: quick("y ~ a + b + f", mixed_table(2, 200, "binomial")),
    "counts": lambda: quick(
        "y ~ a + b + offset(log(t))", mixed_table(0, 150, "negbin"), family="poisson"
    ),
    "clusters": lambda: quick(
        "y ~ a + b", mixed_table(0, 80).assign(site=np.arange(80) // 4), cluster="site"
    ),
}


def quick(formula, data, **options):
    return sl.report(formula, data, replicates=10, folds=3, **options)


@pytest.fixture(scope="module", params=CASES)
def report(request):
    return CASES[request.param]()


def test_all_ten_sections_stand(report):
    assert len(report.content.sections) == 10
    assert not blocks(report, kind=Gap)
    assert all(section.blocks for section in report.content.sections)


def test_the_ranking_in_prose_is_that_of_the_table(report):
    first, second, *_ = rows = shown(report, "models")
    for text in (prose(report, 1), prose(report, 5)):
        assert f"is {first['Terms']}, with a weight of {first['Weight']}." in text
        close = sum(float(row["Δ"].replace(",", "")) <= 2 for row in rows) - 1
        assert ("these data do not choose between the models" in text) == bool(close)
        assert (f"But {close} other" if close else f"{second['Evidence ratio']} times") in text


def test_the_effects_in_prose_are_those_of_the_table(report):
    names = ("Estimate", "Lower", "Upper")
    rows = [tuple(row[key] for key in names) for row in shown(report, "variable_effects")]
    pattern = rf"{NUMBER} (higher |lower |)\(\d+% interval {NUMBER} to {NUMBER}\)"
    found = re.findall(pattern, " ".join(blocks(report, 1, Items)[0].lines))
    assert found
    for estimate, way, low, high in found:
        lower = tuple(f"-{value}" for value in (estimate, high, low))
        assert (lower if way == "lower " else (estimate, low, high)) in rows


def test_performance_and_stability_in_prose_are_those_of_the_tables(report):
    interval = rf"\(\d+% interval {NUMBER} to {NUMBER}\)"
    pattern = rf"the (\w+) of the best subset is {NUMBER} {interval}, against {NUMBER}"
    rows = {(r["Metric"].lower(), r["Procedure"]): r for r in shown(report, "performance")}
    for section in (1, 8):
        metric, *said = re.search(pattern, prose(report, section)).groups()
        row = rows[metric.lower(), "best subset"]
        assert said == [row[key] for key in ("Estimate", "Lower", "Upper", "Null")]
        gain = rf"gain (?:in [\w ]+ is )?{NUMBER}(?: \(|; ){NUMBER} to {NUMBER}"
        gains = re.findall(gain, prose(report, section))
        paired = [(r["Estimate"], r["Lower"], r["Upper"]) for r in shown(report, "differences")]
        assert sorted(gains) == sorted(paired)
    chosen = next(row for row in shown(report, "bootstrap_models") if row["Chosen"] == "yes")
    assert f"with a frequency of {chosen['Frequency']}." in prose(report, 7)


def test_the_conclusion_names_the_clear_variables_and_no_other(report):
    named = re.findall(r"(\w+) has a clear effect \(p", prose(report, 1))
    table = report.tables["variable_effects"]
    assert named and set(named) == set(table.variable[table.clear])


def test_intervals_and_p_values_are_the_global_models(report):
    assert_frame_equal(report.tables["effects"], report.models.tidy())
    tested = [name for name, table in report.tables.items() if "p_value" in table]
    assert tested == ["checks", "variable_effects", "effects"]


def test_resampling_is_that_of_the_library():
    report = quick("y ~ a * b + f", mixed_table(0), seed=4)
    rivals = ["average", "global", "ridge", "lasso"]
    validated = sl.cross_validate(report.models, 3, against=rivals, seed=4).tidy()
    columns = ["procedure", "metric", "estimate", "conf_low", "conf_high", "null"]
    assert_frame_equal(report.tables["performance"][columns], validated[columns])
    frequencies = sl.bootstrap(report.models, 10, seed=4).inclusion().set_index("term").frequency
    assert (
        report.tables["importance"].set_index("term").frequency.to_dict() == frequencies.to_dict()
    )
    with ThreadPoolExecutor(2) as executor:
        again = quick("y ~ a * b + f", mixed_table(0), seed=4, executor=executor)
    assert again.render("json") == report.render("json")


def test_a_better_procedure_is_recommended_with_its_own_figure():
    data = noise_table(0, 200, 6).assign(y=lambda t: t.sum(axis=1))
    report = quick("y ~ .", data, max_terms=1)
    name, value = re.search(
        rf"prefer (?:the )?([\w ]+), whose RMSE is {NUMBER}", prose(report, 1)
    ).groups()
    rows = [row for row in shown(report, "performance") if row["Metric"] == "RMSE"]
    assert {row["Procedure"]: row["Estimate"] for row in rows}[name] == value
    assert float(value) == min(float(row["Estimate"]) for row in rows)


def test_noise_gets_no_conclusion():
    text = prose(quick("y ~ .", noise_table(3, 50, 4)), 1)
    assert "No model is clearly better than having no terms" in text
    assert "No effect is clear" in text and "clearly better." not in text


def test_the_penguins_keep_their_credit_and_other_data_get_none(report):
    credited = report.models.design.formula.response.label == "body_mass_g"
    for text in (prose(report, 2), prose(report, 10), repr(report)):
        assert ("Gorman" in text) == credited


def test_a_section_that_cannot_be_computed_says_why():
    report = sl.report("y ~ a + b", mixed_table(0).assign(y=[1] * 3 + [0] * 57), replicates=10)
    assert len(blocks(report, kind=Gap)) == 1 and "Too few events" in prose(report, 8)
    assert any("Too few events" in note for note in report.notes)
    assert "cross-validation" not in prose(report, 10) and "effects" in report.tables


def test_an_unforeseen_failure_costs_only_its_own_part(monkeypatch):
    def fail(*_):
        raise MemoryError("no room")

    monkeypatch.setattr(analysis, "Bootstrap", fail)
    report = quick("y ~ a + b", mixed_table(0))
    assert "The bootstrap could not be computed. MemoryError: no room" in prose(report, 7)
    assert "noise_95" in report.tables["importance"] and "bootstrap" not in prose(report, 10)


def test_wide_data_get_a_stated_search_and_approximate_intervals():
    data = noise_table(0, 40, 45).assign(y=lambda t: t.y + 3 * t.x7)
    report = quick("y ~ .", data)
    assert not blocks(report, kind=Gap)
    assert "limited to 4 terms" in prose(report, 1) and "a clear effect: x7." in prose(report, 1)
    assert set(report.tables["performance"].procedure) == {
        "best subset",
        "average",
        "ridge",
        "lasso",
    }
    assert report.tables["effects"].conf_low.notna().all() and "checks" not in report.tables
    assert all("approximate" in prose(report, section) for section in (1, 6, 10))


def test_a_kept_term_opens_the_conclusion_though_it_shows_no_effect():
    data = noise_table(3, 50, 4).assign(y=lambda t: t.y + 2 * t.x0)
    text = prose(quick("y ~ .", data, keep="x2"), 1)
    assert re.match(
        r"x2 was kept in every model, and shows no clear effect \(p = .*\. For each", text
    )
    assert "1 of the 3 other variables has a clear effect: x0." in text


def test_models_too_dear_to_weigh_are_not_weighed(monkeypatch):
    monkeypatch.setattr(effort, "WEIGHING_SECONDS", 0.01)
    data = noise_table(0, 40, 80).assign(y=lambda t: t.y + 3 * t.x7 > 0)
    report = sl.report("y ~ .", data, max_terms=4, replicates=2, folds=2)
    assert not blocks(report, kind=Gap) and "no importance, noise baseline" in prose(report)
    assert as_html(report.content) and "moments" not in vars(report.models.candidates)
    assert {"inclusion", "path"} <= {picture.kind for picture in blocks(report, kind=Picture)}
