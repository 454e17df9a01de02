"""`shortlist fit`."""

import shortlist as sl
from shortlist.cli.options import (
    Errors,
    File,
    Formula,
    Interval,
    Modelling,
    Output,
    Predict,
    Predicting,
    Reading,
    given,
)
from shortlist.cli.output import show, with_predictions
from shortlist.cli.plotting import FitPlot, Plot, PlotFile
from shortlist.cli.predict import ModelFile, Save
from shortlist.options import (
    ErrorOptions,
    ModelOptions,
    PredictOptions,
)


def fit(
    file: File,
    formula: Formula,
    /,
    *,
    threshold: float = 0.5,
    predict: Predict = None,
    interval: Interval = "confidence",
    save: Save = None,
    plot: Plot = None,
    plot_kind: FitPlot = None,
    modelling: Modelling = ModelOptions(),
    errors: Errors = ErrorOptions(),
    predicting: Predicting = PredictOptions(),
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Fit one model.

    Args:
        threshold: The chance from which a binary model predicts the event.
    """
    model_file = ModelFile(save, file, predict)
    picture, data = PlotFile(plot, plot_kind, file, predict), reading.read(file)
    model = sl.fit(formula, data, **given(modelling, errors))
    document = model.summary(threshold)
    if predict:
        predictions = model.predict(reading.read_another(predict), interval, **given(predicting))
        caption = (
            f"On the scale of the response, with {100 * errors.level:g}% {interval} intervals."
        )
        document = with_predictions(document, predictions, caption, output)
    show(document, output)
    model_file.save(model)
    picture.save(model)
