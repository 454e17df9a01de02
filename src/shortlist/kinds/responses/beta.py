"""Shares: a beta distribution with mean μ and precision φ, and any exact 0s and 1s beyond it.

With those it is Kubinec's ordered beta model, as glmmTMB's `ordbeta`: the same η, against two
thresholds, decides whether a share is 0, between, or 1.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, expit, logit

from shortlist.arrays import Floats
from shortlist.core.description import Description, Observed
from shortlist.core.diagnosis import ALARM, Check, Finding
from shortlist.core.kind import Request
from shortlist.core.metrics import Metric
from shortlist.core.parameters import NO_COLUMN, Parameters
from shortlist.core.uncertainty import Test
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.layout import NO_TERM, Layout
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError
from shortlist.families.family import Fault
from shortlist.inference.metrics import AMOUNTS
from shortlist.kinds.glm.overdispersion import CLEAR_P
from shortlist.kinds.glm.reading import checked_numbers
from shortlist.kinds.responses.added import added_test, new_columns
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.kind import PartsKind
from shortlist.kinds.responses.law import Distribution, Linear, level_start
from shortlist.kinds.responses.likelihoods.beta import (
    LARGEST_LOG_PRECISION,
    ROWS,
)
from shortlist.kinds.responses.numerics.model import Margin, Model, Part, Peaks
from shortlist.kinds.responses.numerics.rows import SidedRows
from shortlist.kinds.responses.thresholds import FAR, threshold_margins
from shortlist.options import PredictOptions

PRECISION = 3  # among the parts; it is log φ
ROWS_PER_COLUMN = 10  # for a test of the precision against every column
MATTERS = 0.02  # a gain in deviance, for each row
SOURCES = (
    "Ferrari SLP, Cribari-Neto F (2004). Beta regression for modelling rates and proportions. "
    "Journal of Applied Statistics 31:799–815.",
    "Kubinec R (2023). Ordered beta regression: a parsimonious, well-fitting model for "
    "continuous data with lower and upper bounds. Political Analysis 31:519–536.",
)


@dataclass(frozen=True, eq=False)
class Shares(Distribution):
    zero: Floats
    one: Floats
    centre: Floats  # μ
    precision: Floats

    @property
    def mean(self) -> Floats:
        return self.one + self._between * self.centre

    @property
    def variance(self) -> Floats:
        square = self.centre**2 + self.centre * (1 - self.centre) / (1 + self.precision)
        return np.maximum(self.one + self._between * square - self.mean**2, 0.0)

    def cumulative(self, y: Floats) -> Floats:
        inner = betainc(self.centre * self.precision, (1 - self.centre) * self.precision, y)
        return np.where(y >= 1, 1.0, self.zero + self._between * inner)

    def below(self, y: Floats) -> Floats:
        return self.cumulative(y) - self.zero * (y == 0) - self.one * (y == 1)

    @property
    def _between(self) -> Floats:
        return np.maximum(1 - self.zero - self.one, 0.0)


@dataclass(frozen=True)
class Beta(PartsKind):
    zeros: bool = False
    ones: bool = False

    @classmethod
    def of(cls, request: Request) -> Self:
        cls.link_for(request, "beta")
        y = cls().read(request.formula, request.data, np.ones(len(request.data))).y
        return cls(bool((y == 0).any()), bool((y == 1).any()))

    @property
    def name(self) -> str:
        return "beta"

    @property
    def tallies(self) -> bool:
        return False

    @property
    def shape_count(self) -> int:
        return 1

    @property
    def peaks(self) -> Peaks:
        return Peaks.ONE_IN_PRACTICE

    @property
    def _thresholds(self) -> tuple[str, ...]:
        return ("0|between",) * self.zeros + ("between|1",) * self.ones

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        node = formula.response

        def faults(y: Floats) -> Iterable[Fault]:
            rule = "A share lies between 0 and 1."
            yield y < 0, "negative", f"{rule} Correct the row, or use another family."
            way_out = f"If it is a percentage, write I({node.label} / 100)."
            yield y > 1, "above 1", f"{rule} {way_out if y.max() <= 100 else 'Correct the row.'}"

        return Response(checked_numbers(node, data, self.name, faults), prior, prior)

    def check_varies(self, formula: Formula, response: Response) -> None:
        super().check_varies(formula, response)
        if len(np.unique(response.y[(response.y > 0) & (response.y < 1)])) < 2:
            raise ShortlistError(
                f"The beta family needs shares that vary between 0 and 1, and "
                f"{formula.response.label} has next to none. For 0s and 1s, use the family "
                '"binomial".'
            )

    def parameters_for(self, layout: Layout) -> Parameters:
        count, names = len(self._thresholds), (*self._thresholds, *layout.columns)
        column = np.r_[np.full(count, NO_COLUMN), np.arange(len(layout.owner))]
        return Parameters(names, np.r_[np.full(count, NO_TERM), layout.owner], column)

    def model(self, design: Design) -> Model:
        y, weights, count = design.y, design.weights, len(self._thresholds)
        inside, places = (y > 0) & (y < 1), 1 + np.arange(count)
        mean = (weights @ (y * inside) + 1e-9) / (weights @ inside + 2e-9)
        variance = (weights * inside) @ (y - mean) ** 2 / (weights @ inside + 2e-9)
        precision = np.clip(mean * (1 - mean) / (variance + 1e-12) - 1, 0.5, 1e6)
        shares = np.array([weights @ (y == 0), weights @ (y < 1)]) + np.array([0.5, 1.0])
        cuts = logit(mean) + logit(shares / (weights.sum() + 1.5))[[self.zeros, self.ones]]
        level = level_start(design.x, logit(mean) - design.offset, design.formula.intercept)
        classes = 1.0 * np.array([y == 0, inside, y == 1]).T
        upper, lower = (
            part[:, [self.zeros, self.ones]] for part in (classes[:, :2], classes[:, 1:])
        )
        return Model(
            rows=SidedRows(ROWS[self.ones][self.zeros]),
            y=y,
            weights=weights,
            offset=design.offset,
            parts=(
                Part(1 + count + np.arange(len(level)), design.x),
                Part(places, upper, plain=True),
                Part(places, lower, plain=True),
                Part.constant(0, design.n),
            ),
            starts=np.r_[np.log(precision), cuts, level][None],
            shapes=1,
        )

    def margins(self, y: Floats, predictors: Floats, scores: Floats) -> Iterable[Margin]:
        inside, fixed = (y > 0) & (y < 1), np.zeros(len(y))
        upper, lower = (y == 0) | (inside & self.ones), (y == 1) | (inside & self.zeros)
        own = Margin({0: 1.0 * inside}, fixed), Margin({PRECISION: 1.0}, fixed)
        return *own, *threshold_margins(upper, lower, scores)

    def distribution(self, linear: Linear) -> Shares:
        eta, cuts = linear.sum(linear.parameters.column >= 0) + linear.offset, linear.solutions
        zero = expit(cuts[:, :1] - eta) if self.zeros else np.zeros(eta.shape)
        one = expit(eta - cuts[:, [int(self.zeros)]]) if self.ones else np.zeros(eta.shape)
        precision = np.exp(np.clip(linear.shapes, -FAR / 10, LARGEST_LOG_PRECISION))
        return Shares(zero, one, expit(eta), precision)

    def least_losses(self, model: Model, predictors: Floats) -> Floats:
        inside = (model.y > 0) & (model.y < 1)
        main = logit(np.where(inside, model.y, 0.5)) - model.offset
        return np.where(inside, model.by_row(np.vstack([main, predictors[1:]]))[0], 0.0)

    def measure(self, design: Design) -> object:
        """Exact 0s and 1s have chances, not densities."""
        return self.name if self._thresholds or design.unequal_weights is not None else "density"

    def stand_ins(self, response: Response) -> Floats:
        return np.column_stack([response.y, *(response.y == end for end in (0, 1))])[
            :, [True, self.zeros, self.ones]
        ]

    def describe(self, design: Design) -> Description:
        label, title = design.formula.response.label, "Beta model (logit link)"
        reading = ""
        if self._thresholds:
            title = "Ordered beta model (logit link)"
            reading = (
                "Effects are on the logit scale. They act on the shares between 0 and 1, "
                "and through the thresholds on "
                "the chance of an exact 0 or 1."
            )
        return Description(
            title,
            label,
            "logit",
            "odds ratio",
            f"mean {label}",
            reading=reading,
            sources=SOURCES[: 1 + bool(self._thresholds)],
        )

    def shape_values(self, shapes: Floats) -> dict[str, float]:
        return {"precision": float(np.exp(shapes[0]))}

    def glance(self, fit: PartsFit) -> dict[str, float]:
        y, weights = fit.design.y, fit.design.weights
        total = weights @ (y - np.average(y, weights=weights)) ** 2
        explained = 1 - weights @ (y - fit.distribution.mean[0]) ** 2 / total
        return {"r2": float(explained)} | super().glance(fit)

    def achievement(self, fit: PartsFit) -> str:
        label = fit.design.formula.response.label
        return f"explains {self.glance(fit)['r2']:z.1%} of the variation in {label}"

    def informing(self, design: Design) -> float:
        return design.observations

    def contradiction(self, fit: PartsFit) -> str:
        test = _changing_precision(fit)
        return "The precision is clearly unequal" if test and test.p_value < CLEAR_P else ""

    def checks(self, fit: PartsFit) -> Iterable[Check]:
        if test := _changing_precision(fit):
            name, findings = "unequal precision", []
            if test.p_value < ALARM and test.statistic > MATTERS * fit.design.observations:
                message = "The shares vary more in some rows than one precision allows."
                advice = "Keep the robust errors, and do not rely on prediction intervals."
                findings.append(Finding(name, message, advice))
            yield Check(name, test.test, test.statistic, test.p_value, findings)

    def observed(self, design: Design) -> Observed:
        return Observed(design.y, design.weights, design.formula.response.label)

    def equation(self, fit: PartsFit, linear: Callable[..., str]) -> list[str]:
        main, places = fit.parameters.column >= 0, np.arange(len(fit.solution))
        lines = [f"η = {linear(main)}"]
        if not self._thresholds:
            return [*lines, "prediction = 1 / (1 + exp(−η))"]
        low, high = (linear(places == k, offset=False) for k in (0, int(self.zeros)))
        zero = f"1 / (1 + exp(η − ({low})))" if self.zeros else "0"
        one = f"1 / (1 + exp({high} − η))" if self.ones else "0"
        mean = "prediction = P(1) + (1 − P(0) − P(1)) / (1 + exp(−η))"
        return [*lines, f"P(0) = {zero}\nP(1) = {one}", mean]

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        return AMOUNTS


def _changing_precision(fit: PartsFit) -> Test | None:
    """Along every column, or where rows are few along the linear predictor."""
    model = fit.estimate.standardised.model
    x = model.parts[0].x
    if fit.design.observations < ROWS_PER_COLUMN * x.shape[1]:
        x = model.predictors(fit.estimate.peak.point)[0][:, None]
    x = new_columns(x, np.ones((len(x), 1)))
    if not (x.size and fit.converged) or fit.df_residual < ROWS_PER_COLUMN:
        return None
    return added_test(fit, {PRECISION: Part(np.arange(x.shape[1]), x)})
