"""The equation is read as a person would, by hand, and must give the predictions."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

import shortlist as sl
from shortlist.results.equation import equation
from tests.reports.reading import code
from tests.simulate import mixed_table

FUNCTIONS = {"exp": np.exp, "log": np.log, "max": np.maximum, "Φ": ndtr, "I": lambda x: x}


def by_hand(text, data):
    known = {name: data[name].to_numpy() for name in data} | FUNCTIONS
    lines = (part.replace("\n", " ") for part in text.split("\n\n"))
    parts = dict(re.match(r"(prediction|η|.*\)\d*) = (.*)", line).groups() for line in lines)
    bases = [name for name in parts if name not in ("η", "prediction")]

    def value(expression):
        for name in sorted(bases, key=len, reverse=True):
            expression = expression.replace(name, f"basis({bases.index(name)})")
        expression = re.sub(r"(\w+)\[(\w+)\]", r'(\1 == "\2")', expression)
        python = expression.replace("×", "*").replace("−", "-").replace("^", "**")
        return eval(python, known | {"basis": lambda place: value(parts[bases[place]])})

    if "η" in parts:
        known["η"] = value(parts["η"])
    return value(parts["prediction"])


@pytest.mark.parametrize(
    ("formula", "family", "link"),
    [
        ("y ~ a * f + b * g + f:g", "gaussian", None),
        ("y ~ 0 + f + log(t) + offset(b - c)", "gaussian", None),
        ("y ~ year + I(year^2)", "gaussian", None),
        ("y ~ poly(year, 3) * g + ns(a, 4) + poly(b, 2, raw = TRUE)", "gaussian", None),
        ("y ~ scale(log(t)) + I(scale(c)^2) + ns(a + b, knots = c(0, 0))", "gaussian", None),
        ("y ~ a + f", "binomial", None),
        ("y ~ a + f", "binomial", "probit"),
        ("y ~ a + f", "binomial", "cloglog"),
        ("y ~ a + offset(log(t))", "poisson", None),
        ("y ~ a", "gamma", None),
        ("y ~ 1", "gaussian", None),
    ],
)
def test_the_equation_gives_the_predictions(formula, family, link):
    data, new = (
        mixed_table(seed, 90, family).assign(year=lambda t: 2000 + 10 * t.t) for seed in (0, 1)
    )
    model = sl.fit(formula, data, family, link=link)
    for rows in (data, new):
        expected = model.predict(rows).estimate
        assert_allclose(by_hand(equation(model.fit), rows), expected, 1e-3, 1e-3 * expected.std())


def test_the_reports_equation_is_the_best_models():
    data = mixed_table(0).assign(y=lambda t: t.y + 2 * t.a * (t.g == "v"), a=lambda t: t.a + 5)
    report = sl.report("y ~ a * g + c", data, replicates=2, folds=2)
    (text,) = code(report, 9)
    assert "a × g[v]" in text
    assert_allclose(by_hand(text, data), report.models.predict(data).estimate, atol=1e-3)


def test_a_shrunken_fit_spells_only_the_terms_that_it_leaves_in():
    fit = sl.shrink("y ~ a + b + f", mixed_table(0).assign(b=np.arange(60) % 2), penalty=0.3)
    assert fit.terms == ["a"]
    intercept, slope = map(float, re.findall(r"\d+\.\d+", fit.equation()))
    assert [intercept, slope] == pytest.approx(fit.tidy().estimate[:2].abs(), rel=1e-3)
