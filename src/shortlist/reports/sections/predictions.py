"""What the model predicts, and its equation."""

from collections.abc import Iterator
from functools import partial

from shortlist.core.kind import described, kind_of
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Code, Picture
from shortlist.reports.selections import Selection
from shortlist.results.figures.predictions import predictions_caption
from shortlist.tables.cells import percent


def predictions(analysis: Analysis) -> Iterator[Block]:
    design, model, about = analysis.predicting_design, analysis.predicts, described(analysis.design)
    if design.terms:
        yield analysis.picture("predictions", f"Predictions of {model}", _held_at(analysis))
    fitted = analysis.models.best if isinstance(analysis, Selection) else analysis.whole
    predictor = fitted.fit.predictor if fitted else analysis.result.predictor
    yield from kind_of(design).prediction_pictures(design, predictor, model, analysis.naming)
    validated = analysis.validated
    if validated and not (design.response.classes or about.relative or analysis.is_small):
        caption = "Each row is predicted by a fit that never saw it. The dashed line is equality."
        draw = partial(validated.plot, "observed", analysis.naming)
        yield Picture("observed", "Observed against predicted", caption, draw)
    mean = analysis.naming.phrase(described(design).mean, design.formula)
    text = f"This equation gives {model}'s prediction of {mean}."
    if design.encoding.layout.levels.keys() & design.formula.variables.keys():
        text += " A name with a level in square brackets is 1 at that level, and otherwise 0."
    if described(design).scale == "probit":
        text += " Φ is the standard normal distribution function."
    if "log(" in str(design.formula):
        text += " A plain log is the natural logarithm."
    if isinstance(analysis, Selection):
        text += f" Use it to predict, and not for effects to quote{analysis.see('effects')}."
    yield text
    yield Code(analysis.equation())
    if fitted and fitted.fit.separation:
        yield (
            "This model separates the outcomes, so some of its coefficients are infinite. Large "
            "finite numbers stand in for them here, and have no meaning of their own."
        )


def _held_at(analysis: Analysis) -> str:
    text = predictions_caption(analysis.predicting_design, analysis.naming)
    text += " " * bool(text)
    if analysis.whole is None:
        return f"{text}No interval for the mean holds after this selection."
    if not isinstance(analysis, Selection):
        return f"{text}Bands and bars are {percent(analysis.level)} intervals for the mean."
    return (
        f"{text}Bands and bars are the global model's {percent(analysis.level)} intervals for the "
        "mean, which hold after the search, and so need not be centred on the prediction."
    )
