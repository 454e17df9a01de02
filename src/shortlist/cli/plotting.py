"""The option --plot."""

from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from shortlist.cli.output import warn
from shortlist.errors import ShortlistError
from shortlist.reports.saving import PLOT_FORMATS, Destination

if TYPE_CHECKING:
    from shortlist.results.result import Result

Plot = Annotated[
    str | None, Parameter(group="Output", help="Save a plot in this .png, .svg or .pdf file.")
]
_KIND = Parameter(group="Output", help="Which plot; by default the first of these.")

# Spelled out, so that the help lists them and a slip is refused before any work.
_OfChances = Literal["roc", "calibration", "decision"]
_OfRows = Literal["predictions", "observed", "data", "correlations", _OfChances]
_OfFit = Literal["effects", "residuals", "groups", "random_effects", _OfRows]
_OfSet = Literal["models", "size", "importance", _OfFit]
FitPlot = Annotated[_OfFit | None, _KIND]
SetPlot = Annotated[_OfSet | None, _KIND]
ShrinkPlot = Annotated[Literal["path", "tuning", "effects", _OfRows] | None, _KIND]
ValidatePlot = Annotated[
    Literal["performance", "observed", _OfChances, "sites", "inclusion", "effects"] | None, _KIND
]
ReportPlot = Annotated[
    Literal["effects", _OfSet, "inclusion", "performance", "sites", "path", "tuning"] | None, _KIND
]
BOOTSTRAP_PLOTS = ("inclusion", "effects")


class PlotFile:
    """Made before the work, so that a bad path is refused at once, and saved after its output."""

    def __init__(self, path: str | None, kind: str | None, *inputs: str | None) -> None:
        if path is None and kind is not None:
            raise ShortlistError("--plot-kind needs a file to save in. Add --plot FILE.")
        self.kind = kind
        self.destination = None if path is None else Destination(path, PLOT_FORMATS, inputs)

    def save(self, result: "Result") -> None:
        if self.destination is not None:
            from shortlist.plots.canvas import exported

            self.destination.write(exported(result.plot(self.kind), self.destination.format))
            warn(f"Wrote the plot to {self.destination.given}")
