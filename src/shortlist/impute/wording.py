"""What summaries and notes say of rows that were dropped or imputed."""

import numpy as np

from shortlist.arrays import Floats
from shortlist.core.fit import Fit
from shortlist.data.columns import Labels
from shortlist.design.rows import costliest
from shortlist.errors import listing
from shortlist.impute.draws import drifting
from shortlist.impute.imputations import FEW, Imputations

MOSTLY = 0.5  # of a column's rows
CAPPED = 0.03  # of the imputed values
CHANCE_ERROR = 0.2  # of a standard error: what another seed may move an estimate by


def gap_counts(imputations: Imputations) -> dict[str, int]:
    counts = {name: int(rows.sum()) for name, rows in imputations.gaps.items()}
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def opening(imputations: Imputations) -> str:
    """For a summary's first lines."""
    count, rows = len(imputations.tables), len(imputations.tables[0])
    if imputations.given:
        return f"The results are pooled over {count} tables that were imputed elsewhere."
    if not (incomplete := int(imputations.incomplete.sum())):
        return ""
    share = f"{incomplete:,} of the rows ({incomplete / rows:.0%})"
    text = f"The gaps in {share} were imputed {count} times."
    counts, helping = gap_counts(imputations), imputations.imputer.auxiliary
    empty = [name for name in counts if counts[name] > MOSTLY * rows and name not in helping]
    if not empty:
        return text
    shares = listing(f"{name} ({counts[name] / rows:.0%} missing)" for name in empty)
    verb, whose = ("is", "its effect rests") if len(empty) == 1 else ("are", "their effects rest")
    return f"{text} {shares} {verb} mostly empty, so {whose} largely on imputed values."


def notes(imputations: Imputations) -> list[str]:
    if not imputations.gaps:
        return []
    columns, helping = costliest(gap_counts(imputations), 30), imputations.imputer.auxiliary
    if imputations.given:
        return [
            f"The tables differ in {columns}. Validation takes those cells as gaps, and imputes "
            "them afresh."
        ] * (not imputations.imputer.refusal)
    found = [
        f"Imputed by chained equations{f', with the help of {listing(helping)}' * bool(helping)}: "
        f"{columns}. This assumes that, given the values that a row has, its gaps say nothing of "
        "the values that it lacks (missing at random).",
        f"A row to be predicted is completed without its response, and each fold or draw makes "
        f"{FEW} imputations of its own.",
    ]
    if imputations.draws and (unsettled := drifting(imputations.draws)):
        found.append(
            f"The imputations of {listing(unsettled)} were still drifting after "
            f"{imputations.draws.sweeps} sweeps, so do not trust them. Look at the plot "
            '"convergence", and leave out a column that is mostly empty or repeats another.'
        )
    if capped := [name for name in imputations.gaps if _is_capped(imputations, name)]:
        found.append(
            f"Many imputed values of {listing(capped)} are at an end of the observed range, which "
            "they cannot pass. If the true ones lie beyond it, the effects are biased."
        )
    return found


def _is_capped(imputations: Imputations, name: str) -> bool:
    gaps, first = imputations.gaps[name], imputations.tables[0][name]
    if isinstance(first, Labels) or gaps.sum() < 1 / CAPPED:
        return False
    observed = first[~gaps & ~np.isnan(first)]
    imputed = np.array([np.asarray(table[name])[gaps] for table in imputations.tables[:FEW]])
    ends = observed.min(), observed.max()
    return any((imputed == end).mean() > CAPPED + 5 * (observed == end).mean() for end in ends)


def too_few(lost: Floats, count: int, fit: Fit) -> list[str]:
    """`lost` is the share of each estimate's variance that is owed to the gaps."""
    if not (unsteady := lost / count > CHANCE_ERROR**2).any():
        return []
    enough = 10 * int(np.ceil(10 * lost.max()))
    return [
        f"With only {count} imputations, others would give noticeably different estimates of "
        f"{listing(fit.parameters.named(unsteady))}. Use {enough} or more."
    ]
