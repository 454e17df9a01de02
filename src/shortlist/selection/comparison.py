"""Ranking a handful of hypotheses, each with its own formula and perhaps its own family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shortlist.arrays import Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import described, fit_design, loss_scale_of, require_few_levels
from shortlist.core.predictor import Mixture, Predictor
from shortlist.criteria import AICC, CV, Criterion, akaike_weights
from shortlist.design.design import Design
from shortlist.design.formula import Formula
from shortlist.design.terms import Term
from shortlist.inference.retransforming import Retransformed, transform_of
from shortlist.inference.translation import translate
from shortlist.kernels.listing import best_of_each_size, rows_of
from shortlist.kernels.subsets import NOT_CONVERGED, Found, Models, Moments
from shortlist.resampling.tuning import Curve, tuning_curve
from shortlist.runtime.lazy import lazy
from shortlist.runtime.workers import Workers
from shortlist.selection.candidates import Candidates, Plan, in_order, scored
from shortlist.selection.counting import Count
from shortlist.selection.global_model import GlobalModel
from shortlist.selection.hypotheses import Form, Hypothesis, form_of
from shortlist.selection.noise import noise_among_hypotheses
from shortlist.selection.plain_fits import as_models, moments_of
from shortlist.selection.scoring import Scoring


@dataclass(frozen=True, eq=False, kw_only=True)
class ComparisonPlan(Plan):
    hypotheses: tuple[Hypothesis, ...]
    lead: Hypothesis | None = None  # whose family and scale the effects are in

    def global_design(self, design: Design) -> Design:
        return self.lead.leading(design) if self.lead else design

    def apply(self, design: Design, seed: int, workers: Workers, top: int = 1) -> "Comparison":
        return Comparison(self, design, seed, workers)


def _pieces(formula: Formula) -> frozenset[str]:
    return frozenset(piece.label for piece in formula.structure)


class Comparison(Candidates):
    plan: ComparisonPlan

    @property
    def count(self) -> Count:
        return Count(len(self.plan.hypotheses), exact=True)

    @lazy
    def _fits(self) -> list[Fit]:
        designs = [hypothesis.on(self.design) for hypothesis in self.plan.hypotheses]
        for design in designs:
            require_few_levels(design)
        return list(map(fit_design, designs))

    @lazy
    def _models(self) -> Models:
        formulas = [fit.design.formula for fit in self._fits]
        held = [{t.key for t in (*f.terms, *(Term.of([o]) for o in f.offsets))} for f in formulas]
        inside = [[term.key in keys for term in self.design.formula.terms] for keys in held]
        return as_models(self._fits, np.array(inside, bool), self.whole.losses.base)

    @property
    def mixes_families(self) -> bool:
        return len({hypothesis.reader for hypothesis in self.plan.hypotheses}) > 1

    def led_by_best(self) -> "Comparison":
        """With the global model in the family and scale of the best that has all of its parts."""
        ranked, parts = (
            (self.plan.hypotheses[k] for k in self._order[0]),
            self.design.formula.two_part,
        )
        lead = next((each for each in ranked if each.layout.formula.two_part == parts), None)
        if lead is None or len({hypothesis.form for hypothesis in self.plan.hypotheses}) == 1:
            return self
        design = self.design.as_model(self.design.encoding.layout, lead.reader)
        led = Comparison(replace(self.plan, lead=lead), design, self.seed, self.workers)
        vars(led).update({name: getattr(self, name) for name in ("criterion", "_fits", "_order")})
        return led

    @lazy
    def _wholes(self) -> dict[tuple[Form, frozenset[str]], GlobalModel]:
        """The global model in each hypothesis's family and scale, and with its random effects."""
        wholes = {(form_of(self.reported), _pieces(self.reported.formula)): self.whole}
        for hypothesis in self.plan.hypotheses:
            own = hypothesis.layout.formula
            if (key := (hypothesis.form, _pieces(own))) not in wholes:
                design = hypothesis.leading(self.design)
                if _pieces(design.formula) != _pieces(own):
                    formula = replace(design.formula, structure=own.structure)
                    layout = replace(design.encoding.layout, formula=formula)
                    design = design.as_model(layout, design.reader)
                wholes[key] = GlobalModel(design.centred(), self.plan.errors)
        return wholes

    def predictor_of(self, fit: Fit) -> Predictor:
        return _in_units_of(self.design, fit)

    def _log_jacobian(self, fit: Fit) -> float:
        """It puts the likelihood of a transformed response on the scale that all share."""
        response = fit.design.formula.response
        transform = transform_of(response)
        if transform is None or response.label == self.design.formula.response.label:
            return 0.0
        return transform.log_jacobian(fit.design.y)

    def can_adjust(self) -> bool:
        return super().can_adjust() and all(whole.distances for whole in self._wholes.values())

    def usual_criterion(self) -> Criterion:
        # Between Poisson and negative binomial, overdispersion is the very question.
        return AICC if self.mixes_families else super().usual_criterion()

    def score(self, fit: Fit) -> float:
        key = form_of(fit.design), _pieces(fit.design.formula)
        whole = self._wholes[key] if self.adjusted else None
        scoring = replace(self.scoring, losses=loss_scale_of(fit.design))
        score = scored(fit, whole.wald_scoring(self.criterion) if whole else scoring, whole)
        return score - 2 * self._log_jacobian(fit)

    @lazy
    def _order(self) -> tuple[Ints, Floats, Curve | None]:
        if self.criterion is CV:
            by_size = np.argsort([fit.k for fit in self._fits], kind="stable")
            train = partial(_train_each, [self.plan.hypotheses[place] for place in by_size])
            curve = tuning_curve(train, self.design, self.plan.folds, self.seed, self.workers)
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

    def likelihoods(self) -> tuple[Models, Ints, Floats]:
        models, logliks = self.found.models, []
        for row, fit in enumerate(self.fits):
            scoring = Scoring(AICC, loss_scale_of(fit.design))
            logliks.append(scoring.loglik(rows_of(models, slice(row, row + 1)))[0])
            logliks[-1] += self._log_jacobian(fit) if self.criterion.penalty else 0.0
        return models, np.array([fit.k for fit in self.fits]), np.array(logliks)

    def is_like_global(self, fit: Fit) -> bool:
        """Whether it has the global model's family, scale and random effects."""
        own, whole = fit.design, self.reported
        return (form_of(own), _pieces(own.formula)) == (form_of(whole), _pieces(whole.formula))

    def is_on_scale(self, fit: Fit) -> bool:
        """Whether its coefficients mean what the global model's do."""
        own, whole = described(fit.design), described(self.reported)
        alike = form_of(fit.design)[1] == form_of(self.reported)[1]
        return alike and (own.scale, own.reading) == (whole.scale, whole.reading)

    @lazy
    def _averaged(self) -> tuple[Ints, Floats]:
        """The listed models whose coefficients can be averaged, and their weights."""
        rows = np.flatnonzero([self.is_on_scale(fit) for fit in self.fits])
        if not len(rows):
            raise self.undefined()
        return rows, akaike_weights(self.scores[rows])

    def weigh(self) -> Moments:
        (rows, shares), inside = self._averaged, self.found.models.inside
        fits = [self.fits[row].at_maximum for row in rows]
        parts = [translate(fit, self.centred) for fit in fits]
        dispersions = np.array([fit.dispersion for fit in fits]) * self.widening
        moments, weights = (
            moments_of(parts, dispersions, inside[rows], shares),
            akaike_weights(self.scores),
        )
        return moments._replace(best_weight=float(weights.max()), importance=weights @ inside)

    def holding(self) -> Floats:
        rows, shares = self._averaged
        return shares @ self.found.models.inside[rows]

    def design_of(self, row: int, centred: bool = False) -> Design:
        return self.fits[row].design  # translating its coefficients centres them

    def by_size(self) -> Found:
        models, distances = self._models, self.whole.distances if self.adjusted else None
        if distances:
            models = models._replace(loss=np.array([distances.to(f.design) for f in self._fits]))
        return Found(best_of_each_size(models, len(self.whole.parameters)), proven=True)

    def averaged(self) -> Predictor:
        return Mixture(tuple(map(self.predictor_of, self.fits)), self.weights)

    def noise(self, inflation: Floats) -> Floats:
        return noise_among_hypotheses(self.fits, self.design, self.score, self.scoring, inflation)


def _train_each(hypotheses: Sequence[Hypothesis], train: Design) -> list[Predictor]:
    return [_in_units_of(train, fit_design(each.on(train))) for each in hypotheses]


def _in_units_of(whole: Design, fit: Fit) -> Predictor:
    if fit.design.formula.response.label == whole.formula.response.label:
        return fit.predictor
    return Retransformed.of(fit.design, fit.predictor)
