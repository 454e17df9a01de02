"""Several formulas on a command line, and the options that each may have its own of."""

import re
from typing import Any

from shortlist.errors import ShortlistError


def by_name(formulas: tuple[str, ...]) -> dict[str, str] | list[str]:
    found = [re.fullmatch(r"([^=~`(]+)=([^=].*~.*)", text, re.DOTALL) for text in formulas]
    if not any(found):
        return list(formulas)
    named = dict(
        (f[1].strip(), f[2].strip()) if f else (text, text)
        for f, text in zip(found, formulas, strict=True)
    )
    if len(named) < len(formulas):
        raise ShortlistError("Two formulas have the same name. Give each its own.")
    return named


def one_for_each(options: dict[str, Any]) -> dict[str, Any]:
    listed = (name for name in ("family", "link") if "," in options.get(name, ""))
    return options | {name: [each or None for each in options[name].split(",")] for name in listed}
