"""The usual procedures to set a result against, on its own formula and rows."""

from collections.abc import Iterable
from dataclasses import replace

from shortlist.core.kind import fit_design, require_spare_rows
from shortlist.errors import ShortlistError, choice
from shortlist.resampling.loop import generator
from shortlist.resampling.procedure import Entrant, Procedure
from shortlist.resampling.refit import Refit
from shortlist.results.result import Trained
from shortlist.selection.constraints import constraints_of
from shortlist.selection.procedures import Averaging, BestSubset, Selecting
from shortlist.selection.search import SearchPlan

RIVALS = ("global", "best", "stepwise", "average", "ridge", "lasso")


def rivals_of(
    result: Trained, names: Iterable[object], seed: int
) -> tuple[list[Entrant], list[str]]:
    """Those that can be fitted to all the rows, and a note for each that cannot."""
    entrants, notes = [], []
    for name in dict.fromkeys(choice("procedure", name, RIVALS) for name in names):
        procedure = _procedure(name, result)
        try:
            if name == "global":
                require_spare_rows(fit_design(result.design))
            outcome = procedure.run(result.design, generator(seed))
        except ShortlistError as error:
            notes.append(f"The {procedure.label} is left out of the comparison. {error}")
        else:
            entrants.append(Entrant(procedure.label, procedure, result.design, outcome))
    return entrants, notes


def _procedure(name: str, result: Trained) -> Procedure:
    if name == "global":
        return Refit(name="global model")
    own = result.procedure.plan if isinstance(result.procedure, Selecting) else None
    search = (
        own
        if isinstance(own, SearchPlan)
        else SearchPlan(constraints=constraints_of(result.design))
    )
    if name == "best":
        return BestSubset(replace(search, method="exact"))
    if name == "stepwise":
        return BestSubset(replace(search, method="both"))
    if name == "average":
        plan = own or search
        return Averaging(
            plan if plan.criterion and plan.criterion.penalty else replace(plan, criterion=None)
        )
    from shortlist.shrinkage.procedure import Shrink

    return Shrink(alpha=float(name == "lasso"), keep=search.constraints.kept)
