"""The printed summary of a shrinkage fit, and its notes."""

from itertools import compress

import numpy as np
import pandas as pd

from shortlist.criteria import CRITERIA
from shortlist.errors import counted, listing
from shortlist.resampling.folds import described
from shortlist.results.wording import rows_used, with_gaps
from shortlist.shrinkage.theta import has_rows_for_theta
from shortlist.shrinkage.tuning import Tuning
from shortlist.tables.cells import format_value
from shortlist.tables.document import Kind, Table

SHOWN_ROWS = 40
SHOWN_PENALTIES = 10
KINDS: dict[str, Kind] = {"df": "score", "explained": "share", "alpha": "score", "gamma": "score"}


def summary_blocks(
    tuning: Tuning,
    coefficients: pd.DataFrame,
    path: pd.DataFrame,
    glance: pd.DataFrame,
    whole_path: bool,
) -> list[str | Table]:
    shown = [name for name in glance if name not in ("aicc", "bic", "converged")]
    return [
        f"{with_gaps(choice_of_penalty(tuning), tuning.given)} {_outcome(tuning, glance)}",
        _coefficients(coefficients),
        _path(tuning, path, whole_path),
        Table("fit", "Fit", glance, kinds=KINDS, shown_columns=shown),
    ]


def choice_of_penalty(tuning: Tuning) -> str:
    options, penalty = tuning.options, format_value(tuning.fit.penalty)
    if options.penalty is not None:
        return f"The penalty was set to {penalty}."
    if options.criterion != "cv":
        return f"The penalty {penalty} has the lowest {CRITERIA[options.criterion].title}."
    scheme = described(options.folds, tuning.design)
    if options.rule == "min":
        return f"The penalty {penalty} has the least error in {scheme}."
    return (
        f"The penalty {penalty} is the largest within one standard error of the best in {scheme}."
    )


def _outcome(tuning: Tuning, glance: pd.DataFrame) -> str:
    design, row = tuning.given, glance.iloc[0]
    terms = list(compress(design.terms, tuning.fit.included))
    every = counted(len(design.terms), "term")
    if len(terms) == len(design.terms):
        left = f"It leaves in all {every}" if len(terms) > 1 else f"It leaves in {terms[0]}"
    elif terms:
        left = f"It leaves in {len(terms):,} of {every} ({listing(terms)})"
    else:
        return f"It leaves in none of the {every}."
    what = "variation" if tuning.rows.objective.least_squares else "deviance"
    relaxed = (
        f" The estimates are {1 - row.gamma:.0%} of the way to an unpenalised fit of those terms."
        if tuning.options.relax
        else ""
    )
    return (
        f"{left}, with {row.df:,.1f} effective degrees of freedom. In the {rows_used(design)} that "
        f"trained it, the fit explains {row.explained:z.1%} of the {what} in "
        f"{design.formula.response.label}.{relaxed}"
    )


def _coefficients(table: pd.DataFrame) -> Table:
    caption = (
        "In the data's own units, and pulled towards zero on purpose. There are no p-values or "
        "intervals, since they would ignore the selection; bootstrap shows how stable it is."
    )
    if len(table) <= SHOWN_ROWS:
        return Table("coefficients", "Coefficients", table, caption)
    ordered = table.sort_values("estimate", key=lambda values: values == 0, kind="stable")
    shown = max(min(int((table.estimate != 0).sum()), SHOWN_ROWS), 1)
    caption += " Zeros come last." * bool((table.estimate == 0).any())
    return Table("coefficients", "Coefficients", ordered, caption, shown_rows=shown)


def _path(tuning: Tuning, path: pd.DataFrame, whole: bool) -> Table:
    caption = "A smaller penalty lets the fit follow these rows more closely."
    if "cv_error" in path:
        loss = "squared error" if tuning.rows.objective.least_squares else "deviance"
        caption += (
            f" CV error is the mean {loss} in held-out rows. Its least value flatters the fit that "
            "it chose; cross_validate gives a fair one."
        )
    hidden = ("terms", "converged", *(("chosen",) * (tuning.fit.place is None)))
    shown = [name for name in path if name not in hidden]
    if not whole and len(path) > SHOWN_PENALTIES:
        picked = np.linspace(0, len(path) - 1, SHOWN_PENALTIES).round().astype(int)
        picked = np.union1d(picked, np.flatnonzero(path.chosen))
        caption = f"{len(picked)} of the {len(path):,} penalties. {caption}"
        path = path.iloc[picked]
    return Table("path", "Path", path, caption, KINDS, shown_columns=shown)


def shrinkage_notes(tuning: Tuning) -> list[str]:
    design, fit, options, rows = tuning.design, tuning.fit, tuning.options, tuning.rows
    notes = []
    if rows.basis.redundant.any():
        names = listing(np.array(design.columns)[rows.basis.redundant])
        notes.append(f"Set to zero, as constant or as adding nothing to its own term: {names}.")
    if rows.terms.kept.any():
        notes.append(f"Not penalised: {listing(np.array(design.terms)[rows.terms.kept])}.")
    if theta := rows.objective.theta:
        model = "every term" if has_rows_for_theta(design) else "no penalised term, as rows are few"
        notes.append(f"θ was held at {theta:.4g}, from a plain fit with {model}.")
    if not design.formula.intercept:
        notes.append("There is no intercept, so the columns were scaled but not centred.")
    if not fit.converged:
        notes.append(
            "The fit did not converge, so its numbers are unreliable. Try a larger penalty."
        )
    return notes if options.penalty is not None else [*notes, *_tuning_notes(tuning)]


def _tuning_notes(tuning: Tuning) -> list[str]:
    options, notes = tuning.options, []
    if missed := int((~tuning.path.converged).sum()):
        notes.append(f"The path did not converge at {counted(missed, 'penalty', 'penalties')}.")
    if options.criterion == "cv" and (folds := tuning.validation.unconverged):
        notes.append(
            f"Some fits did not converge in {counted(folds, 'fold')}, so the errors are rough."
        )
    if options.criterion == "cv" and (failures := tuning.validation.failures):
        notes.append(f"Left out {counted(len(failures), 'fold')} that had no fit: {failures[0]}")
    if options.criterion == "cv" and tuning.validation.closed_form:
        notes.append(
            "Leave-one-out errors come from the leverages, with columns standardised on all rows."
        )
    if tuning.fit.place == options.n_penalties - 1:
        notes.append(
            "The smallest penalty on the path was chosen, so a smaller one might do better still."
        )
    return notes
