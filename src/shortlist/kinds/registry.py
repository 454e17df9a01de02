"""Which kind of model a formula and its options ask for."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from shortlist.core.kind import Kind, Request
from shortlist.design.formula import Formula
from shortlist.design.rows import Columns
from shortlist.errors import choice
from shortlist.options import ModelOptions

# Packages with `FAMILIES` and `claim`. The first to claim a request has it; the last claims all.
KINDS = (
    "cox",
    "mixed",
    "responses",
    "glm",
)


def packages() -> list[ModuleType]:
    return [import_module(f"shortlist.kinds.{name}") for name in KINDS]


def family_names() -> list[str]:
    return [name for package in reversed(packages()) for name in package.FAMILIES]


def plot_names() -> list[str]:
    """The plots that only some kinds have, which their packages list in `PLOTS`."""
    return [name for package in packages() for name in getattr(package, "PLOTS", ())]


def choose_kind(formula: Formula, data: Columns, options: ModelOptions) -> Kind[Any]:
    if options.family is not None:
        options = replace(options, family=choice("family", options.family, family_names()))
    return _first_claim(packages(), data, options, formula)


def _first_claim(
    packages: list[ModuleType], data: Columns, options: ModelOptions, formula: Formula
) -> Kind[Any]:
    first, *later = packages
    others = partial(_first_claim, later, data, options)
    return first.claim(Request(formula, data, options, others)) or others(formula)
