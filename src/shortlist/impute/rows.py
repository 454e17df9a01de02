"""From a table with gaps to a design: by dropping rows, by imputing, or from imputed tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist import limits
from shortlist.data.columns import is_missing
from shortlist.data.source import Source
from shortlist.design import weighting
from shortlist.design.building import Rows, SharedRows
from shortlist.design.design import Chooser, Design
from shortlist.design.formula import Formula
from shortlist.design.inputs import read_columns
from shortlist.design.response import ResponseReader
from shortlist.design.rows import costliest
from shortlist.design.size import COPIES
from shortlist.design.subset import chosen_rows
from shortlist.errors import ShortlistError, choice, counted, listing, whole_number
from shortlist.impute import loss, wording
from shortlist.impute.gaps import (
    Gaps,
    blanked,
    first_sources,
    incomplete_rows,
    lone_column,
    with_columns,
    without,
)
from shortlist.impute.imputations import Imputer, fillable_columns, fillable_nodes
from shortlist.options import ModelOptions
from shortlist.runtime.memory import memory_limit
from shortlist.runtime.workers import Workers

FEWEST, MOST = 20, 100  # imputations, by default
FEWEST_VALUES = 3


@dataclass(frozen=True, eq=False)
class Gapped(Rows):
    """The rows that have a response. In `shared`, their gaps hold values that only stand in."""

    gaps: Gaps  # over the rows of the whole table
    auxiliary: tuple[str, ...]

    @classmethod
    def of(cls, whole: Formula, source: Source, options: ModelOptions, choose: Chooser) -> "Gapped":
        shared, gaps, auxiliary = _with_response(whole, source, options)
        data, columns, everywhere = shared.data, dict(shared.data.whole), {}
        nodes = fillable_nodes(whole, auxiliary)
        blank = with_columns(data, {name: without(data[name], rows) for name, rows in gaps.items()})
        for name, own in first_sources(blank, gaps, nodes).items():
            places, everywhere[name] = np.arange(source.rows), np.zeros(source.rows, bool)
            places[data.rows], everywhere[name][data.rows] = data.rows[own], gaps[name]
            columns[name] = columns[name][places]
        shared = replace(shared, data=replace(data, whole=columns), repeats=bool(gaps))
        return cls(shared, options, choose, everywhere, auxiliary)

    def reader(self, plain: Design) -> ResponseReader:
        from shortlist.impute.kind import Pooling

        return Pooling.around(plain.reader)

    def finished(self, plain: Design, seed: int, workers: Workers) -> Design:
        from shortlist.impute.design import ImputedDesign
        from shortlist.impute.kind import Pooling

        gaps = {name: own for name, rows in self.gaps.items() if (own := rows[plain.rows]).any()}
        blank = {name: without(plain.data[name], rows) for name, rows in gaps.items()}
        for name, column in blank.items():
            if (known := int((~is_missing(column)).sum())) < FEWEST_VALUES:
                raise ShortlistError(
                    f"{name} has only {counted(known, 'value')} in the {plain.n:,} rows in use, "
                    "which is too few to impute from. Leave it out."
                )
        rows, count = replace(plain, data=with_columns(plain.data, blank)), self.options.imputations
        if count is None:
            share = incomplete_rows(gaps, self.auxiliary, plain.n).mean()
            count = min(max(math.ceil(100 * share - 1e-9), FEWEST), MOST)
        _check_size(plain, len(self.auxiliary), count if gaps else 1)
        imputer = Imputer(plain.encoding, self.auxiliary, seed)
        imputations = imputer.impute(rows, gaps, count, workers)
        rows = replace(rows, notes=(*rows.notes, *wording.notes(imputations)))
        return ImputedDesign.of(rows, imputations, Pooling.around(plain.reader))


@dataclass(frozen=True, eq=False)
class Complete(Rows):
    """A refusal that would not have come with all the rows says so."""

    whole: Formula  # with the terms of all the formulas
    source: Source

    def plain(self, formula: Formula, options: ModelOptions | None = None) -> Design:
        try:
            return super().plain(formula, options)
        except ShortlistError as error:
            origin = self.shared.origin
            if not (origin.gaps and _all_rows(self.whole, self.source, self, formula, options)):
                raise
            raise ShortlistError(
                f"{error} The cause is that {origin.rows - len(self.shared.data):,} of "
                f"{origin.rows:,} rows were left out, for missing values in "
                f'{costliest(origin.gaps)}. Use incomplete="impute", or take those '
                "columns out of the formula."
            ) from None


def rows_for(
    formulas: Sequence[Formula],
    whole: Formula,
    source: Source,
    options: ModelOptions,
    choose: Chooser,
) -> Rows:
    wanted = _checked(options, bool(source.others))
    if source.others:
        from shortlist.impute.tables import Given

        return Given.of(formulas, source, options, choose)
    if wanted == "impute":
        return Gapped.of(whole, source, options, choose)
    rows = Complete(SharedRows.of(formulas, source, options), options, choose, whole, source)
    if wanted is None and len(rows.shared.data) < (1 - loss.NOTABLE) * rows.shared.origin.rows:
        _check_loss(rows, formulas[0])
    return rows


def _checked(options: ModelOptions, listed: bool) -> str | None:
    """What is to become of incomplete rows, if the user has said."""
    wanted: str | None = options.incomplete
    wanted = None if wanted is None else choice("incomplete", wanted, ("drop", "impute"))
    given = [
        name for name in ("imputations", "auxiliary") if getattr(options, name) not in (None, [])
    ]
    if listed and (given or wanted == "impute"):
        names = listing(given or ["incomplete"])
        raise ShortlistError(f"A list of tables has been imputed already. Leave out {names}.")
    if given and wanted == "drop":
        raise ShortlistError(f'{given[0]} serves only incomplete="impute". Leave one of them out.')
    count = options.imputations
    if count is not None and whole_number("imputations", count, 2) > limits.IMPUTATIONS:
        raise ShortlistError(f"imputations is {count:,}, and the limit is {limits.IMPUTATIONS:,}.")
    return "impute" if given else wanted


def _with_response(
    whole: Formula, source: Source, options: ModelOptions
) -> tuple[SharedRows, Gaps, tuple[str, ...]]:
    """The rows that lack nothing but what can be imputed, their gaps, and the auxiliary columns."""
    named = weighting.auxiliary_of(options, source)
    response, used = (
        {source.find(n) for n in own} for own in (whole.response.names(), whole.predictors)
    )
    if clash := [name for name in named if name in response]:
        raise ShortlistError(
            f"{clash[0]} is the response, which always helps. Take it out of auxiliary."
        )
    auxiliary = tuple(name for name in named if name not in used)
    chosen, *notes = (None,) if options.subset is None else chosen_rows(options.subset, source)
    own, fillable = fillable_nodes(whole, auxiliary), set(fillable_columns(whole, auxiliary))
    nodes, roles = [*whole.nodes, *own], weighting.roles_of(options, source)
    optional = fillable | {node.label for node in own if lone_column(node) in fillable}
    columns = read_columns(nodes, source, chosen)
    shared = SharedRows.complete(nodes, columns, source, roles, chosen, notes, optional)
    return shared, blanked(shared.data, own)[1], auxiliary


def _all_rows(
    whole: Formula,
    source: Source,
    rows: Rows,
    formula: Formula,
    options: ModelOptions | None = None,
) -> Design | None:
    """With stand-ins for the gaps. None if even so there is no design."""
    try:
        return Gapped.of(whole, source, rows.options, rows.choose).plain(formula, options)
    except ShortlistError:
        return None


def _check_loss(rows: Complete, formula: Formula) -> None:
    shared, gaps, _ = _with_response(rows.whole, rows.source, rows.options)
    count, lost = len(shared.data), len(shared.data) - len(rows.shared.data)
    counts = {name: int(own.sum()) for name, own in gaps.items()}
    if lost > loss.HEAVY * count:
        raise loss.refusal(lost, count, counts)
    if lost <= loss.NOTABLE * count:
        return
    family, link = (
        own if isinstance(own, str) else None for own in (rows.options.family, rows.options.link)
    )
    options = replace(rows.options, family=family, link=link)
    design = _all_rows(rows.whole, rows.source, rows, formula, options)
    if design and loss.depends_on_response(
        design, ~np.isin(design.rows, rows.shared.data.rows), counts
    ):
        why = (
            f"They clearly differ from the others in {formula.response.label}, so leaving them "
            "out would bias the effects."
        )
        raise loss.refusal(lost, count, counts, why)


def _check_size(design: Design, auxiliary: int, count: int) -> None:
    if (columns := len(design.owner) + auxiliary) > limits.IMPUTED_COLUMNS:
        raise ShortlistError(
            f"The model has {columns:,} columns, and imputation is limited to "
            f'{limits.IMPUTED_COLUMNS:,}. Use fewer terms, or incomplete="drop".'
        )
    if (needed := (COPIES + 1) * 8 * design.n * columns * count) > (limit := memory_limit()):
        raise ShortlistError(
            f"Not enough memory: {count:,} imputations of {design.n:,} rows need about "
            f"{needed / 1e9:.1f} GB, and there are {limit / 1e9:.1f} GB. Give fewer imputations."
        )
