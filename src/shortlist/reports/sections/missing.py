"""The gaps in the data, and what was done about them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from shortlist.arrays import Ints
from shortlist.core.kind import described
from shortlist.core.uncertainty import Uncertainty, critical_value
from shortlist.design.design import Design
from shortlist.design.naming import Naming
from shortlist.design.rows import costliest
from shortlist.errors import ShortlistError, counted, listing
from shortlist.impute.design import imputations_of
from shortlist.impute.draws import drifting
from shortlist.impute.imputations import FEW
from shortlist.impute.wording import gap_counts
from shortlist.inference.coefficients import as_ratios
from shortlist.options import ErrorOptions
from shortlist.reports.content import Block, Picture
from shortlist.results.missing import Missing, has_gaps
from shortlist.results.result import Trained
from shortlist.selection.global_model import GlobalModel
from shortlist.tables.cells import percent
from shortlist.tables.document import Kind, Table

SHOWN_ROWS = 25
FEWEST_COMPARED = 5  # incomplete rows
NOTABLE = 0.25  # a difference, in standard deviations
PICTURES = {
    "missing": (
        "The pattern of gaps",
        "Each column is a combination of gaps, under the number of rows that have it.",
    ),
    "imputed": (
        "Imputed against observed values",
        "The two may differ, where the rows with gaps differ from the rest. Look for imputed "
        "values that make no sense.",
    ),
    "convergence": (
        "Convergence of the imputations",
        "The mean of each column's imputed values, sweep by sweep. The lines should mingle, and "
        "end without a trend.",
    ),
}


def gaps(result: Trained, naming: Naming) -> Iterator[Block]:
    if not has_gaps(result.design):
        return
    missing, kinds = Missing.of(result.design, result.source), result.plot_kinds
    caption = "Alone counts the rows that lack nothing else."
    yield Table(
        "missing", "Missing values", missing.table(), caption, {"share": "share"}, SHOWN_ROWS
    )
    for kind, words in PICTURES.items():
        if kind in kinds and (kind != "missing" or len(missing.gaps) > 1):
            yield Picture(kind, *words, partial(result.plot, kind, naming))
    if missing.incomplete.sum() >= FEWEST_COMPARED and len(table := missing.differences()):
        whole, other = ("complete", "incomplete") if missing.imputed else ("kept", "dropped")
        table = table.rename(columns={"complete": whole, "incomplete": other})
        caption = (
            f"Means, or shares of a level, in the {whole} rows and in the n {other} rows that have "
            "the value. The difference is in standard deviations."
        )
        title = f"The {whole} rows against the {other} ones"
        yield Table("incomplete_rows", title, table, caption, {"difference": "score"}, SHOWN_ROWS)
        sizes = table.difference.abs()
        chance = np.sqrt(1 / table.n + 1 / (~missing.incomplete).sum())
        if len(apart := table.variable[(sizes > NOTABLE) & (sizes > 2.5 * chance)]):
            yield (
                f"The {other} rows differ from the rest in {listing(apart)}, so the {whole} rows "
                "alone do not represent them all."
            )


def complete_cases(uncertainty: Uncertainty, errors: ErrorOptions) -> Iterator[Block]:
    """The same model's effects without imputation, beside those with it."""
    design = uncertainty.fit.design
    if not (imputations := imputations_of(design)) or len(design.completions) == 1:
        return
    rows, first = np.flatnonzero(~imputations.incomplete), design.completions[0]
    if len(rows) == design.n or not design.terms:
        return
    if (theirs := _of_rows(first, rows, errors)) is None:
        yield f"The model cannot be fitted to the {counted(len(rows), 'complete row')} alone."
        return
    effects, ends = uncertainty.fit.parameters.effects, ["estimate", "conf_low", "conf_high"]
    own, other = (each.table(errors.level) for each in (uncertainty, theirs))
    # Fewer rows move an estimate by chance too, by as much as they add to its variance.
    chance = np.sqrt(np.maximum(other.std_error**2 - own.std_error**2, own.std_error**2 / 4))
    clear = critical_value(1 - (1 - errors.level) / effects.sum()) * chance
    moved = effects & ((own.estimate - other.estimate).abs() > clear).to_numpy()
    if ratio := described(design).ratio:
        own, other = as_ratios(own, design), as_ratios(other, design)
    table = own[[*uncertainty.fit.parameters.labels(), *ends, "fmi"]].assign(
        complete=other.estimate, complete_low=other.conf_low, complete_high=other.conf_high
    )
    caption = (
        f"Each {ratio or 'estimate'} with its {percent(errors.level)} interval: from all "
        f"{design.n:,} rows, and from the {len(rows):,} complete ones alone. FMI is the share of "
        "an effect's information that the gaps cost."
    )
    kinds: dict[str, Kind] = {"fmi": "share"}
    title = "Effects with imputation and without"
    yield Table("complete_cases", title, table[effects].reset_index(drop=True), caption, kinds, 200)
    if moved.any():
        names = listing(uncertainty.fit.parameters.named(moved))
        yield f"Leaving out the incomplete rows would move {names} by more than chance."


def _of_rows(design: Design, rows: Ints, errors: ErrorOptions) -> Uncertainty | None:
    """With the knots and centres of all the rows, so that coefficients keep their meaning."""
    if len(rows) < 2:
        return None
    try:
        some = design.held_out(design, rows)
        some.reader.check_varies(some.formula, some.response)
        return GlobalModel(some, errors).uncertainty
    except ShortlistError:
        return None


def in_methods(design: Design) -> Iterator[str]:
    """Sentences for a paper."""
    imputations, dropped = imputations_of(design), design.origin.gaps
    if dropped:
        lacking = listing(dropped, "or") if imputations else "any of its variables"
        yield f"Rows that lacked {lacking} were left out before all fitting."
    if imputations is None or not (imputations.gaps or imputations.given):
        return
    count, pooled = len(imputations.tables), "pooled the estimates by Rubin's rules"
    if imputations.given:
        yield f"We fitted it to each of {count} imputed tables, and {pooled}."
    elif draws := imputations.draws:
        incomplete, helping = int(imputations.incomplete.sum()), imputations.imputer.auxiliary
        yield (
            f"Values were missing in {incomplete:,} of these rows ({incomplete / design.n:.0%}): "
            f"in {costliest(gap_counts(imputations), 12)}. Taking them as missing at random, we "
            f"made {count} imputations by chained equations with predictive mean matching "
            f"({counted(draws.sweeps, 'sweep')}), and {pooled}."
        )
        uses = ["the response", "the model's terms", *helping]
        uses += ["the groups"] * bool(design.formula.structure or design.sampling.is_complex)
        yield f"The imputation used {listing(uses)}."
        if imputations.weighed:
            yield (
                f"For {listing(imputations.weighed)}, donors were weighed by the likelihood of the "
                "response, so that the imputation was compatible with the model."
            )
        if unsettled := drifting(draws):
            yield f"The chains of {listing(unsettled)} had not converged."


def in_resampling(design: Design) -> Iterator[str]:
    imputations = imputations_of(design)
    if imputations and imputations.gaps and not imputations.imputer.refusal:
        yield (
            f"Every fold and draw made {FEW} new imputations from its own training rows, and "
            "held-out rows were completed without their response."
        )
