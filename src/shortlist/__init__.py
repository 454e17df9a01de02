"""Compare regression models: exact subset search, honest intervals and validation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shortlist.errors import ShortlistError as ShortlistError

if TYPE_CHECKING:
    from shortlist.api.datasets import penguins as penguins
    from shortlist.api.fitting import anova as anova
    from shortlist.api.fitting import fit as fit
    from shortlist.data.reading import read_table as read_table

__version__ = "0.1.0"

# Loaded on first use, so that importing the package costs nothing.
_EXPORTS = {
    "api.datasets": ("penguins",),
    "api.fitting": ("anova", "fit"),
    "data.reading": ("read_table",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = ["ShortlistError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shortlist' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"shortlist.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
