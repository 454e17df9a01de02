"""Any text as LaTeX source that pdflatex compiles with no package."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

from shortlist.tables.text import one_line


def _commands(pairs: str, template: str) -> dict[str, str]:
    return {pair[0]: template % pair[1:] for pair in pairs.split()}


_SYMBOLS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **_commands(
        r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar "
        "`textasciigrave …ldots –textendash —textemdash ‘textquoteleft ’textquoteright "
        "“textquotedblleft ”textquotedblright °textdegree ‰textperthousand £pounds €texteuro "
        "¥textyen §S ©copyright ®textregistered •textbullet †dag ½textonehalf ¼textonequarter "
        "¾textthreequarters ¿textquestiondown ¡textexclamdown ºtextordmasculine ªtextordfeminine "
        "ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi",
        "\\%s{}",
    ),
    **_commands(
        "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu "
        "νnu ξxi πpi ρrho ςvarsigma σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta "
        "∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega √surd ×times ÷div ±pm "
        "·cdot ≤leq ≥geq ≠neq ≈approx ∞infty →rightarrow ←leftarrow ∑Sigma ‖| ∈in",
        "$\\%s$",
    ),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{c: f"$^{{{plain}}}$" for c, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0123456789+-n", strict=True)},
    **{c: f"$_{{{plain}}}$" for c, plain in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
    **dict.fromkeys("\u00a0\u2009\u202f", "~"),
    "−": "$-$",
    "′": "$'$",
    '"': r"\texttt{\char34}",  # the text fonts have only curly ones
    # In braces, these cannot be taken for an option of the command before.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


_MATH_ACCENTS = {"\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}


@lru_cache(maxsize=4096)  # a table of models repeats the same few names
def escape(text: str) -> str:
    letters = re.findall(r".[\u0300-\u036f]*", unicodedata.normalize("NFC", one_line(text)))
    parts = []
    for known, run in groupby(letters, lambda letter: _letter(letter) is not None):
        source = "".join(_letter(letter) or letter for letter in run)
        parts.append(source if known else _foreign(source))
    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(parts))  # doubled, they would be ligatures


def _letter(letter: str) -> str | None:
    """A character with its accents, or None where the standard fonts lack it."""
    if letter in _SYMBOLS:
        return _SYMBOLS[letter]
    base, *marks = list(unicodedata.normalize("NFD", letter))
    source = _SYMBOLS.get(base, base)
    if not source.isascii() or any(mark not in _ACCENTS for mark in marks):
        return None
    for mark in marks:
        if source.startswith("$"):
            if mark not in _MATH_ACCENTS:
                return None
            source = f"$\\{_MATH_ACCENTS[mark]}{{{source[1:-1]}}}$"
        elif base.isalpha():
            source = f"\\{_ACCENTS[mark]}{{{source}}}"
        else:
            return None
    return source


def _foreign(text: str) -> str:
    """Itself under XeLaTeX and LuaLaTeX, and its code points under pdflatex, which would stop."""
    itself = "".join(_SYMBOLS.get(c, c) if c.isascii() else c for c in text)
    codes = r"\allowbreak".join(f"{{[}}U+{ord(character):04X}{{]}}" for character in text)
    return rf"\ifdefined\Umathchar{{}}{itself}\else{codes}\fi{{}}"
