"""The models that a search considered."""

from collections.abc import Iterator

import numpy as np

from shortlist.core.kind import described, parameters_of
from shortlist.design.design import Design
from shortlist.errors import counted, listing
from shortlist.reports.content import Block, Code, Items
from shortlist.reports.selections import Searched
from shortlist.tables.cells import format_value


def candidate_set(analysis: Searched) -> Iterator[Block]:
    models, design, choices = analysis.models, analysis.design, analysis.brief.choices
    yield (
        f"The global model is {a_model(design)} with {counted(len(design.terms), 'term')} "
        f"and {counted(len(parameters_of(design)), 'coefficient')}:"
    )
    yield Code(design.formula.brief if len(design.terms) > 100 else str(design.formula))
    yield " ".join([f"The candidates are {model_count(analysis)} made from its terms.", *choices])
    if rules := list(rules_of(analysis)):
        yield Items([f"{rule}." for rule in rules])
    if choices:
        yield "The options max_terms and method override these choices."
    if models.uncertainty is not None and models.n_models > design.n:
        yield "There are more models than rows, so some will fit well by chance."


def a_model(design: Design) -> str:
    """Such as "an ordinal model (logit link)"."""
    kind = described(design).title
    kind = kind if kind.startswith(("Poisson", "Cox")) else kind[0].lower() + kind[1:]
    return f"{'an' if kind[0] in 'aeio' else 'a'} {kind}"


def model_count(analysis: Searched) -> str:
    count = analysis.models.candidates.count
    noun = "model" if count.models == 1 else "models"
    return f"the {'roughly ' * (not count.exact)}{format_value(count.models, 'count')} {noun}"


def rules_of(analysis: Searched) -> Iterator[str]:
    design, space = analysis.design, analysis.plan.constraints.space
    formula, terms = design.formula, np.array(design.terms, object)
    if len(design.owner) > len(terms) + formula.intercept:
        yield "A term of several coefficients, such as a factor, enters or leaves whole"
    if any(formula.parents):
        yield "An interaction or a power appears only with the simpler terms that it contains"
    fixed = [node.label for node in formula.offsets] + [own.label for own in formula.structure]
    if always := [*terms[space.keep], *fixed]:
        yield f"Every model holds {listing(always)}"
    if space.max_terms < len(terms):
        yield f"No model has more than {counted(space.max_terms, 'term')}"
    if space.clashes.any():
        pairs = (f"{terms[a]} with {terms[b]}" for a, b in np.argwhere(np.triu(space.clashes)))
        yield f"No model holds {listing(pairs, 'or')}"
