import pickle

import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.data.origin import Origin
from shortlist.design.naming import Naming

LABELS = {"bwt": "Birth weight (g)", "AGE": "Age (years)", "smoke": "Smoking (1 = yes)"}


@pytest.fixture
def births():
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(1, 9, 40) for name in ("bwt", "age", "lwt", "hiv")}
    return pd.DataFrame(numbers | {"smoke": ["no", "yes"] * 20, "race": [1, 2, 2, 3] * 10})


@pytest.mark.parametrize(
    "label, name, unit",
    [
        ("Birth weight (g)", "Birth weight", "g"),
        ("Dose [mg/kg]", "Dose", "mg/kg"),
        ("Flux (g/(m2 d))", "Flux", "g/(m2 d)"),
        ("Smoking (1 = yes)", "Smoking (1 = yes)", ""),
        ("log(mass)", "log(mass)", ""),
    ],
)
def test_a_unit_is_split_off(label, name, unit):
    naming = Naming({"x": label})
    assert (naming.column("x"), naming.name("x"), naming.unit("x")) == (label, name, unit)


def test_terms_and_coefficients_are_worded(births):
    design = sl.fit("log(bwt) ~ age + I(age^2) + ns(lwt, 2) + age * factor(race)", births).design
    naming = design.naming.with_labels(LABELS)
    assert naming.variable(design.formula.response) == "log(Birth weight)"
    assert naming.terms(design.formula.terms) == ["Age", "Age²", "lwt", "race", "Age × race"]
    worded = dict(zip(design.columns, naming.coefficients(design.encoding.layout), strict=True))
    assert worded["ns(lwt, 2)2"] == "lwt, column 2"
    assert worded["age:factor(race)[3]"] == "Age × race: 3"


def test_only_the_labels_of_used_columns_are_kept(births, tmp_path):
    births.attrs = Origin(titles={"age": "Mother's age", "hiv": "Secret status"}).as_attrs()
    fit = sl.fit("bwt ~ Age", births)
    assert pickle.loads(pickle.dumps(fit)).design.naming.column("Age") == "Mother's age"
    fit.save(tmp_path / "fit.json")
    assert b"Secret" not in pickle.dumps(fit) + (tmp_path / "fit.json").read_bytes()


@pytest.mark.parametrize("labels", ["age", ["age"], {"age": 3}])
def test_other_things_are_refused(labels):
    with pytest.raises(sl.ShortlistError, match="labels must map"):
        Naming().with_labels(labels)
