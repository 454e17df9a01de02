"""How a generalised linear model's predictions are scored."""

from functools import partial

from shortlist.arrays import Floats
from shortlist.core.metrics import Metric, Tally
from shortlist.design.response import Response
from shortlist.families.family import Family
from shortlist.inference.metrics import AMOUNTS


def metrics(family: Family, response: Response) -> tuple[Metric, ...]:
    if family.least_squares:
        return AMOUNTS
    of_amounts = not _counts_events(response)
    loss = partial(_deviances, family)
    return Metric.by_row("deviance", "deviance", loss, headline=of_amounts), *AMOUNTS * of_amounts


def tally(response: Response) -> Tally | None:
    if not _counts_events(response):
        return None
    return Tally(response.weights * response.y, response.weights * (1 - response.y))


def _counts_events(response: Response) -> bool:
    """And not a share of something continuous."""
    return response.proportions and bool(response.classes or (response.trials > 1).any())


def _deviances(family: Family, response: Response, means: Floats) -> Floats:
    return family.unit_deviance(response.y, means)
