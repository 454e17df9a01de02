"""How well each procedure predicts rows that it has not seen."""

from collections.abc import Iterator
from functools import partial

from shortlist.errors import listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.sections.stability import SCALED_DOWN
from shortlist.results.chances import TERMS, calibration_frame, calibration_table, net_benefit_table
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.verdicts import spoken

CORRECTED = ("auc", "brier", *TERMS)


def skill(validated: CrossValidation) -> str:
    """What the search achieves, against no terms at all and against its rivals."""
    return validated.verdict()


def performance(analysis: Analysis) -> Iterator[Block]:
    validated = analysis.validation.get()
    text = f"{validated.method.sentences} Every procedure had the same held-out rows."
    if analysis.folds is None and analysis.effort.fewer_folds:
        text += " " + SCALED_DOWN.replace("number", "scheme")
    yield text
    yield skill(validated)
    yield (table := validated.metrics_table("performance"))
    if notes := validated.notes:
        yield Items(notes)
    caption = "The gap between a procedure's two marks is how much its own rows flatter it."
    yield Picture("performance", table.title, caption, validated.plot)
    yield validated.differences_table()
    if validated.validation.scorer.of_chances:
        yield from or_gap("The calibration", _chances(analysis, validated))
    yield from or_gap("Performance by site", _sites(validated))
    yield from validated.confusion_tables()
    if validated.needed:
        yield from validated.needed.blocks()
    if lasso := analysis.lasso.value:
        yield from _lasso(lasso)


def _chances(analysis: Analysis, validated: CrossValidation) -> Iterator[Block]:
    validation, name = validated.validation, validated.procedures[0]
    caption = (
        "The AUC is the chance that a row with the event scores above a row without it. A coin "
        "follows the diagonal, with an AUC of 0.5."
    )
    yield Picture("roc", "ROC curves on unseen rows", caption, partial(validated.plot, "roc"))
    yield validated.rates_table()
    caption = (
        "Where the curve and the points follow the diagonal, a predicted chance means what it says."
    )
    title = f"Calibration of {spoken(name)} on unseen rows"
    yield Picture("calibration", title, caption, partial(validated.plot, "calibration"))
    yield calibration_table(calibration_frame(validation.estimates[name], validated.level), title)
    if analysis.corrects_calibration and (draws := analysis.bootstrap.value):
        yield draws.performance_table("optimism", CORRECTED)
    caption = "A model is of use at the thresholds where its line is above both of the grey ones."
    title = "Decision curves on unseen rows"
    yield Picture("decision", title, caption, partial(validated.plot, "decision"))
    yield net_benefit_table(validation.scores(name))


def _sites(validated: CrossValidation) -> Iterator[Block]:
    for table in validated.site_tables():
        caption = "A site far from the line is one where the model does unusually well or badly."
        yield Picture("sites", table.title, caption, partial(validated.plot, "sites"))
        yield table


def _lasso(lasso: Shrinkage) -> Iterator[Block]:
    count, kept = len(lasso.design.terms), lasso.terms
    left = f"{len(kept):,} of the {count:,} terms{': ' * bool(kept)}{listing(kept)}"
    yield f"Fitted to all the rows, the lasso keeps {'every term' if len(kept) == count else left}."
    caption = "As the penalty rises, the weakest terms reach zero first."
    yield Picture("path", "The lasso's path", caption, partial(lasso.plot, "path"))
    caption = "The least value flatters the fit that it chose; the table of performance is fair."
    yield Picture(
        "tuning", "The choice of the lasso's penalty", caption, partial(lasso.plot, "tuning")
    )
