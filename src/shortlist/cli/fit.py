"""`shortlist fit`."""

from typing import Literal

import shortlist as sl
from shortlist.cli.options import File, Formula, Level, Modelling, Output, Predict, Reading
from shortlist.cli.output import show, with_predictions
from shortlist.cli.plotting import FitPlot, Plot, PlotFile


def fit(
    file: File,
    formula: Formula,
    /,
    *,
    robust: bool = False,
    firth: bool = False,
    level: Level = 0.95,
    threshold: float = 0.5,
    predict: Predict = None,
    interval: Literal["confidence", "prediction"] = "confidence",
    plot: Plot = None,
    plot_kind: FitPlot = None,
    modelling: Modelling = Modelling(),
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Fit one model.

    Args:
        robust: Use errors that hold under unequal variance.
        firth: Use Firth's penalty, which keeps estimates finite under separation.
        threshold: The chance from which a binary model predicts the event.
        interval: For --predict: of the mean, or of a new observation.
    """
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    model = sl.fit(formula, data, robust=robust, firth=firth, level=level, **modelling.options())
    document = model.summary(threshold)
    if predict:
        predictions = model.predict(reading.read_another(predict), interval)
        caption = f"On the scale of the response, with {100 * level:g}% {interval} intervals."
        document = with_predictions(document, predictions, caption, output)
    show(document, output)
    picture.save(model)
