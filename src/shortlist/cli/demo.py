"""`shortlist demo`."""

import sys
from dataclasses import replace

import shortlist as sl
from shortlist.cli.options import Output
from shortlist.cli.output import show, warn
from shortlist.cli.plotting import Plot, PlotFile, SetPlot
from shortlist.errors import ShortlistError
from shortlist.runtime.destination import REPORT_FORMATS, Destination

FORMULA = (
    "body_mass_g ~ species * sex + flipper_length_mm + bill_length_mm + bill_depth_mm + island"
)
LABELS = {
    "body_mass_g": "body mass (g)",
    "flipper_length_mm": "flipper length (mm)",
    "bill_length_mm": "bill length (mm)",
    "bill_depth_mm": "bill depth (mm)",
}
USUAL_OUT = "shortlist-demo.html"


def demo(
    *,
    out: str | None = None,
    plot: Plot = None,
    plot_kind: SetPlot = None,
    output: Output = Output(),
) -> None:
    """Ask what explains the body mass of the Palmer penguins, and write a report.

    Args:
        out: The report's file, .html or .docx. By default shortlist-demo.html, in this folder.
    """
    from shortlist.api.datasets import PENGUINS_CREDIT

    picture = PlotFile(plot, plot_kind)
    if out is not None:
        Destination(out, REPORT_FORMATS)
    models = sl.search(FORMULA, sl.penguins())
    document = models.summary()
    show(replace(document, notes=[*document.notes, PENGUINS_CREDIT]), output)
    sys.stdout.flush()  # there is something to read while the report is made
    picture.save(models)
    try:
        path = Destination(out or USUAL_OUT, REPORT_FORMATS).path
    except ShortlistError as error:
        warn(f"No report was written. {error} Name one with --out.")
        return
    sl.report(FORMULA, sl.penguins(), labels=LABELS).save(out or USUAL_OUT)
    warn(f"Wrote the report to {path}")
