"""Compare regression models: exact subset search, honest intervals and validation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shortlist.errors import ShortlistError as ShortlistError
from shortlist.version import __version__ as __version__

if TYPE_CHECKING:
    from shortlist.api.datasets import penguins as penguins
    from shortlist.api.effects import cohens_d as cohens_d
    from shortlist.api.effects import convert_effect as convert_effect
    from shortlist.api.effects import correlation as correlation
    from shortlist.api.effects import hedges_g as hedges_g
    from shortlist.api.effects import odds_ratio as odds_ratio
    from shortlist.api.effects import risk_difference as risk_difference
    from shortlist.api.effects import risk_ratio as risk_ratio
    from shortlist.api.evidence import bayes_factor as bayes_factor
    from shortlist.api.evidence import bayes_factor_t as bayes_factor_t
    from shortlist.api.evidence import minimum_bayes_factor as minimum_bayes_factor
    from shortlist.api.evidence import posterior_probability as posterior_probability
    from shortlist.api.fitting import anova as anova
    from shortlist.api.fitting import fit as fit
    from shortlist.api.loading import load as load
    from shortlist.api.reporting import report as report
    from shortlist.api.sample_size import sample_size as sample_size
    from shortlist.api.searching import compare as compare
    from shortlist.api.searching import search as search
    from shortlist.api.shrinking import shrink as shrink
    from shortlist.api.validating import bootstrap as bootstrap
    from shortlist.api.validating import cross_validate as cross_validate
    from shortlist.api.validating import roc as roc
    from shortlist.data.reading import read_table as read_table
    from shortlist.splits.forward import Forward as Forward
    from shortlist.splits.holdout import Holdout as Holdout
    from shortlist.splits.kfold import KFold as KFold

# Loaded on first use, so that importing the package costs nothing.
_EXPORTS = {
    "api.datasets": ("penguins",),
    "api.effects": (
        "cohens_d",
        "convert_effect",
        "correlation",
        "hedges_g",
        "odds_ratio",
        "risk_difference",
        "risk_ratio",
    ),
    "api.evidence": (
        "bayes_factor",
        "bayes_factor_t",
        "minimum_bayes_factor",
        "posterior_probability",
    ),
    "api.fitting": ("anova", "fit"),
    "api.loading": ("load",),
    "api.reporting": ("report",),
    "api.sample_size": ("sample_size",),
    "api.shrinking": ("shrink",),
    "api.searching": ("compare", "search"),
    "api.validating": ("bootstrap", "cross_validate", "roc"),
    "splits.forward": ("Forward",),
    "splits.holdout": ("Holdout",),
    "splits.kfold": ("KFold",),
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
