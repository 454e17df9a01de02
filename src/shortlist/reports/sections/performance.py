"""How well each procedure predicts rows that it has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shortlist.core.kind import described
from shortlist.errors import listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, Picture, or_gap
from shortlist.reports.sections.stability import SCALED_DOWN
from shortlist.reports.selections import Searched
from shortlist.reports.subjects import Group, described_columns, groups_table
from shortlist.results.chances import TERMS, calibration_frame, calibration_table, net_benefit_table
from shortlist.results.cross_validation import CrossValidation
from shortlist.results.shrinkage import Shrinkage
from shortlist.results.verdicts import spoken
from shortlist.tables.document import Table

CORRECTED = ("auc", "brier", *TERMS)
NO_HORIZON = "Calibration and net benefit are of the risk by a given time. Name one with horizon."


def performance(analysis: Analysis) -> Iterator[Block]:
    assert analysis.validation is not None
    validated = analysis.validation.get()
    search = analysis if isinstance(analysis, Searched) else None
    rivals = len(validated.procedures) > 1
    text = validated.method.sentences + " Every procedure had the same held-out rows." * rivals
    if search and search.brief.folds is None and search.effort.fewer_folds:
        text += " " + SCALED_DOWN.replace("number", "scheme")
    yield text
    yield from _scores(validated)
    if rivals and not analysis.is_small:
        caption = "The gap between a procedure's two marks is how much its own rows flatter it."
        yield Picture("performance", "Performance on unseen rows", caption, validated.plot)
    if analysis.gives_chances:
        chances = _chances(validated, "on unseen rows", drawn=analysis.tested is None)
        yield from or_gap("The calibration", chances)
        if analysis.corrects_calibration and (draws := analysis.drawn):
            yield draws.performance_table("optimism", CORRECTED)
    yield from or_gap("Performance by site", _sites(validated, drawn=not analysis.is_small))
    if validated.needed and not (analysis.is_small and not analysis.gives_chances):
        yield from validated.needed.blocks()
    if search and search.lasso and (lasso := search.lasso.value):
        count, kept = len(lasso.design.terms), lasso.terms
        left = f"{len(kept):,} of the {count:,} terms{': ' * bool(kept)}{listing(kept)}"
        left = "every term" if len(kept) == count else left
        yield f"Fitted to all the rows, the lasso keeps {left}."
        yield from penalty_pictures(analysis, lasso)


def on_test_table(analysis: Analysis) -> Iterator[Block]:
    """Its tables' names start with "test_", apart from those of the same tables on folds."""
    for block in _on_test_table(analysis):
        yield replace(block, name=f"test_{block.name}") if isinstance(block, Table) else block


def _on_test_table(analysis: Analysis) -> Iterator[Block]:
    tested, design = analysis.tested, analysis.design
    assert tested is not None
    yield tested.method.sentences
    yield from _scores(tested, "Performance on the test table")
    if analysis.gives_chances:
        yield from or_gap("The calibration", _chances(tested, "on the test table", drawn=True))
    elif described(design).relative:
        yield from [NO_HORIZON] * (design.formula.response.calls("Surv"))
    else:
        caption = "The dashed line is equality."
        draw = partial(tested.plot, "observed", analysis.naming)
        yield Picture(
            "test_observed", "Observed against predicted in the test table", caption, draw
        )
    yield from or_gap("Performance by site", _sites(tested, drawn=True))
    target, used = tested.validation.target, analysis.predicting_design
    groups = {"Training rows": Group(design), "Test rows": Group(target)}
    columns = [name for name in described_columns(used) if name not in used.formula.optional]
    title = "The training rows and the test rows"
    yield groups_table("subjects", title, groups, columns, analysis.naming)


def _scores(validated: CrossValidation, title: str = "") -> Iterator[Block]:
    yield validated.verdict()
    table = validated.metrics_table("performance")
    yield replace(table, title=title or table.title)
    if notes := validated.notes:
        yield Items(notes)
    yield validated.differences_table()
    yield from validated.confusion_tables()


def _chances(validated: CrossValidation, where: str, drawn: bool) -> Iterator[Block]:
    validation, name = validated.validation, validated.procedures[0]

    def picture(kind: str, title: str, caption: str) -> list[Picture]:
        return [Picture(kind, f"{title} {where}", caption, partial(validated.plot, kind))] * drawn

    caption = (
        "The AUC is the chance that a row with the event scores above a row without it. A coin "
        "follows the diagonal, with an AUC of 0.5."
    )
    yield from picture("roc", "Discrimination", caption)
    if len(validated.procedures) > 1:  # or else the table of performance has these
        yield validated.rates_table()
    caption = (
        "Where the curve and the points follow the diagonal, a predicted chance means what it says."
    )
    title = f"Calibration of {spoken(name)}"
    yield from picture("calibration", title, caption)
    frame = calibration_frame(validation.estimates[name], validated.level)
    yield calibration_table(frame, f"{title} {where}")
    caption = "A model is of use at the thresholds where its line is above both of the grey ones."
    yield from picture("decision", "Decision curves", caption)
    yield replace(net_benefit_table(validation.scores(name)), title=f"Net benefit {where}")


def _sites(validated: CrossValidation, drawn: bool) -> Iterator[Block]:
    for table in validated.site_tables():
        caption = "A site far from the line is one where the model does unusually well or badly."
        yield from [
            Picture("sites", table.title, caption, partial(validated.plot, "sites"))
        ] * drawn
        yield table


def penalty_pictures(analysis: Analysis, fit: Shrinkage) -> Iterator[Block]:
    name = spoken(fit.procedure.label)
    caption = "As the penalty rises, the weakest terms shrink first."
    yield analysis.picture("path", f"The path of {name}", caption, fit)
    if fit.procedure.penalty is None:
        caption = (
            "The least value flatters the fit that it chose; the table of performance is fair."
        )
        yield analysis.picture("tuning", f"The choice of penalty for {name}", caption, fit)
