import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import shortlist as sl
from shortlist.plots.canvas import exported
from shortlist.plots.labels import folded, told_apart
from tests.plots.reading import stays_on_page
from tests.simulate import noise_table

HOSTILE = ["_first", "$a^$ and $b", r"\frac{", "</text><script>x"]


def svg_texts(figure):
    root = ElementTree.fromstring(exported(figure, "svg"))
    assert not [node for node in root.iter() if node.tag.endswith("script")]
    return [node.text for node in root.iter() if node.tag.endswith("}text")]


def test_matplotlib_loads_only_for_a_plot_and_pyplot_never():
    script = """
import sys, shortlist as sl, shortlist.cli
model = sl.fit("body_mass_g ~ sex", sl.penguins())
repr(model)
assert "matplotlib" not in sys.modules
import matplotlib
before = dict(dict.items(matplotlib.rcParams))  # reading the backend in any other way sets it
picture, _ = model.plot()._repr_png_()
assert picture.startswith(b"\\x89PNG") and "matplotlib.pyplot" not in sys.modules
assert dict(dict.items(matplotlib.rcParams)) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_callers_style_neither_changes_a_plot_nor_is_changed(table):
    model = sl.fit("y ~ x + f", table)
    plain = exported(model.plot(), "svg")
    with mpl.rc_context({"text.usetex": True, "text.color": "white", "font.size": 30}):
        assert exported(model.plot(), "svg") == plain
        assert mpl.rcParams["font.size"] == 30


def test_names_stay_text_in_ticks_legends_and_labels(tmp_path):
    data = noise_table(0, 40, 1).assign(f=np.resize(HOSTILE, 40)).rename(columns={"x0": "$x_$"})
    model = sl.fit("y ~ f * `$x_$`", data)
    assert {*HOSTILE, "$x_$"} <= set(svg_texts(model.plot("predictions")))
    assert "$a^$ and $b" in map(str.strip, svg_texts(model.plot("effects")))
    model.plot("data").savefig(tmp_path / "own.png", dpi=30)  # broken mathematics would raise


def test_long_names_are_told_apart():
    names = [f"{'start ' * 9}{middle}{' end' * 9}" for middle in ("north", "south")]
    labels = told_apart([*names, "short"], 20)
    assert len(set(labels)) == 3 and max(map(len, labels)) <= 20
    assert "north" in labels[0] and labels[2] == "short"
    assert [len(line) for line in folded("x" * 500, 30, 2).split("\n")] == [30, 30]


@pytest.mark.parametrize("kind", ["data", "residuals", "observed"])
def test_many_rows_make_a_small_file(kind):
    assert len(exported(sl.fit("y ~ x0", noise_table(0, 100_000, 1)).plot(kind), "svg")) < 200_000


def test_labels_stay_on_the_page_with_many_long_levels():
    levels = [f"{'a long name for a place ' * 4}{k}" for k in range(60)]
    data = noise_table(0, 300, 1).assign(site=pd.Categorical(np.resize(levels, 300)))
    model = sl.fit("y ~ site + x0", data)
    for kind in ("effects", "data"):
        figure = model.plot(kind)
        assert stays_on_page(figure)
    assert figure.axes[0].get_xlabel().replace("\n", " ") == "site (12 of 60 levels)"
