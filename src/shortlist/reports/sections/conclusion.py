"""What the data say, in plain words. Every number here stands in a table of a later section."""

from collections.abc import Iterator

from shortlist.errors import counted, listing
from shortlist.reports.analysis import Analysis
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections.performance import skill
from shortlist.reports.sections.stability import MOSTLY
from shortlist.results.findings import Findings
from shortlist.results.set_summary import verdict, what_was_tried
from shortlist.results.wording import by_horizon, with_gaps
from shortlist.selection.remarks import allowed_for
from shortlist.selection.uninformative import NEAR_BEST

POINTER = " (section 6)"


def conclusion(analysis: Analysis) -> Iterator[Block]:
    models = analysis.models
    if analysis.plan.kept:
        yield from or_gap("The kept terms", _kept(analysis))
    headline = verdict(models, analysis.table).replace("The best ", "The best model ", 1)
    yield " ".join([headline, *_doubts(analysis)])
    gloss = ["A weight is a model's share of the evidence."] * ("a weight of" in headline)
    yield " ".join([with_gaps(what_was_tried(models), models.design), *analysis.choices, *gloss])
    if models.design.terms:
        yield from or_gap("The effects", _effects(analysis))
    if validated := analysis.validation.value:
        yield f"{skill(validated)} {by_horizon(analysis.predicting)}".rstrip()
    if cautions := list(_cautions(analysis)):
        yield " ".join(cautions)


def _doubts(analysis: Analysis) -> Iterator[str]:
    models, draws = analysis.models, analysis.bootstrap.value
    if analysis.weighed and models.design.terms and models.standing().delta[0] <= NEAR_BEST:
        yield "No model is clearly better than having no terms at all."
    if draws and not (analysis.weighed and models.uncertainty):  # no weights, or none to trust
        chosen = draws.models()
        if chosen.frequency[chosen.chosen].sum() < MOSTLY:
            yield (
                "Most bootstrap draws chose another model, so these data do not choose between "
                "the models."
                if not analysis.weighed or (analysis.table.delta <= NEAR_BEST).sum() == 1
                else "Most bootstrap draws chose another model."
            )


def _kept(analysis: Analysis) -> Iterator[Block]:
    yield from Findings(analysis.models, POINTER).kept()


def _effects(analysis: Analysis) -> Iterator[Block]:
    findings = Findings(analysis.models, POINTER)
    if overview := findings.overview():
        yield overview
    if lines := findings.clearest():
        yield Items(lines)


def _cautions(analysis: Analysis) -> Iterator[str]:
    models, diagnostics = analysis.models, analysis.diagnostics.value
    candidates = models.candidates
    if diagnostics and diagnostics.findings:
        checks = listing(dict.fromkeys(finding.check for finding in diagnostics.findings))
        yield f"Read section 4 before relying on this: the checks call for action on {checks}."
    if (fit := candidates.whole.fit) and not fit.converged:
        yield "The global model's fit did not converge, so these numbers are unreliable."
    elif fit and fit.is_perfect:
        yield "The fit is perfect, so check whether a term is the response in another form."
    if candidates.whole.c_hat > 1 and not candidates.adjusted:
        ranking = " and the ranking" * candidates.criterion.quasi
        yield f"The data are overdispersed; the intervals{ranking} allow for that."
    if candidates.adjusted:
        yield f"The ranking and the intervals allow for {allowed_for(models.design)}."
    lost = models.design.origin.rows - models.design.table_rows
    if lost > models.design.origin.rows / 10:
        yield f"{counted(lost, 'row')} could not be used, which may bias the results (section 2)."
