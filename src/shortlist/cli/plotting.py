"""The option --plot."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from shortlist.cli.output import warn
from shortlist.errors import ShortlistError, choice
from shortlist.runtime.destination import PLOT_FORMATS, Destination

if TYPE_CHECKING:
    from shortlist.results.result import Result

Plot = Annotated[
    str | None, Parameter(group="Output", help="Save a plot in this .png, .svg or .pdf file.")
]


def _kinds(*names: str) -> Parameter:
    """The help lists them, and a slip is refused before any work."""

    def check(_type: object, value: str | None) -> None:
        if value is not None and value not in names:
            from shortlist.kinds.registry import plot_names

            choice("kind of plot", value, [*names, *plot_names()])

    listed = f"{', '.join(names)}, or one that the kind of model adds. By default the first."
    return Parameter(group="Output", help=f"Which plot: {listed}", validator=check)


OF_CHANCES = ("roc", "calibration", "decision")
OF_GAPS = ("missing", "imputed", "convergence")
OF_ROWS = ("predictions", "observed", "data", "correlations", *OF_CHANCES, *OF_GAPS)
OF_FIT = ("effects", "residuals", *OF_ROWS)
OF_SET = ("models", "size", "importance", *OF_FIT)
OF_SHRINKAGE = ("path", "tuning", "effects", *OF_ROWS)
OF_VALIDATION = ("performance", "observed", *OF_CHANCES, "sites", "inclusion", "effects")
OF_REPORT = dict.fromkeys(("effects", *OF_SET, *OF_VALIDATION, *OF_SHRINKAGE))
FitPlot = Annotated[str | None, _kinds(*OF_FIT)]
SetPlot = Annotated[str | None, _kinds(*OF_SET)]
ShrinkPlot = Annotated[str | None, _kinds(*OF_SHRINKAGE)]
ValidatePlot = Annotated[str | None, _kinds(*OF_VALIDATION)]
ReportPlot = Annotated[str | None, _kinds(*OF_REPORT)]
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
