"""All that a saved model holds."""

from dataclasses import dataclass

from shortlist.core.predictor import Bands, Predictor
from shortlist.design.new_rows import Reading
from shortlist.inference.retransforming import Retransformation


@dataclass(frozen=True, eq=False)
class Portable:
    title: str
    origin: str  # how it was made, as a sentence
    predicted: str
    equation: str
    notes: tuple[str, ...]
    level: float
    reading: Reading
    predictor: Predictor
    bands: Bands | str  # or why there are none
    back: Retransformation | None
    procedure: str
    null: Predictor  # for a validation to set it against
