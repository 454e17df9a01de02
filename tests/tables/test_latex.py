import re

import numpy as np
import pytest
from hypothesis import given

from shortlist.tables.formats import render
from shortlist.tables.latex_text import escape
from tests.tables.samples import document_of, everywhere, quick, texts


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("#$%&_{}", r"\#\$\%\&\_\{\}"),
        (r"\a~^", r"\textbackslash{}a\textasciitilde{}\textasciicircum{}"),
        ("<|>", r"\textless{}\textbar{}\textgreater{}"),
        ("Δ R² θ √ × ≤ −", r"$\Delta$ R$^{2}$ $\theta$ $\surd$ $\times$ $\leq$ $-$"),
        ("ĉ c\u0302 öß σ\u0302", r"\^{c} \^{c} \"{o}\ss{} $\hat{\sigma}$"),
        ("a---b\n\nc", "a-{}-{}-b  c"),
        ("体", r"\ifdefined\Umathchar{}体\else{[}U+4F53{]}\fi{}"),
    ],
)
def test_escapes(text, source):
    assert escape(text) == source


def test_rows_cannot_pass_for_options_and_numbers_are_typeset():
    document = document_of(term=["[a]", "*b", "(c)"], estimate=[-1.5, 1.3e-13, -np.inf])
    lines = render(document, "latex").split("\n")
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"Term & Estimate \\",
        r"\midrule",
        r"{[}a{]} & $-$1.500 \\",
        r"{*}b & $1.3{\times}10^{-13}$ \\",
        r"{}(c) & $-$$\infty$ \\",
    ]


def test_a_long_model_gets_a_wrapping_column():
    output = render(document_of(k=[1], terms=[" + ".join(["depth"] * 30)]), "latex")
    assert re.search(r"\{@\{\}rp\{0\.\d+\\linewidth\}@\{\}\}", output)
    assert "depth \\tabularnewline" in output


@pytest.mark.parametrize(("rows", "packages"), [(10, "booktabs"), (100, "booktabs,longtable")])
def test_only_a_tall_table_needs_longtable(rows, packages):
    output = render(document_of(k=range(rows)), "latex")
    assert output.startswith(f"% Needs \\usepackage{{{packages}}}\n")
    assert (r"\begin{longtable}" in output) == (rows == 100)


@quick
@given(texts)
def test_any_text_leaves_balanced_ascii_for_pdflatex(text):
    body = render(everywhere(text), "latex").partition("\n")[2]
    body = re.sub(r"\\Umathchar.*?\\else", "", body)
    bare = re.sub(r"\\.", "", body)
    assert bare.isascii()
    assert bare.count("{") == bare.count("}")
    assert bare.count("$") % 2 == 0
    assert bare.count("&") == 2
    assert not {"%", "#"} & set(bare)
