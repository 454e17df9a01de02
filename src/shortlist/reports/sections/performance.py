"""How well each procedure predicts rows that it has not seen."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from shortlist.errors import listing
from shortlist.inference.calibration import calibration_line
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.sections.stability import SCALED_DOWN
from shortlist.resampling.metrics import counts_events
from shortlist.results.cross_validation import HEADLINE, CrossValidation
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.wording import METRIC_TITLES, capitalised, percent, with_metric_titles
from shortlist.tables.cells import format_value
from shortlist.tables.document import Table

SHOWN_METRICS = 3
SLIGHT = 0.01  # a share of the error too small to call one procedure better than another


def skill(validated: CrossValidation) -> str:
    """What the search achieves, against no terms at all and against its rivals."""
    name, table = validated.procedures[0], validated.validation.table(validated.level)
    own = table[table.procedure == name].set_index("metric")
    metric = next(each for each in ("auc", validated.main_metric) if each in own.index)
    metric = "rmse" if metric == "mse" else metric
    estimate, low, high, null = (
        format_value(own[column][metric])
        for column in ("estimate", "conf_low", "conf_high", "null")
    )
    gains = _main(validated, validated.differences("null model"))
    gain = gains[gains.procedure == name].iloc[0]
    how = "clearly better" if gain.conf_high < 0 else "not clearly better"
    if gain.estimate >= 0:
        how = "clearly worse" if gain.conf_low > 0 else "no better"
    article = "a mean" if metric == "deviance" else "an"
    by = ". By log loss, which also judges the chances themselves," if metric == "auc" else ", so"
    return (
        f"On unseen rows, {spoken(name)} has {article} {METRIC_TITLES[metric]} of {estimate} "
        f"({percent(validated.level)} interval {low} to {high}), against {null} for a model with "
        f"no terms{by} it is {how}.{_rivals(validated, metric)}"
    )


def spoken(procedure: str) -> str:
    """As a sentence names it: "worse than average" would mean something else."""
    if procedure.startswith("stepwise"):
        return "the stepwise choice"
    return {"average": "the model average", "ridge": "ridge"}.get(procedure, f"the {procedure}")


def _main(validated: CrossValidation, paired: pd.DataFrame) -> pd.DataFrame:
    return paired[paired.metric == validated.main_metric]


def _paired(validated: CrossValidation) -> pd.DataFrame:
    """Against the search, which was named beforehand; the winner would be a choice of its own."""
    return _main(validated, validated.differences(validated.procedures[0]))


def _rivals(validated: CrossValidation, metric: str) -> str:
    if len(validated.procedures) == 1:
        return ""
    paired, table = _paired(validated), validated.tidy()
    matters = paired.estimate.abs() > SLIGHT * table.estimate[0]
    better, worse = matters & (paired.conf_high < 0), matters & (paired.conf_low > 0)
    names = paired.procedure.map(spoken)
    text = f" It is clearly worse than {listing(names[better])}." * bool(better.any())
    text += f" It is clearly better than {listing(names[worse])}." * bool(worse.any())
    if better.any():
        best = paired.procedure[paired.estimate[better].idxmin()]
        value = table.set_index(["procedure", "metric"]).estimate[best, metric]
        text += (
            f" To predict, prefer {spoken(best)}, whose {METRIC_TITLES[metric]} is "
            f"{format_value(value)}."
        )
    return text or f" It does not clearly differ from {listing(names, 'or')}."


def performance(analysis: Analysis) -> Iterator[Block]:
    validated = analysis.validation.get()
    text = f"{validated.method_sentence()} Every procedure had the same held-out rows."
    if analysis.folds is None and analysis.effort.fewer_folds:
        text += " " + SCALED_DOWN.replace("number", "scheme")
    yield text
    yield skill(validated)
    table = validated.validation.table(validated.level)
    metrics = [metric for metric in dict.fromkeys(table.metric) if metric in HEADLINE]
    shown = pd.concat([table[table.metric == metric] for metric in metrics[:SHOWN_METRICS]])
    caption = (
        f"Estimate is pooled over the held-out rows, with a {percent(validated.level)} interval. "
        "Apparent is from the rows that trained the model, and Null from a model with no terms."
    )
    columns = ["metric", "procedure", "estimate", "conf_low", "conf_high", "apparent", "null"]
    title, titled = "Performance on unseen rows", with_metric_titles(shown)[columns]
    yield Table("performance", title, table, caption, shown_frame=titled)
    if notes := validated.notes:
        yield Items(notes)
    caption = "The gap between a procedure's two marks is how much its own rows flatter it."
    yield Picture("performance", title, caption, validated.plot)
    if len(validated.procedures) > 1:
        paired = _paired(validated).drop(columns="p_value")
        metric = METRIC_TITLES[validated.main_metric]
        caption = (
            f"Each procedure's {metric} less that of {spoken(validated.procedures[0])}, on "
            "the same rows. "
            "Below 0 is better. A difference counts as clear if its interval excludes 0 and it "
            f"exceeds {percent(SLIGHT)} of the {metric}."
        )
        columns = ["procedure", "estimate", "conf_low", "conf_high"]
        title = f"Paired differences in {metric}"
        yield Table("differences", title, paired, caption, shown_columns=columns)
    if counts_events(analysis.models.design.response):
        yield from or_gap("The calibration", _discrimination(validated))
    if lasso := analysis.lasso.value:
        yield from _lasso(lasso)


def _discrimination(validated: CrossValidation) -> Iterator[Block]:
    name = validated.procedures[0]
    caption = (
        "The AUC is the chance that a row with the event scores above a row without it. A coin "
        "follows the diagonal, with an AUC of 0.5."
    )
    yield Picture("roc", "ROC curves on unseen rows", caption, partial(validated.plot, "roc"))
    caption = "Where the points follow the diagonal, a predicted chance means what it says."
    title = f"Calibration of {spoken(name)} on unseen rows"
    yield Picture("calibration", title, caption, partial(validated.plot, "calibration"))
    line = calibration_line(validated.validation.scores(validated.place(name)), validated.level)
    caption = "Ideally the intercept is 0 and the slope 1. A lower slope means overconfidence."
    yield Table("calibration", capitalised(title), line, caption)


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
