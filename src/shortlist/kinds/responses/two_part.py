"""What zero-inflated and hurdle models share: a count part, and a part for the chance of a zero."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import chdtrc, expit, gammaln, logit

from shortlist.arrays import Flags, Floats
from shortlist.core.description import Description, Observed
from shortlist.core.diagnosis import Check, Finding
from shortlist.core.kind import Request
from shortlist.core.losses import LossScale
from shortlist.core.metrics import Metric, Trial, as_read
from shortlist.core.parameters import NO_COLUMN, Parameters
from shortlist.core.predictor import OwnChances
from shortlist.design.design import Design
from shortlist.design.formula import INTERCEPT, Formula
from shortlist.design.layout import NO_TERM, Layout
from shortlist.design.response import Response
from shortlist.design.rows import Columns
from shortlist.design.terms import ZERO
from shortlist.errors import ShortlistError
from shortlist.families.family import Fault, fractional
from shortlist.families.negbin import THETA_RANGE
from shortlist.families.registry import family_named
from shortlist.inference.errors import is_crowded
from shortlist.kinds.glm.kind import Glm
from shortlist.kinds.glm.overdispersion import CLEAR_RATIO, Overdispersion
from shortlist.kinds.glm.reading import checked_numbers
from shortlist.kinds.responses.counts import Counts, clumping_loss, clumping_terms, theta_of
from shortlist.kinds.responses.fit import PartsFit
from shortlist.kinds.responses.kind import PartsKind
from shortlist.kinds.responses.law import Distribution, Linear, level_start
from shortlist.kinds.responses.numerics.model import Model, Part
from shortlist.kinds.responses.numerics.rows import Sided, SidedRows
from shortlist.options import PredictOptions
from shortlist.rowwise import exp

COUNT = "count"
CLUMPED = 0.7  # the shape to start from: θ is about 2
LEAST_CHANCE = 1e-300
POISSON = Glm(family_named("poisson"))


@dataclass(frozen=True)
class TwoPart(PartsKind):
    clumped: bool  # negative binomial, not Poisson

    links: ClassVar = ("log",)
    folded: ClassVar = True
    prefix: ClassVar[str]
    title: ClassVar[str]
    fitting: ClassVar[str]
    count_meaning: ClassVar[str]
    source: ClassVar[str]
    zero_meaning: ClassVar[str]  # what the zero part gives the chance of

    @classmethod
    def of(cls, request: Request) -> Self:
        family = str(request.options.family)
        cls.link_for(request, family)
        return cls(family.endswith("negbin"))

    # What each kind supplies

    @property
    @abstractmethod
    def row(self) -> Callable[..., Sided]:
        """Its sides are the zero part and the shape."""

    @abstractmethod
    def zero_shares(self, seen: float) -> Sequence[float]:
        """Chances for the zero part to start from, given the share of zeros."""

    @abstractmethod
    def factor(self, rate: Floats, theta: Floats | None) -> Floats | float:
        """On a positive count's chance, besides that of passing the zero part."""

    def counted_rows(self, y: Floats) -> Flags | None:
        """Those that the count part explains, if not all."""
        return None

    # Reading

    @property
    def base(self) -> str:
        return "negbin" if self.clumped else "poisson"

    @property
    def name(self) -> str:
        return f"{self.prefix}_{self.base}"

    @property
    def shape_count(self) -> int:
        return int(self.clumped)

    @property
    def own_scale(self) -> bool:
        return self.clumped

    @property
    def targets(self) -> tuple[str, ...]:
        return COUNT, ZERO

    def is_chance(self, target: str) -> bool:
        return target == ZERO

    def arranged(self, formula: Formula) -> Formula:
        super().arranged(replace(formula, two_part=False))
        return formula.in_both_parts()

    def read(self, formula: Formula, data: Columns, prior: Floats) -> Response:
        def faults(y: Floats) -> Iterable[Fault]:
            yield y < 0, "negative", "A count is 0 or more. Correct the row, or use another family."
            way_out = "For a rate, model the count with offset(log(effort))."
            yield fractional(y), "fractional", f"A count is a whole number. {way_out}"

        y = checked_numbers(formula.response, data, self.name, faults)
        return Response(y.round(), prior, prior)

    def check_varies(self, formula: Formula, response: Response) -> None:
        super().check_varies(formula, response)
        label = formula.response.label
        if response.y.min() > 0:
            raise ShortlistError(
                f"The response {label} has no zeros in the rows in use, so the zero part of a "
                f'{self.name} model has nothing to explain. Use the family "{self.base}", and a '
                "formula without a bar."
            )
        if response.y.max() == 1:
            raise ShortlistError(
                f"The response {label} is only ever 0 or 1, so a count part cannot be told from "
                'the zero part. Use the family "binomial", and a formula without a bar.'
            )

    # The likelihood

    def parameters_for(self, layout: Layout) -> Parameters:
        """The zero part always has an intercept."""
        first = int(layout.formula.intercept)
        column = np.insert(np.arange(len(layout.owner)), first, 0 if first else NO_COLUMN)
        owner = np.insert(layout.owner, first, NO_TERM)
        zero = np.array([*(term.part for term in layout.formula.terms), 0], bool)[owner]
        names = [*layout.columns[:first], INTERCEPT, *layout.columns[first:]]
        names = [n[len(ZERO) + 1 : -1] if own else n for n, own in zip(names, zero, strict=True)]
        zero[first] = True
        return Parameters(tuple(names), owner, column, tuple(ZERO if z else COUNT for z in zero))

    def model(self, design: Design) -> Model:
        parameters, y, weights = self.parameters(design), design.y, design.weights
        zero, shapes = np.array(parameters.parts) == ZERO, self.shape_count
        x = design.x[:, parameters.column[~zero]]
        z = np.column_stack([np.ones(design.n), design.x[:, parameters.column[zero][1:]]])
        seen = (weights @ (y == 0) + 0.5) / (weights.sum() + 1)
        rate = np.log((weights @ y + 0.5) / (weights @ exp(design.offset)))
        level, shares = (
            level_start(x, np.ones(design.n), design.formula.intercept),
            self.zero_shares(seen),
        )
        starts = np.zeros((len(shares), len(zero)))
        starts[:, ~zero] = np.outer(rate - np.log1p(-np.array(shares)), level)
        starts[:, zero.argmax()] = logit(shares)
        return Model(
            rows=SidedRows(self.row, clumping_terms, clumping_loss)
            if shapes
            else SidedRows(self.row),
            y=y,
            weights=weights,
            offset=design.offset,
            parts=(
                Part(shapes + np.flatnonzero(~zero), x, informed=self.counted_rows(y)),
                Part(shapes + np.flatnonzero(zero), z),
                *[Part.constant(0, design.n)] * shapes,
            ),
            starts=np.hstack([np.full((len(starts), shapes), CLUMPED), starts]),
            shapes=shapes,
            constant=float(weights @ gammaln(y + 1)),
        )

    def distribution(self, linear: Linear) -> Counts:
        zero = np.array(linear.parameters.parts) == ZERO
        rate, odds = exp(linear.sum(~zero) + linear.offset), linear.sum(zero)
        theta = theta_of(linear.shapes)[0] if self.clumped else None
        return Counts(rate, theta, expit(-odds) * self.factor(rate, theta), expit(odds))

    def least_losses(self, model: Model, predictors: Floats) -> Floats:
        main = np.log(np.maximum(model.y, 1)) - model.offset
        own = np.vstack([main, np.full(len(main), -50.0), *predictors[2:]])
        return np.where(model.y > 0, model.by_row(own)[0], 0.0)

    def measure(self, design: Design) -> object:
        return POISSON.measure(design)

    def loss_scale(self, design: Design) -> LossScale:
        scale, fixed = super().loss_scale(design), not self.clumped
        return replace(scale, fixed_variance=fixed, may_be_overdispersed=fixed, groups=scale.n)

    def stand_ins(self, response: Response) -> Floats:
        return np.column_stack([response.y == 0, np.log1p(response.y)])

    def information(self, design: Design) -> tuple[float, str]:
        return self._positives(design), "rows above zero"

    def informing(self, design: Design) -> float:
        return self._positives(design) if self.clumped else np.inf

    def _positives(self, design: Design) -> float:
        return float(design.counts @ (design.y > 0))

    # Whether the positive counts vary more than Poisson's

    def _spare_positives(self, design: Design, rank: int) -> float:
        counting = (self.parameters(design).parts or ()).count(COUNT)
        return self._positives(design) - min(rank, counting)

    def pearson_dispersion(self, fitted: Distribution, design: Design, rank: int) -> float:
        assert isinstance(fitted, Counts)
        rate, used = fitted.rate[0], design.y > 0
        mean = rate / -np.expm1(-rate)
        squares = (design.y - mean) ** 2 / np.maximum(mean * (1 + rate - mean), 1e-9)
        df = self._spare_positives(design, rank)
        return (
            float(design.weights[used] @ squares[used] / df)
            if df >= 1 and not self.clumped
            else np.nan
        )

    def _excess(self, fit: PartsFit) -> Overdispersion:
        """Tested against the negative binomial, where it is large enough to matter."""
        if not (c_hat := fit.pearson_dispersion) > CLEAR_RATIO:
            return Overdispersion(c_hat, np.nan)
        clumped = PartsFit.of(replace(fit.design, reader=replace(self, clumped=True)))
        p_value = chdtrc(1, max(fit.deviance - clumped.deviance, 0)) / 2
        if is_crowded(fit):  # θ is then much too large, and that test has no power
            df = self._spare_positives(fit.design, fit.rank)
            p_value = min(p_value, chdtrc(df, c_hat * df))
        return Overdispersion(c_hat, float(p_value))

    def overdispersion(self, fit: PartsFit) -> float:
        return fit.pearson_dispersion if self._excess(fit).is_clear else 1.0

    def contradiction(self, fit: PartsFit) -> str:
        c_hat = self.overdispersion(fit)
        return f"The counts above zero are overdispersed (ĉ = {c_hat:.2f})" * (c_hat > 1)

    def checks(self, fit: PartsFit) -> Iterable[Check]:
        name, excess, findings = "overdispersion", self._excess(fit), []
        if excess.is_clear:
            family = replace(self, clumped=True).name
            message = f"The counts above zero vary {excess.c_hat:.2f} times as much as Poisson's."
            advice = f'Use the family "{family}".'
            findings.append(Finding(name, message, advice, str(fit.design.formula), family))
        return [] if np.isnan(excess.c_hat) else [Check(name, "ĉ", *excess, findings)]

    # Words

    def describe(self, design: Design) -> Description:
        label = design.formula.response.label
        title = f"{self.title} {'negative binomial' if self.clumped else 'Poisson'} model"
        ratios = (COUNT, "rate ratio"), (ZERO, f"odds ratio of {self.zero_meaning}")
        reading = (
            "The count part gives the log of the mean count, and the zero part the log odds of "
            f"{self.zero_meaning}. {self.count_meaning}"
        )
        return Description(
            title,
            label,
            "log",
            "rate or odds ratio",
            f"mean {label}",
            reading=reading,
            fitting=self.fitting,
            part_ratios=ratios,
            sources=(self.source,),
        )

    def predicted(self, design: Design, options: PredictOptions) -> str:
        label = design.formula.response.label
        own = {COUNT: f"the count part's mean {label}", ZERO: f"the zero part's chance for {label}"}
        return own.get(str(options.part)) or super().predicted(design, options)

    def scale(self, design: Design, options: PredictOptions) -> str:
        return "logit" if options.part == ZERO else "log"

    def shape_values(self, shapes: Floats) -> dict[str, float]:
        return {"theta": float(theta_of(shapes[0])[0])} if self.clumped else {}

    def achievement(self, fit: PartsFit) -> str:
        design = fit.design
        share = np.average(design.y == 0, weights=design.weights)
        expected = np.average(
            fit.distribution.cumulative(np.zeros(design.n))[0], weights=design.weights
        )
        return f"expects {expected:.1%} zeros, and the data have {share:.1%}"

    def notes(self, fit: PartsFit, model: str) -> list[str]:
        notes = super().notes(fit, model)
        if self.shape_values(fit.shapes).get("theta", 0) > THETA_RANGE[1] / 100:
            notes.append(
                f"In {model} the counts vary no more than Poisson counts, so θ is unbounded."
            )
        return notes

    def observed(self, design: Design) -> Observed:
        return POISSON.observed(design)

    def equation(self, fit: PartsFit, linear: Callable[..., str]) -> list[str]:
        zero = np.array(fit.parameters.parts) == ZERO
        parts = f"η = {linear(~zero)}", f"ζ = {linear(zero, offset=False)}"
        return [*parts, "prediction = exp(η) / (1 + exp(ζ))"]

    def metrics(self, design: Design, options: PredictOptions) -> Sequence[Metric]:
        """Those of the mean are a Poisson model's, so that the two can be set side by side."""
        if options.part is not None:
            raise ShortlistError("Validation scores the whole model. Leave out the option part.")
        log_loss = Metric.by_row("log_loss", "log loss", as_read, reads=_surprise, headline=True)
        return log_loss, *POISSON.metrics(design, options)


def _surprise(trial: Trial) -> Floats:
    chances = trial.predictor.with_options(OwnChances()).predict(trial.data)
    return -np.log(np.maximum(chances, LEAST_CHANCE))
