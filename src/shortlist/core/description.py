"""The words and pictures by which a kind of model presents itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from shortlist.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Description:
    title: str  # of one model: "Binomial model (logit link)"
    predicted: str  # after the word "predicted": "chance of low = 1"
    scale: str | None  # of the coefficients, such as "logit"; None for the response's own
    ratio: str | None = None  # what the exponential of a coefficient is called, if anything
    mean: str = ""  # what the predictions are of, as a sentence's subject: "mean mass"
    relative: bool = False  # they are ratios to the average row, and not on the response's scale
    fitting: str = ""  # for a paper's methods: sentences on how it is fitted, unless plainly by ML
    reading: str = ""  # how to read the coefficients, where their scale does not say it all
    ratio_of: str = ""  # to follow the name of the ratio, where that leaves its direction open
    sources: tuple[str, ...] = ()  # to cite, each as "Cox DR (1972). Title. Journal 34:187–220."
    part_ratios: tuple[tuple[str, str], ...] = ()  # what `ratio` is called in each part

    def ratio_in(self, part: str | None) -> str | None:
        return dict(self.part_ratios).get(part or "", self.ratio)


class Observed(NamedTuple):
    """The response as one number for each row, to plot against the predictors."""

    values: Floats
    weights: Floats
    label: str


class Picture(NamedTuple):
    """A plot with its words. It is drawn only when it is saved or asked for."""

    kind: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]
