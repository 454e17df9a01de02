"""Whether counts or proportions vary more than their family allows."""

from typing import NamedTuple

from scipy.special import chdtrc

from shortlist.models.fit import Fit

CLEAR_P = 0.01
CLEAR_RATIO = 1.2  # in a large sample, less than this is detectable and does not matter


class Overdispersion(NamedTuple):
    c_hat: float  # Pearson's χ² over its degrees of freedom
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < CLEAR_P and self.c_hat > CLEAR_RATIO


def overdispersion(fit: Fit) -> Overdispersion | None:
    """None where the family estimates its own variance, or the data cannot show an excess."""
    response = fit.design.response
    if fit.df_residual < 1 or not fit.family.can_be_overdispersed(response.y, response.trials):
        return None
    c_hat = fit.pearson_dispersion
    return Overdispersion(c_hat, float(chdtrc(fit.df_residual, c_hat * fit.df_residual)))
