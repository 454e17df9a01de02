"""How the rows were drawn: their weights, clusters and strata."""

from dataclasses import dataclass, replace
from typing import Literal

from shortlist.arrays import Floats, Ints
from shortlist.data.columns import Labels
from shortlist.design.formula import Formula
from shortlist.design.response import Response, ResponseReader
from shortlist.design.rows import Columns


@dataclass(frozen=True, eq=False)
class Strata:
    labels: Labels
    units: Ints  # by stratum: its sampling units in the whole table, with rows in use or not


@dataclass(frozen=True, eq=False)
class Sampling:
    prior: Floats  # precisions, or a proportion's trials
    meaning: Literal["counts", "survey"] | None = None  # of `factor`
    factor: Floats | None = None  # on each row's weight; a survey's have a mean of 1
    clusters: Labels | None = None
    strata: Strata | None = None
    individuals: Ints | None = None  # where one row of the table has become several, which each is

    @property
    def counts(self) -> Floats | None:
        """Where each row stands for several like individuals: how many."""
        return self.factor if self.meaning == "counts" else None

    @property
    def is_survey(self) -> bool:
        return self.meaning == "survey"

    @property
    def is_complex(self) -> bool:
        """Whether a likelihood of independent, equally likely rows misstates the evidence."""
        return self.is_survey or self.clusters is not None

    def response(self, reader: ResponseReader, formula: Formula, data: Columns) -> Response:
        response = reader.read(formula, data, self.prior)
        if self.factor is None:
            return response
        return replace(response, weights=response.weights * self.factor)

    def take(self, places: Ints) -> "Sampling":
        return Sampling(
            self.prior[places],
            self.meaning,
            None if self.factor is None else self.factor[places],
            None if self.clusters is None else self.clusters[places],
            self.strata and Strata(self.strata.labels[places], self.strata.units),
            None if self.individuals is None else self.individuals[places],
        )
