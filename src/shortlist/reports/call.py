"""The call that repeats a report, in Python and as a command."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from shortlist.data.origin import origin_of
from shortlist.data.reading import read_table
from shortlist.errors import ShortlistError
from shortlist.splits.scheme import Scheme
from shortlist.tables.text import printable

BY_ROW = ("folds", "group", "time", "subset")  # a label for each row is data, and stays out


@dataclass(frozen=True)
class Data:
    """How to get the same table again."""

    expression: str = "data"
    file: str | None = None  # its name alone: a folder would tell of the writer's computer
    reading: Mapping[str, object] | None = None

    @classmethod
    def in_file(cls, path: Path, reading: Mapping[str, object]) -> "Data":
        arguments = ", ".join([literal(path.name), *_keywords(reading)])
        expression = f"sl.read_table({arguments})" if reading else arguments
        return cls(expression, path.name, reading)


def as_read(table: object) -> tuple[Path, Mapping[str, object]] | None:
    """The file and options that give this very table. A frame keeps its origin through edits."""
    if not isinstance(table, pd.DataFrame) or not (origin := origin_of(table.attrs)):
        return None
    if origin.path is None or not Path(origin.path).is_file():
        return None
    try:
        again = read_table(origin.path, **origin.options)
    except ShortlistError:
        return None
    return (Path(origin.path), origin.options) if _same(table, again) else None


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    def levels(table: pd.DataFrame) -> list[list[object]]:  # whose order `equals` ignores
        return [list(getattr(kind, "categories", ())) for kind in table.dtypes]

    return one.equals(other) and levels(one) == levels(other)


@dataclass(frozen=True)
class Call:
    formulas: str | Mapping[str, str] | Sequence[str] | None  # None for a result that was given
    data: Data
    options: Mapping[str, Any]  # the seed, and all that differ from their defaults
    version: str

    @property
    def python(self) -> str:
        first = [literal(self.formulas), self.data.expression] if self.formulas else ["result"]
        arguments = [*first, *_keywords(self.options)]
        lines = "".join(f"    {argument},\n" for argument in arguments)
        return f"import shortlist as sl\n\nreport = sl.report(\n{lines})"

    @property
    def unspelled(self) -> list[str]:
        """What the names in the call stand for."""
        table = ["data is the same table"] * (self.data.expression == "data")
        table = table if self.formulas else ["result is the same result"]
        table += ["test is the same test table"] * (self.options.get("test") == Data("test"))
        labelled = any(_has_labels(self.options.get(name)) for name in BY_ROW)
        return table + ["groups holds the same label for each row"] * labelled

    @property
    def command(self) -> str | None:
        """None unless the data are a file, and a command line can say every option."""
        if self.data.file is None or self.data.reading is None or self.formulas is None:
            return None
        options: dict[str, Any] = {**self.options, **self.data.reading}
        if test := options.get("test"):
            if test.file is None or test.reading != self.data.reading:
                return None
            options["test"] = test.file
        if any(
            isinstance(options.get(name), Mapping | list | tuple) for name in ("family", "link")
        ):
            return None
        if not all(isinstance(options.get(name, 0), int | str) for name in BY_ROW) or any(
            isinstance(group, str) or len(group) != 2 for group in options.get("exclusive", [])
        ):
            return None
        file = f"./{self.data.file}" if self.data.file.startswith("-") else self.data.file
        words = ["shortlist", "report", file, *_arguments(self.formulas), *_flags(options)]
        command = shlex.join(words)
        return command if printable(command) == command else None


def literal(value: Any) -> str:
    """As Python reads it back."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return repr(value) if '"' in value or "'" in value else f'"{repr(value)[1:-1]}"'
    if isinstance(value, Scheme):
        given = {f.name: getattr(value, f.name) for f in fields(cast(Any, value))}
        return f"sl.{type(value).__name__}({', '.join(_keywords(given))})"
    if isinstance(value, Data):
        return value.expression
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(key)}: {literal(own)}' for key, own in value.items())}}}"
    if value is None or isinstance(value, int | float):
        return repr(value)
    return f"[{', '.join(map(literal, value))}]"


def _keywords(options: Mapping[str, object]) -> list[str]:
    return [
        f"{name}={'groups' if name in BY_ROW and _has_labels(value, False) else literal(value)}"
        for name, value in options.items()
    ]


def _has_labels(value: object, inside: bool = True) -> bool:
    """Whether it is a label for each row, or with `inside` a scheme that holds them."""
    if isinstance(value, Scheme):
        return inside and any(_has_labels(part) for part in vars(value).values())
    return hasattr(value, "__len__") and not isinstance(value, str)


def _arguments(formulas: str | Mapping[str, str] | Sequence[str]) -> list[str]:
    if isinstance(formulas, Mapping):
        return [f"{name} = {formula}" for name, formula in formulas.items()]
    return [formulas] if isinstance(formulas, str) else list(formulas)


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            value = [
                f"{key}={each}" for key, own in value.items() for each in np.ravel(own).tolist()
            ]
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, bool):
                yield flag if each else f"--no-{flag[2:]}"
            elif isinstance(each, list):
                yield from (flag, *map(str, each))
            elif str(each).startswith("-"):
                yield f"{flag}={each}"
            else:
                yield from (flag, str(each))
