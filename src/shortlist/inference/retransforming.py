"""From a logged or square-rooted response back to its own units, by Duan's smearing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from shortlist.arrays import Flags, Floats
from shortlist.core.kind import kind_of
from shortlist.core.predictor import Bands, Predictor
from shortlist.core.uncertainty import critical_value
from shortlist.design.design import Design
from shortlist.design.nodes import Node
from shortlist.design.rows import Columns
from shortlist.errors import ShortlistError

# The natural logarithm of each base. A square root has none.
BASES = {
    "log": 1.0,
    "log1p": 1.0,
    "log2": float(np.log(2)),
    "log10": float(np.log(10)),
    "sqrt": 0.0,
}


class Transform(NamedTuple):
    operand: Node  # the response in its own units
    log_base: float
    constant: float  # added to it first

    def inverse(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            plain = np.exp(self.log_base * values) if self.log_base else np.maximum(values, 0) ** 2
        return plain - self.constant

    def log_jacobian(self, values: Floats) -> float:
        """What a log-likelihood of these transformed values lacks, to be one of the response."""
        if self.log_base:
            return float(-self.log_base * values.sum() - len(values) * np.log(self.log_base))
        if not values.all():
            raise ShortlistError(
                f"{self.operand.label} is 0 in some rows, where a square root has no finite slope, "
                'so no likelihood can compare the scales. Use the criterion "cv".'
            )
        return float(-np.log(2 * values).sum())


def transform_of(response: Node) -> Transform | None:
    """For responses such as log(y), log(y + 1) and sqrt(y)."""
    if not response.calls(*BASES):
        return None
    log_base = BASES[response.value]
    if len(response.parts) > 1:  # log(y, 2), or log(y, base = 2)
        base = response.parts[1]
        base = base.parts[0] if base.kind == "keyword" else base
        if base.kind != "number" or float(base.value) <= 1:
            return None
        log_base = float(np.log(float(base.value)))
    operand, constant = response.parts[0].bare(), float(response.calls("log1p"))
    if operand.operators == ("+",) and operand.parts[1].kind == "number":
        operand, constant = operand.parts[0].bare(), constant + float(operand.parts[1].value)
    return Transform(operand, log_base, constant)


def untransformed(response: Node) -> Node:
    transform = transform_of(response)
    return transform.operand if transform else response


@dataclass(frozen=True)
class Retransformation:
    transform: Transform
    smear: float  # the log of the mean of exp(residual); for a square root, the mean square
    error: float  # its standard error

    @classmethod
    def where_due(cls, design: Design, predictor: Predictor) -> "Retransformation | None":
        """None unless this is a linear model of a transformed response."""
        transform = transform_of(design.formula.response)
        if transform is None or kind_of(design).response_spread(design) is None:
            return None
        residuals = design.y - predictor.predict(design.filled)
        shares = design.weights / design.weights.sum()
        if transform.log_base:
            logs = transform.log_base * residuals
            smear = float(logsumexp(logs, b=shares))
            influence = np.expm1(logs - smear) - logs  # the coefficients hold the rest
        else:
            smear = float(shares @ residuals**2)
            influence = residuals**2
        return cls(
            transform, smear, float(np.linalg.norm(shares * (influence - shares @ influence)))
        )

    def mean(self, predictions: Floats, smear: float | None = None) -> Floats:
        smear, transform = self.smear if smear is None else smear, self.transform
        if transform.log_base:
            return transform.inverse(predictions + smear / transform.log_base)
        return transform.inverse(predictions) + smear

    def loads(self, predictions: Floats) -> Floats:
        """A column: how far each mean moves with one standard error of the smear."""
        return (self.mean(predictions, self.smear + self.error) - self.mean(predictions))[:, None]


@dataclass(frozen=True, eq=False)
class Retransformed(Predictor):
    inner: Predictor
    back: Retransformation

    @classmethod
    def of(cls, design: Design, predictor: Predictor) -> Predictor:
        """The predictor itself, unless the response is transformed."""
        back = Retransformation.where_due(design, predictor)
        return cls(predictor, back) if back else predictor

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.inner.inputs

    @property
    def optional_columns(self) -> list[str]:
        return self.inner.optional_columns

    def for_new_groups(self) -> Self:
        return replace(self, inner=self.inner.for_new_groups())

    def fills(self, data: Columns) -> Mapping[str, Flags]:
        return self.inner.fills(data)

    def predict(self, data: Columns) -> Floats:
        return self.back.mean(self.inner.predict(data))


@dataclass(frozen=True, eq=False)
class RetransformedBands(Bands):
    inner: Bands
    back: Retransformation

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.inner.inputs

    @property
    def optional_columns(self) -> list[str]:
        return self.inner.optional_columns

    def bounds(self, data: Columns, interval: str, level: float) -> tuple[Floats, Floats]:
        (low, high), back = self.inner.bounds(data, interval, level), self.back
        if interval == "prediction":
            return back.transform.inverse(low), back.transform.inverse(high)
        centre, margin = back.mean((low + high) / 2), float(critical_value(level)) * back.error

        def end(own: Floats, side: int) -> Floats:
            smeared = back.mean((low + high) / 2, back.smear + side * margin)
            return centre + side * np.hypot(back.mean(own) - centre, smeared - centre)

        return np.maximum(end(low, -1), -back.transform.constant), end(high, 1)

    def notes(self, interval: str) -> list[str]:
        return self.inner.notes(interval)
