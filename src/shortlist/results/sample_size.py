"""Whether there were rows enough, by Riley's criteria at the skill that validation found."""

from typing import NamedTuple

import pandas as pd

from shortlist.core.kind import parameters_of
from shortlist.design.design import Design
from shortlist.errors import counted
from shortlist.inference import sample_size
from shortlist.resampling.scoring import Scorer
from shortlist.resampling.validation import Validation
from shortlist.tables.cells import format_value
from shortlist.tables.document import Table

MOST_SKILL = 0.85  # of the greatest R²; nearer to it, the criteria break down


class SampleSize(NamedTuple):
    table: pd.DataFrame
    parameters: int
    r2: float
    seen: float  # the R² that validation found
    available: int

    @classmethod
    def of(cls, validation: Validation, design: Design) -> "SampleSize | None":
        """For the chance of an event, or a mean judged by its squared error."""
        parameters = int(parameters_of(design).effects.sum())
        found, scorer = validation.estimates[validation.first], validation.scorer
        if parameters and scorer.of_chances:
            prevalence, available = _events(scorer, design)
            gain = validation.null_estimates["log_loss"].value - found["log_loss"].value
            seen = sample_size.cox_snell(max(gain, 0))
            greatest = sample_size.greatest_r2(prevalence)
            r2 = _within(seen, greatest)
            table = sample_size.for_events(parameters, r2, prevalence)
        elif parameters and validation.main.name == "mse":
            seen, available = found["r2"].value, design.observations
            r2 = _within(seen, 1.0)
            table = sample_size.for_amounts(parameters, r2)
        else:
            return None
        return cls(table, parameters, r2, seen, available)

    @property
    def sentence(self) -> str:
        needed = int(self.table.rows.max())
        how = "enough" if self.available >= needed else "too few"
        return (
            f"By Riley's criteria, a prediction model with "
            f"{counted(self.parameters, 'candidate coefficient')} needs at least {needed:,} rows, "
            f"so the {self.available:,} here are {how}."
        )

    def blocks(self) -> list[str | Table]:
        kind = "Cox and Snell's R²" if "events" in self.table else "R²"
        way = "less, which would need more rows" if self.seen < self.r2 else "more"
        found = "that much" if self.seen == self.r2 else way
        caption = f"For {kind} = {format_value(self.r2, 'share')}. Unseen rows show {found}."
        return [self.sentence, Table("sample_size", "Least sample size", self.table, caption)]


def _within(r2: float, greatest: float) -> float:
    return min(max(sample_size.MODEST * greatest, r2), MOST_SKILL * greatest)


def _events(scorer: Scorer, design: Design) -> tuple[float, int]:
    """Their share, and the trials."""
    tally = scorer.tally(design.response)
    trials = tally.events.sum() + tally.others.sum()
    return float(tally.events.sum() / trials), round(trials)
