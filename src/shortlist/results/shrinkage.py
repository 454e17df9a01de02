"""A ridge, lasso or elastic net fit, and the path that it lies on."""

from copy import deepcopy
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from shortlist.core.kind import described, kind_of, parameters_of
from shortlist.core.predictor import Bands
from shortlist.data.source import Source
from shortlist.design.naming import Labelling
from shortlist.inference.remarks import design_notes
from shortlist.resampling.procedure import Outcome
from shortlist.resampling.tuning import Curve
from shortlist.results.result import Plots, Trained
from shortlist.results.shrinkage_summary import shrinkage_notes, summary_blocks
from shortlist.runtime.lazy import lazy
from shortlist.shrinkage.checks import without_likelihood
from shortlist.shrinkage.cv_plus import cv_plus
from shortlist.shrinkage.procedure import Shrink
from shortlist.shrinkage.tuning import Tuning
from shortlist.tables.document import Document
from shortlist.tables.formats import render


class Shrinkage(Trained):
    """The result of `shrink`. It has no errors or p-values, which would ignore the selection."""

    procedure: Shrink

    def __init__(self, procedure: Shrink, tuning: Tuning, source: Source) -> None:
        self.tuning, self.fit, self.source = tuning, tuning.fit, source
        self.design, self.procedure = tuning.given, procedure
        # From a copy, which leaves any folds that the tuning has yet to draw as they were.
        self._seed = int(deepcopy(tuning.rng).integers(2**32))

    @property
    def outcome(self) -> Outcome:
        return self.fit.outcome

    @property
    def bounds_the_mean(self) -> bool:
        return False

    @lazy
    def bands(self) -> Bands:
        options, fit = self.procedure, self.fit
        held = replace(options, penalty=fit.penalty, gamma=fit.gamma if options.relax else None)
        redone = "the fit was redone at this penalty"
        return cv_plus(held, self.design, options.folds, self._seed, self.tuning.workers, redone)

    @property
    def penalty(self) -> float:
        """The one that was given or chosen."""
        return self.fit.penalty

    @property
    def terms(self) -> list[str]:
        """Those that are left in."""
        return list(compress(self.design.terms, self.fit.included))

    @property
    def notes(self) -> list[str]:
        return [*design_notes(self.design), *shrinkage_notes(self.tuning)]

    def tidy(self) -> pd.DataFrame:
        """The coefficients in the data's own units, zeros included."""
        return parameters_of(self.design).labels().assign(estimate=self.fit.coefficients + 0.0)

    def glance(self) -> pd.DataFrame:
        """One row: the penalty, the size of the fit, and how closely it follows these rows."""
        tuning, fit = self.tuning, self.fit
        deviance = fit.path.deviance(fit.gamma)[0]
        row: dict[str, Any] = {
            "n": self.design.observations,
            "alpha": self.procedure.alpha,
            "penalty": fit.penalty,
        }
        if self.procedure.relax:
            row["gamma"] = fit.gamma
        row |= {"n_terms": int(fit.included.sum()), "df": fit.path.df(fit.gamma)[0]}
        null = kind_of(tuning.design).null_deviance(tuning.design)
        row |= {"deviance": deviance, "explained": 1 - deviance / null}
        if not without_likelihood(self.design):
            row |= {name: tuning.scores(fit.path, fit.gamma, name)[0] for name in ("aicc", "bic")}
        if fit.place is not None and self.procedure.criterion == "cv":
            error, std_error = self._curve
            row |= {"cv_error": error[fit.place], "cv_std_error": std_error[fit.place]}
        return pd.DataFrame([{**row, "converged": fit.converged}])

    def path(self) -> pd.DataFrame:
        """A row for each penalty, from the largest down: its terms, size and error.

        `df` is the trace of the hat matrix, without the intercept. The least error flatters the
        fit, since it was picked for being least.
        """
        path, gamma, criterion = self.tuning.path, self._path_gamma, self.procedure.criterion
        labels = np.array(self.design.terms, object)
        empty = "1" if self.design.formula.intercept else "0"
        columns = {
            "penalty": path.penalties,
            "n_terms": path.included.sum(axis=1),
            "df": path.df(gamma),
            "deviance": path.deviance(gamma),
        }
        if criterion == "cv":
            columns["cv_error"], columns["cv_std_error"] = self._curve
        else:
            columns[criterion] = self.tuning.scores(path, gamma, criterion)
        return pd.DataFrame(
            {
                **columns,
                "chosen": np.arange(len(path.penalties)) == self.fit.place,
                "converged": path.converged,
                "terms": [" + ".join(labels[inside]) or empty for inside in path.included],
            }
        )

    def coefficients(self) -> pd.DataFrame:
        """A row for each penalty and coefficient. `standardised` is per standard deviation."""
        parameters, path = parameters_of(self.design), self.tuning.path
        estimates = path.coefficients(self._path_gamma)[:, parameters.column] + 0.0
        spreads = self.tuning.rows.basis.spreads[parameters.column]
        return pd.DataFrame(
            {
                "penalty": np.repeat(path.penalties, len(parameters)),
                "term": np.tile(np.array(parameters.names, object), len(estimates)),
                "estimate": estimates.ravel(),
                "standardised": (estimates * spreads).ravel() + 0.0,
            }
        )

    def summary(self, whole_path: bool = False) -> Document:
        blocks = summary_blocks(self.tuning, self.tidy(), self.path(), self.glance(), whole_path)
        title = f"{described(self.design).title}, by {self.procedure.label}"
        return Document(f"{title}: {self.design.formula.brief}", blocks, self.notes)

    def render(self, format: str = "text") -> str:
        return render(self.summary(whole_path=format == "json"), format)

    def _plots(self, labels: Labelling) -> Plots:
        from shortlist.results.figures import catalogue, effects, penalties, predictions

        design, naming = self.design, self.design.naming.with_labels(labels)
        own, name = design.select(self.outcome.included), "Shrunken estimate"
        return {
            "path": lambda: penalties.path_figure(self.tuning, self.coefficients(), naming),
            "tuning": lambda: penalties.tuning_figure(self.tuning, self.path()),
            "effects": lambda: effects.effects_figure(design, self.tidy(), name, naming),
            "predictions": lambda: predictions.predictions_figure(
                design, own, self.predictor, naming
            ),
            **catalogue.of_rows(self, own, "the shrunken model", naming),
        }

    @property
    def _path_gamma(self) -> float:
        return self.fit.gamma if self.fit.place is not None else self.procedure.gammas[0]

    @property
    def _curve(self) -> Curve:
        return self.tuning.validation.curves[self.procedure.gammas.index(self._path_gamma)]
