"""What the best model predicts, and its equation."""

from collections.abc import Iterator
from functools import partial

from shortlist.core.kind import described, kind_of
from shortlist.errors import listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Code, Picture
from shortlist.results.equation import equation
from shortlist.results.figures.predictions import spelled, typical
from shortlist.results.wording import percent


def predictions(analysis: Analysis) -> Iterator[Block]:
    models, best = analysis.models, analysis.models.best
    design, validated = best.fit.design, analysis.validation.value
    if design.terms:
        draw = partial(models.plot, "predictions")
        yield Picture("predictions", "The best model's predictions", _held_at(analysis), draw)
    yield from kind_of(design).prediction_pictures(design, best.fit.predictor, "the best model")
    if validated and not (design.response.classes or described(design).relative):
        caption = (
            "Each row is predicted by a search that never saw it. The dashed line is equality."
        )
        draw = partial(validated.plot, "observed")
        yield Picture("observed", "Observed against predicted", caption, draw)
    text = f"This equation gives the best model's prediction of {described(design).mean}."
    if design.encoding.layout.levels.keys() & design.formula.variables.keys():
        text += " A name with a level in square brackets is 1 at that level, and otherwise 0."
    if described(design).scale == "probit":
        text += " Φ is the standard normal distribution function."
    if "log(" in str(design.formula):
        text += " A plain log is the natural logarithm."
    yield f"{text} Use it to predict; for effects to quote, use section 6."
    yield Code(equation(best.fit, analysis.predicting))
    if best.fit.separation:
        yield (
            "This model separates the outcomes, so some of its coefficients are infinite. Large "
            "finite numbers stand in for them here, and have no meaning of their own."
        )


def _held_at(analysis: Analysis) -> str:
    models, data = analysis.models, analysis.models.design.data
    formula, text = models.best.fit.design.formula, ""
    names = [name for name in formula.predictors if name not in formula.optional]
    if len(names) > 1:
        values = (f"{name} = {spelled(typical(data[name]))[0]}" for name in names)
        text = (
            f"What a panel does not vary is at its median or commonest level: {listing(values)}. "
            "Some of these combinations may not occur in the data. "
        )
    text += "Predictions are means over the groups. " * bool(formula.optional)
    if models.uncertainty is None:
        return f"{text}No interval for the mean holds after this search."
    return (
        f"{text}Bands and bars are the global model's {percent(models.level)} intervals for the "
        "mean, which hold after the search, and so need not be centred on the prediction."
    )
