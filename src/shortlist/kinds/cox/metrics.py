"""Measures of prediction that allow for censoring, or for matching."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.metrics import Measure, Metric, Tally, Trial
from shortlist.errors import ShortlistError
from shortlist.kinds.cox.concordance import concordance
from shortlist.kinds.cox.fit import ranked_pairs
from shortlist.kinds.cox.predictor import NO_BASELINE
from shortlist.kinds.cox.response import Stratified, Times
from shortlist.options import PredictOptions


def _log_ratios(trial: Trial) -> Floats:
    return np.log(trial.predictor.with_options(PredictOptions()).predict(trial.data))


def _deviance(response: Stratified, eta: Floats) -> Measure:
    """For each row, from the partial likelihood of these rows among themselves."""
    losses = response.sets().at(eta).losses
    return Measure.mean(2 * losses / response.weights, response.weights)


def _concordance(response: Stratified, eta: Floats) -> Measure:
    share, influence = concordance(ranked_pairs(response.sets()), eta)
    return Measure(share, influence, Measure.share(response.y, response.weights * response.y).count)


METRICS = (
    Metric("deviance", "partial deviance", _deviance, reads=_log_ratios, headline=True),
    Metric("concordance", "concordance", _concordance, 1, (0.0, 1.0), _log_ratios, True, 0.5),
)


def check_risks_can_be_validated(times: Times, horizon: float) -> None:
    if times.matched:
        raise ShortlistError(NO_BASELINE)
    if horizon < (first := times.stop[times.had].min()):
        raise ShortlistError(
            f"No event happens by the horizon {horizon:g}: the first is at {first:g}. Give a later "
            "one, in the units of the time column."
        )


def tally(times: Times, horizon: float) -> Tally:
    """Each row whose outcome is known also stands for those like it that were censored first."""
    if times.start is not None and times.start.any():
        raise ShortlistError(
            "A risk by a horizon can be validated only where each row is one subject, followed "
            "from time 0. These rows have later starts: leave out the horizon."
        )
    had = times.had & (times.stop <= horizon)
    spared = ~had & (times.stop >= horizon)
    followed = times.life_table().still_followed(np.minimum(times.stop, horizon))
    return Tally(times.weights * had / followed, times.weights * spared / followed)
