"""Subset search and shrinkage as scikit-learn estimators."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("These estimators need scikit-learn: pip install scikit-learn")

from shortlist.sklearn.shrinkage import ShrinkageClassifier, ShrinkageRegressor
from shortlist.sklearn.subsets import BestSubsetClassifier, BestSubsetRegressor, BestSubsetSelector

__all__ = [
    "BestSubsetClassifier",
    "BestSubsetRegressor",
    "BestSubsetSelector",
    "ShrinkageClassifier",
    "ShrinkageRegressor",
]
