"""What the data say, in plain words. Every number here stands in a table of a later section."""

from collections.abc import Iterator

from shortlist.errors import counted, listing
from shortlist.reports.analysis import Analysis, Planned
from shortlist.reports.content import Block, Items, or_gap
from shortlist.reports.sections import exposure
from shortlist.reports.sections.stability import MOSTLY
from shortlist.reports.selections import Compared, Searched, Selection
from shortlist.results.findings import Findings
from shortlist.results.model_summary import fit_sentence
from shortlist.results.set_summary import verdict, what_was_tried
from shortlist.results.verdicts import usefulness
from shortlist.results.wording import by_horizon, with_gaps
from shortlist.selection.remarks import allowed_for
from shortlist.selection.uninformative import NEAR_BEST

FEW_VARIABLES = 4  # of a planned model, up to which each is spoken of whatever it shows


def conclusion(analysis: Analysis) -> Iterator[Block]:
    horizon = by_horizon(analysis.brief.predicting)
    if analysis.brief.exposure:
        yield from or_gap("The exposure's effect", exposure.in_words(analysis))
    if tested := analysis.tested:
        yield tested.verdict()
        useful = [usefulness(tested.validation, analysis.level)] if analysis.gives_chances else []
        yield " ".join([*useful, tested.method.sentences])
    if isinstance(analysis, Searched):
        yield from _of_search(analysis)
    elif isinstance(analysis, Compared):
        yield from _of_hypotheses(analysis)
    elif isinstance(analysis, Planned):
        yield from or_gap("The effects", _of_one(analysis, analysis.findings))
        fitted = with_gaps(fit_sentence(analysis.result.fit), analysis.design)
        fitted = analysis.naming.phrase(fitted, analysis.design.formula)
        yield f"{fitted} {analysis.result.uncertainty.lead}".strip()
    else:
        yield str(analysis.result.summary().blocks[0])
    validated = analysis.validated
    incidental = isinstance(analysis, Planned) and not analysis.gives_chances
    if validated and not tested and not incidental:
        yield f"{validated.verdict()} {horizon}".rstrip()
    if cautions := list(_cautions(analysis)):
        yield " ".join(cautions)


def _of_search(analysis: Searched) -> Iterator[Block]:
    yield from or_gap("The kept terms", _kept(analysis))
    yield from _ranking(analysis)
    if analysis.design.terms and not analysis.brief.exposure:
        yield from or_gap("The effects", _clear_effects(analysis.findings))


def _kept(analysis: Searched) -> Iterator[Block]:
    yield from analysis.findings.kept(but=analysis.brief.exposure)


def _ranking(analysis: Selection) -> Iterator[Block]:
    models = analysis.models
    headline = verdict(models.candidates, analysis.table, analysis.naming)
    yield " ".join([headline.replace("The best ", "The best model ", 1), *_doubts(analysis)])
    gloss = ["A weight is a model's share of the evidence."] * ("a weight of" in headline)
    tried = with_gaps(what_was_tried(models.candidates, briefly=True), models.design)
    yield " ".join([tried, *analysis.brief.choices, *gloss])


def _doubts(analysis: Selection) -> Iterator[str]:
    models, draws = analysis.models, analysis.drawn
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


def _clear_effects(findings: Findings) -> Iterator[Block]:
    if overview := findings.overview():
        yield overview
    if lines := findings.clearest():
        yield Items(lines)


def _of_hypotheses(analysis: Compared) -> Iterator[Block]:
    yield from _ranking(analysis)
    name, findings = next(iter(analysis.hypotheses.items()))
    if findings.effects and not analysis.brief.exposure:
        yield (
            f'These are the effects under "{name}". They hold for it as it was planned, and having '
            f"won may flatter them: read the others beside them{analysis.see('effects')}."
        )
        yield from or_gap("The effects", _of_one(analysis, findings))


def _of_one(analysis: Analysis, findings: Findings) -> Iterator[Block]:
    if analysis.brief.exposure or not findings.effects:
        return
    if len(findings.effects) > FEW_VARIABLES:
        yield from _clear_effects(findings)
    elif len(lines := list(map(findings.verdict, findings.effects))) == 1:
        yield lines[0]
    else:
        yield Items(lines)


def _cautions(analysis: Analysis) -> Iterator[str]:
    design, diagnostics = analysis.design, analysis.diagnostics and analysis.diagnostics.value
    if diagnostics and diagnostics.findings:
        checks = listing(dict.fromkeys(finding.check for finding in diagnostics.findings))
        yield f"Before you rely on this, read the checks on {checks}{analysis.see('checks')}."
    if (model := analysis.checked) and not model.fit.converged:
        yield "The fit did not converge, so these numbers are unreliable."
    elif model and model.fit.is_perfect:
        yield "The fit is perfect, so check whether a term is the response in another form."
    if isinstance(analysis, Selection):
        candidates = analysis.models.candidates
        if candidates.adjusted:
            yield f"The ranking and the intervals allow for {allowed_for(design)}."
        elif candidates.whole.c_hat > 1:
            ranking = " and the ranking" * candidates.criterion.quasi
            yield f"The data are overdispersed; the intervals{ranking} allow for that."
    if (lost := design.origin.rows - design.table_rows) > design.origin.rows / 10:
        lost_rows = counted(lost, "row")
        yield f"{lost_rows} could not be used, which may bias the results{analysis.see('data')}."
