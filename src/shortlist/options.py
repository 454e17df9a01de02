"""The groups of options. Each is declared once, for the library, the commands and the estimators.

The types are those of the command line. In Python, a list may be any iterable or a single item.
"""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any, Literal

from shortlist.errors import ShortlistError, confidence_level, whole_number


@dataclass(frozen=True)
class Options:
    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value
            for field, value in values
            if not (
                value is None or (isinstance(value, str | int | float) and value == field.default)
            )
        }


@dataclass(frozen=True)
class ModelOptions(Options):
    """How a table becomes a model's rows and response.

    Args:
        family: gaussian, binomial, poisson, negbin, gamma, quasibinomial, quasipoisson, ordinal,
            multinomial, beta, zi_poisson, zi_negbin, hurdle_poisson, hurdle_negbin or cox. By
            default the response decides: cox for Surv, binomial for 0/1, two labels or cbind,
            multinomial for more labels, ordinal if they are ordered, and otherwise gaussian.
        link: Another link: probit or cloglog for proportions and ratings, log for gamma.
        event: The label of a binary response that counts as the event. By default it is the one
            that plainly is (case, yes, present, true, positive), or else the second level.
        weights: The column of prior weights: precisions, or a proportion's trials.
        counts: The column that says how many like individuals each row stands for.
        sampling_weights: The column of a survey's weights.
        sampling_strata: The column of a survey's strata.
        cluster: The column of sites or subjects, or of a survey's sampling units. Intervals,
            rankings and folds then allow for them.
        subset: A condition that the rows must meet, such as "age >= 18".
        incomplete: What becomes of rows that lack a predictor: drop them, or impute their gaps. By
            default they are dropped, unless that loses most rows or would clearly bias the effects.
        imputations: How many. The default is the percentage of incomplete rows, from 20 to 100.
        auxiliary: Columns that help to impute, and are not in the model. This option and
            `imputations` each imply "impute".
        quadrature: For one scalar random effect: the nodes of Gauss–Hermite quadrature, which is
            more exact than Laplace's method where groups are small and binary.
    """

    family: str | None = None
    link: str | None = None
    event: str | None = None
    weights: str | None = None
    counts: str | None = None
    sampling_weights: str | None = None
    sampling_strata: str | None = None
    cluster: str | None = None
    subset: str | None = None
    incomplete: Literal["drop", "impute"] | None = None
    imputations: int | None = None
    auxiliary: list[str] | None = None
    quadrature: int | None = None


@dataclass(frozen=True)
class ErrorOptions(Options):
    """How estimates and their intervals are made.

    Args:
        robust: Whether to use errors that hold whatever the variance. By default the data decide;
            turn it off for R's classical errors.
        firth: Whether to use Firth's penalty, which keeps estimates finite and less biased
            where events are few. By default a search uses it there, and a single fit does not.
        level: The confidence level of intervals.
    """

    robust: bool | None = None
    firth: bool | None = None
    level: float = 0.95

    def __post_init__(self) -> None:
        confidence_level(self.level)
        for name, value in (("robust", self.robust), ("firth", self.firth)):
            if not (value is None or (isinstance(value, Hashable) and value in (True, False))):
                raise ShortlistError(f"{name} must be True, False or None, not {value!r}.")
            object.__setattr__(self, name, None if value is None else bool(value))


@dataclass(frozen=True)
class RankingOptions(Options):
    """What makes one model better than another.

    Args:
        criterion: aic, aicc, bic, qaic, qaicc, cp, adj_r2 or cv. The default is AICc, or QAICc
            for clearly overdispersed counts and proportions.
        rule: For the criterion cv: "min" takes the least error, and "1se" the simplest model
            within one standard error of it.
    """

    criterion: str | None = None
    rule: Literal["min", "1se"] = "min"


@dataclass(frozen=True)
class SearchOptions(Options):
    """Which submodels are searched, and how.

    Args:
        method: exact, or the stepwise forward, backward or both, which prove nothing.
        keep: Terms that every model holds.
        max_terms: The most terms in a model, kept ones included.
        exclusive: Pairs, or larger groups, of terms that may not appear together.
        time_limit: Seconds after which the best so far is returned, marked as not proven. The
            weights get what is left, or a quarter as long again; `by_size` gets as long again.
    """

    method: Literal["exact", "forward", "backward", "both"] | None = None
    keep: list[str] | None = None
    max_terms: int | None = None
    exclusive: list[tuple[str, str]] | None = None
    time_limit: float | None = None


@dataclass(frozen=True)
class ShrinkOptions(Options):
    """The penalty, and how it is chosen.

    Args:
        alpha: 1 for the lasso, 0 for ridge, and between them the elastic net.
        penalty: Its size. By default the criterion chooses it.
        keep: Terms that are not penalised.
        criterion: What chooses the penalty: cv, aicc or bic.
        rule: For cv: "min" takes the least error, and "1se" the largest penalty within one
            standard error of it.
        relax: Blend the fit with an unpenalised one of the terms that it keeps.
        gamma: The penalised fit's share in that blend. It implies `relax`. By default
            cross-validation chooses it with the penalty; where it does not choose the penalty, 0.
        n_penalties: The length of the path.
    """

    alpha: float = 1.0
    penalty: float | None = None
    keep: list[str] | None = None
    criterion: Literal["cv", "aicc", "bic"] = "cv"
    rule: Literal["min", "1se"] = "min"
    relax: bool = False
    gamma: float | None = None
    n_penalties: int = 100


@dataclass(frozen=True)
class RunOptions(Options):
    """How the work is run.

    Args:
        seed: The same seed repeats every random step (imputations, folds, draws and MCMC), for
            any `jobs` or `executor`.
        jobs: The number of threads; all cores by default.
        executor: A concurrent.futures.Executor or a Dask Client, in place of threads.
    """

    seed: int = 0
    jobs: int | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed))


@dataclass(frozen=True)
class PredictOptions(Options):
    """What is to be predicted, where a kind of model can predict several things.

    Args:
        horizon: For a time to event: the time by which the risk is wanted.
        part: For a two-part model: "count" for that part's mean, or "zero" for that part's chance.
    """

    horizon: float | None = None
    part: Literal["count", "zero"] | None = None
