"""`shortlist demo`."""

from dataclasses import replace

import shortlist as sl
from shortlist.cli.options import Output
from shortlist.cli.output import show

FORMULA = (
    "body_mass_g ~ species * sex + flipper_length_mm + bill_length_mm + bill_depth_mm + island"
)


def demo(*, output: Output = Output()) -> None:
    """Ask what explains the body mass of the Palmer penguins."""
    from shortlist.api.datasets import PENGUINS_CREDIT

    document = sl.search(FORMULA, sl.penguins()).summary()
    show(replace(document, notes=[*document.notes, PENGUINS_CREDIT]), output)
