"""Means, contrasts, slopes and tests of terms, for a fit and for a set's global model alike."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shortlist.core.uncertainty import Uncertainty
from shortlist.errors import choice
from shortlist.inference.anova import anova_table
from shortlist.inference.marginal.tables import Marginals
from shortlist.options import PredictOptions
from shortlist.results.result import SCALES, Trained
from shortlist.signatures import public


class Explains(Trained):
    """What a fit or a model set says of each variable. A set answers from its global model."""

    @property
    @abstractmethod
    def _planned(self) -> Uncertainty:
        """Of a model that no search chose."""

    def _planned_for(self, variable: str) -> Uncertainty:
        return self._planned

    def _marginals(
        self, options: PredictOptions, level: float | None, variable: str, *settings: Any
    ) -> Marginals:
        planned = self._planned_for(variable)
        return Marginals.of(planned, options, self._level(level), variable, *settings)

    @public()
    def means(
        self,
        variable: str,
        by: Any = None,
        at: Any = None,
        over: str = "rows",
        *,
        scale: str = "response",
        level: float | None = None,
        options: PredictOptions,
    ) -> pd.DataFrame:
        """The mean prediction with every row set to each level of a variable.

        Args:
            by: Another variable, or several, to set to each of their levels too.
            at: The values to set it to, or by name those of several variables. A number is
                otherwise shown at its quartiles.
            over: "grid" weighs the other factors' levels equally, with numbers at their means.
            scale: "original" undoes a log or square root of the response.
        """
        marginals = self._marginals(options, level, variable, by, at, over)
        return replace(marginals, original=choice("scale", scale, SCALES) == "original").means()

    @public()
    def contrasts(
        self,
        variable: str,
        by: Any = None,
        at: Any = None,
        over: str = "rows",
        *,
        scale: str = "difference",
        adjust: str = "tukey",
        level: float | None = None,
        options: PredictOptions,
    ) -> pd.DataFrame:
        """Each pair of a variable's `means`, the later against the earlier.

        Args:
            scale: "difference" or "ratio". A ratio is always in the response's own units.
            adjust: How intervals and p-values allow for the pairs: tukey, bonferroni or none.
        """
        marginals = self._marginals(options, level, variable, by, at, over)
        return marginals.contrasts(scale, adjust)

    @public()
    def slopes(
        self,
        variable: str,
        by: Any = None,
        at: Any = None,
        over: str = "rows",
        *,
        scale: str = "response",
        level: float | None = None,
        options: PredictOptions,
    ) -> pd.DataFrame:
        """The average slope of a number, through any spline, power or interaction. See `means`."""
        marginals = self._marginals(options, level, variable, by, at, over)
        marginals = replace(marginals, original=choice("scale", scale, SCALES) == "original")
        return marginals.slopes()

    def anova(self, type: int = 2) -> pd.DataFrame:
        """A test of every term: of type 2, or of type 3."""
        return anova_table(self._planned, type)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates that `tidy` gives."""
        uncertainty = self._planned
        parameters, finite = uncertainty.fit.parameters, np.isfinite(uncertainty.fit.coefficients)
        names = parameters.named(np.ones(len(parameters), bool))
        values = np.where(np.outer(finite, finite), uncertainty.covariance, np.nan)
        return pd.DataFrame(values, index=names, columns=names)
