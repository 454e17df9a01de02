"""How uncertain a fit's coefficients are: their covariance, intervals and joint tests."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.core.parameters import Parameters
from shortlist.core.predictor import Bands
from shortlist.runtime.lazy import lazy


def critical_value(level: float, df: Floats | float = np.inf) -> Floats:
    """The two-sided quantile of Student's t, or of the normal for infinite `df`."""
    return -special.stdtrit(df, (1 - level) / 2)


def two_sided_p(statistic: Floats | float, df: Floats | float) -> Floats:
    return 2 * special.stdtr(df, -np.abs(statistic))


def wald_table(
    parameters: Parameters, estimates: Floats, errors: Floats, df: Floats, level: float
) -> pd.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    margins = critical_value(level, df) * errors
    return parameters.labels().assign(
        estimate=estimates,
        std_error=errors,
        statistic=statistics,
        p_value=two_sided_p(statistics, df),
        conf_low=estimates - margins,
        conf_high=estimates + margins,
    )


class Test(NamedTuple):
    df: int
    statistic: float
    p_value: float
    test: str
    df_error: float = np.nan  # of an F

    @classmethod
    def f(cls, df: int, df_error: float, ratio: float, name: str = "F") -> "Test":
        return cls(df, ratio, special.fdtrc(df, df_error, ratio), name, df_error)

    @classmethod
    def likelihood_ratio(cls, df: int, rise: float) -> "Test":
        return cls(df, rise, special.chdtrc(df, rise), "likelihood ratio")

    @classmethod
    def wald(cls, estimates: Floats, covariance: Floats, df: float, robust: bool) -> "Test":
        """That all are zero, with `df` behind their covariance. If robust, by Hotelling's T²."""
        count = len(estimates)
        scales = np.sqrt(np.maximum(np.diagonal(covariance), np.finfo(float).tiny))
        inverse = np.linalg.pinv(covariance / np.outer(scales, scales), hermitian=True)
        wald = float(estimates / scales @ inverse @ (estimates / scales))
        if np.isinf(df):
            return cls(count, wald, special.chdtrc(count, wald), "Wald")
        spare, name = (df - count + 1, "robust F") if robust else (df, "F")
        if spare <= 0:
            return cls(count, np.nan, np.nan, "robust F: too few clusters")
        return cls.f(count, spare, wald / count * spare / df, name)


def tests_table(tests: Sequence[Test], with_df_error: bool = False) -> pd.DataFrame:
    table = pd.DataFrame(tests, columns=list(Test._fields))
    needed = with_df_error and table.df_error.notna().any()
    return table if needed else table.drop(columns="df_error")


class Uncertainty(ABC):
    """A *gradient* is a row over the parameters: a contrast, or the slopes of a prediction."""

    fit: Fit  # whose estimates are reported
    robust: bool = False  # whether the errors rest on the data's own variation, not the model's
    crowding: float = 1.0  # the factor on variances where the data are few for the coefficients

    @property
    @abstractmethod
    def covariance(self) -> Floats:
        """Of the parameters, with zeros for those that have no finite estimate."""

    @property
    @abstractmethod
    def method(self) -> str:
        """How the intervals are made, to end the sentence "Intervals are from …"."""

    @property
    @abstractmethod
    def bands(self) -> Bands: ...

    def covariance_of(self, gradients: Floats) -> Floats:
        return gradients @ self.covariance @ gradients.T

    def joint_df(self, gradients: Floats) -> float:
        """The degrees of freedom behind the covariance of these gradients, taken together."""
        return np.inf

    def df_of(self, gradients: Floats) -> Floats:
        """Of each gradient alone."""
        return np.array([self.joint_df(gradient[None]) for gradient in gradients], float)

    @property
    def departs(self) -> bool:
        """Whether the rows are known to vary otherwise than the model's likelihood has it."""
        return self.fit.design.sampling.is_complex

    @property
    def lead(self) -> str:
        """Why the errors are not the classical ones, for a summary's first lines."""
        return ""

    @property
    def notes(self) -> list[str]:
        return []

    @lazy
    def std_errors(self) -> Floats:
        errors = np.sqrt(np.maximum(np.diagonal(self.covariance), 0))
        return np.where(np.isfinite(self.fit.coefficients), errors, np.nan)

    @lazy
    def df(self) -> Floats:
        return self.df_of(np.eye(len(self.fit.solution)))

    def table(self, level: float) -> pd.DataFrame:
        """The coefficients, with Wald's tests and intervals."""
        fit = self.fit
        return wald_table(fit.parameters, fit.coefficients, self.std_errors, self.df, level)

    def wald(self, gradients: Floats, estimates: Floats | None = None) -> Test:
        """That independent gradients are all zero."""
        if not len(gradients):
            return Test(0, np.nan, np.nan, "")
        estimates = gradients @ self.fit.solution if estimates is None else estimates
        df = self.joint_df(gradients)
        return Test.wald(estimates, self.covariance_of(gradients), df, self.robust)
