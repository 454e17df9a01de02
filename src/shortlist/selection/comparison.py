"""A handful of named hypotheses, each with its own formula and perhaps its own family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.criteria import AICC, CV, Criterion, akaike_weights
from shortlist.design.design import Design
from shortlist.design.encoding import relearn
from shortlist.design.formula import Formula
from shortlist.design.layout import Layout
from shortlist.design.rows import Columns
from shortlist.design.terms import Term
from shortlist.families.family import Family
from shortlist.kernels.subsets import NOT_CONVERGED, Found, Models, Moments
from shortlist.models.fit import Fit
from shortlist.models.fitting import fit_design
from shortlist.resampling.tuning import Curve, tuning_curve
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Candidates, Plan, in_order
from shortlist.selection.counting import Count
from shortlist.selection.listing import best_of_each_size, rows_of
from shortlist.selection.noise import noise_among_hypotheses
from shortlist.selection.plain import as_models, moments_of
from shortlist.selection.translation import translate
from shortlist.selection.yardstick import Yardstick


@dataclass(frozen=True, eq=False)
class Hypothesis:
    name: str
    layout: Layout
    family: Family

    def on(self, whole: Design) -> Design:
        """Its design on the global model's rows."""
        encoding, x = relearn(self.layout, whole.data, centred=False)
        response = replace(whole.response, family=self.family)
        offset = encoding.offset(whole.data)
        return replace(whole, encoding=encoding, x=x, offset=offset, response=response)


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparisonPlan(Plan):
    hypotheses: tuple[Hypothesis, ...]

    def apply(self, design: Design, seed: int, workers: Workers, top: int = 1) -> "Comparison":
        return Comparison(self, design, seed, workers)


def union(formulas: Sequence[Formula]) -> Formula:
    """The global model: every term of any formula, and the offsets that all share."""
    terms: dict[frozenset[str], Term] = {}
    offsets = [{node.label: node for node in formula.offsets} for formula in formulas]
    shared = {label: node for label, node in offsets[0].items() if all(label in o for o in offsets)}
    for formula in formulas:
        # An offset that only some have is a term, whose coefficient they fix at 1.
        freed = [Term.of([node]) for node in formula.offsets if node.label not in shared]
        terms |= {term.key: term for term in (*formula.terms, *freed) if term.key not in terms}
    intercept = any(formula.intercept for formula in formulas)
    notes = tuple(note for formula in formulas for note in formula.notes)
    structure = {piece.label: piece for formula in formulas for piece in formula.structure}
    two_part = any(formula.two_part for formula in formulas)
    whole = Formula(formulas[0].response, (), intercept, tuple(shared.values()), notes)
    whole = replace(whole, structure=tuple(structure.values()), two_part=two_part)
    return whole.with_terms(terms.values())


class Comparison(Candidates):
    plan: ComparisonPlan

    @property
    def count(self) -> Count:
        return Count(len(self.plan.hypotheses), exact=True)

    @lazy
    def _fits(self) -> list[Fit]:
        return [fit_design(hypothesis.on(self.design)) for hypothesis in self.plan.hypotheses]

    @lazy
    def _models(self) -> Models:
        formulas = [fit.design.formula for fit in self._fits]
        held = [{t.key for t in (*f.terms, *(Term.of([o]) for o in f.offsets))} for f in formulas]
        inside = [[term.key in keys for term in self.design.formula.terms] for keys in held]
        return as_models(self._fits, np.array(inside, bool), self.design)

    @property
    def mixes_families(self) -> bool:
        return len({hypothesis.family for hypothesis in self.plan.hypotheses}) > 1

    def usual_criterion(self) -> Criterion:
        # Between Poisson and negative binomial, overdispersion is the very question.
        return (
            AICC
            if self.mixes_families and not self.design.family.quasi
            else super().usual_criterion()
        )

    def _yardstick_of(self, fit: Fit) -> Yardstick:
        return replace(self.yardstick, design=fit.design)

    def score(self, fit: Fit) -> float:
        alone = as_models([fit], np.ones((1, 0), bool), fit.design)
        return float(self._yardstick_of(fit).scores(alone)[0])

    @lazy
    def _order(self) -> tuple[Ints, Floats, Curve | None]:
        if self.criterion is CV:
            by_size = np.argsort([fit.k for fit in self._fits], kind="stable")
            predict = partial(_predict_each, [self.plan.hypotheses[place] for place in by_size])
            curve = tuning_curve(predict, self.design, self.plan.folds, self.seed, self.workers)
            order = in_order(curve, self.plan.rule)
            return by_size[order], curve.error[order], Curve(*(part[order] for part in curve))
        scores = np.array([self.score(fit) for fit in self._fits])
        if np.isnan(scores).all():
            raise self.undefined()
        order = np.argsort(-scores if self.criterion.higher_is_better else scores, kind="stable")
        order = order[~np.isnan(scores[order])]
        return order, scores[order], None

    def rank(self) -> tuple[Found, Floats, Curve | None]:
        order, scores, curve = self._order
        failures = int((self._models.status == NOT_CONVERGED).sum())
        return Found(rows_of(self._models, order), True, failures=failures), scores, curve

    @property
    def fits(self) -> list[Fit]:
        """Of the listed models, best first."""
        return [self._fits[place] for place in self._order[0]]

    @property
    def names(self) -> list[str]:
        return [self.plan.hypotheses[place].name for place in self._order[0]]

    def likelihoods(self) -> tuple[Ints, Floats]:
        logliks = [
            self._yardstick_of(fit).loglik(rows_of(self.found.models, slice(row, row + 1)))[0]
            for row, fit in enumerate(self.fits)
        ]
        return np.array([fit.k for fit in self.fits]), np.array(logliks)

    def weigh(self) -> Moments:
        parts = [translate(fit, self.centred) for fit in self.fits]
        dispersions = np.array([fit.dispersion for fit in self.fits]) * self.widening
        return moments_of(parts, dispersions, self.found.models.inside, akaike_weights(self.scores))

    def design_of(self, row: int, centred: bool = False) -> Design:
        return self.fits[row].design  # translating its coefficients centres them

    def by_size(self) -> Found:
        return Found(best_of_each_size(self._models, len(self.design.owner)), proven=True)

    def predict_average(self, data: Columns) -> Floats:
        return self.weights @ np.array([fit.predict(data) for fit in self.fits])

    def noise(self, inflation: Floats) -> Floats:
        return noise_among_hypotheses(self.fits, self.design, self.yardstick, inflation)


def _predict_each(hypotheses: Sequence[Hypothesis], train: Design, test: Columns) -> Floats:
    return np.array([fit_design(hypothesis.on(train)).predict(test) for hypothesis in hypotheses])
