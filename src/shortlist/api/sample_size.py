"""Planning a prediction study."""

import pandas as pd

from shortlist.api.numbers import one_given
from shortlist.errors import ShortlistError, number, whole_number
from shortlist.inference import sample_size as riley
from shortlist.signatures import public


@public()
def sample_size(
    parameters: int,
    *,
    r2: float | None = None,
    auc: float | None = None,
    prevalence: float | None = None,
    events_per_row: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    shrinkage: float = riley.SHRINKAGE,
) -> pd.DataFrame:
    """The least rows on which to develop a prediction model, by each of Riley's criteria.

    Args:
        parameters: The candidate coefficients, without the intercept.
        r2: The R² that you expect on new rows. For events, it is Cox and Snell's.
        auc: For a binary response, in place of `r2`.
        prevalence: For a binary response: the share of rows with the event.
        events_per_row: For a time to event: the rate, times the mean follow-up.
        mean: With `sd`, of a continuous response whose mean should be known to within 10%.
        shrinkage: The least calibration slope that you would accept on new rows.
    """
    parameters = whole_number("parameters", parameters, 1)
    shrinkage = number("shrinkage", shrinkage, 0, 1)
    skill, _ = one_given("sample_size", r2=r2, auc=auc)
    amounts = mean is not None or sd is not None
    if (prevalence is not None) + (events_per_row is not None) + amounts > 1:
        raise ShortlistError(
            "Describe one kind of response: by prevalence, by events_per_row, or by mean and sd."
        )
    if skill == "auc":
        if prevalence is None:
            raise ShortlistError("An auc is for a binary response. Give its prevalence too.")
        r2 = riley.r2_of_auc(number("auc", auc, 0.5, 1), number("prevalence", prevalence, 0, 1))
    r2 = number("r2", r2, 0, 1)
    if prevalence is not None:
        return riley.for_events(parameters, r2, number("prevalence", prevalence, 0, 1), shrinkage)
    if events_per_row is not None:
        share = number("events_per_row", events_per_row, 0, 1)
        return riley.for_times(parameters, r2, share, shrinkage)
    variation = number("sd", sd, 0) / number("mean", mean, 0) if amounts else None
    return riley.for_amounts(parameters, r2, variation, shrinkage)
