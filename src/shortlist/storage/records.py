"""The library's frozen records as plain JSON values, and back.

A record is named by its module and class. Loading builds only dataclasses and named tuples of the
packages listed here, and sets their fields without calling any of their code.
"""

import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from shortlist.families.links import Link, link_named

PACKAGES = (
    "core",
    "data",
    "design",
    "families",
    "impute",
    "inference",
    "kinds",
    "options",
    "results",
    "shrinkage",
    "storage",
)
TAG = "$"
DTYPES = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}
SIMPLE = (str, int, float, tuple, type(None))


def as_plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {TAG: "number", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        values = [as_plain(each) for each in value.ravel().tolist()]
        return {TAG: "array", "of": value.dtype.kind, "shape": list(value.shape), "values": values}
    if isinstance(value, Link):
        return {TAG: "link", "name": value.name}
    if isinstance(value, Mapping):
        return {TAG: "mapping", "pairs": [as_plain(pair) for pair in value.items()]}
    if type(value) in (list, tuple):
        return [as_plain(each) for each in value]
    kind = type(value)
    name = f"{kind.__module__.removeprefix('shortlist.')}.{kind.__qualname__}"
    if _record_type(name) is not kind:
        raise TypeError(f"A {kind.__name__} cannot be saved.")
    if isinstance(value, tuple):
        return {
            TAG: name,
            **{n: as_plain(each) for n, each in zip(kind._fields, value, strict=True)},
        }
    own = ((field, getattr(value, field.name)) for field in fields(value))
    return {TAG: name, **{f.name: as_plain(each) for f, each in own if not _is_default(f, each)}}


def from_plain(plain: Any) -> Any:
    """It raises ValueError, TypeError or a LookupError for anything that `as_plain` never gives."""
    if isinstance(plain, list):
        return tuple(map(from_plain, plain))
    if not isinstance(plain, dict):
        return plain
    tag, given = plain[TAG], {name: from_plain(each) for name, each in plain.items() if name != TAG}
    match tag:
        case "number":
            return float(given["value"])
        case "array":
            return np.array(given["values"], DTYPES[given["of"]]).reshape(given["shape"])
        case "link":
            return link_named(given["name"])
        case "mapping":
            return dict(given["pairs"])
    kind = _record_type(tag)
    if kind is None:
        raise ValueError(f"it names the unknown record {tag!r:.80}")
    if issubclass(kind, tuple):
        return kind(**given)
    record = object.__new__(kind)
    for field in fields(kind):
        object.__setattr__(
            record, field.name, given.pop(field.name) if field.name in given else _default(field)
        )
    for name in given:
        raise ValueError(f"{tag} has the unknown field {name!r:.80}")
    return record


def _record_type(name: str) -> Any:
    module, _, own = name.rpartition(".")
    if module.partition(".")[0] not in PACKAGES:
        return None
    try:
        kind = getattr(import_module(f"shortlist.{module}"), own, None)
    except ImportError:
        return None
    if not (isinstance(kind, type) and kind.__module__ == f"shortlist.{module}"):
        return None
    holds_rows = own in ("Design", "Columns", "Response", "Sampling")
    return kind if (is_dataclass(kind) or issubclass(kind, tuple)) and not holds_rows else None


def _is_default(field: Field[Any], value: object) -> bool:
    return (
        isinstance(value, SIMPLE) and type(value) is type(field.default) and value == field.default
    )


def _default(field: Field[Any]) -> object:
    if field.default_factory is not MISSING:
        return field.default_factory()
    if field.default is MISSING:
        raise ValueError(f"it lacks the field {field.name}")
    return field.default
