"""Predictions of several outcomes, from a linear model that is made to give them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import shortlist as sl
from shortlist.core.metrics import Metric, as_read
from shortlist.inference.metrics import OUTCOMES, RANKED_PROBABILITY
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.kind import Glm
from shortlist.kinds.glm.predictor import GlmPredictor


@dataclass(frozen=True, eq=False)
class Graded(GlmPredictor):
    outcomes = ("low", "middle", "high")

    def predict(self, data):
        closeness = np.exp(-((super().predict(data)[:, None] - np.arange(3)) ** 2))
        return closeness / closeness.sum(axis=1, keepdims=True)


def training_rows(trial):
    return np.full(len(trial.data), float(trial.train.n))


@pytest.fixture
def graded(monkeypatch):
    own = (
        *OUTCOMES,
        RANKED_PROBABILITY,
        Metric.by_row("rows", "rows", as_read, reads=training_rows),
    )
    monkeypatch.setattr(Glm, "metrics", lambda *_: own)
    predictor = property(lambda fit: Graded(fit.design.encoding, fit.solution, fit.family))
    monkeypatch.setattr(GlmFit, "predictor", predictor)
    x = np.random.default_rng(0).normal(size=(2, 90))
    return sl.fit("y ~ x", pd.DataFrame({"x": x[0], "y": np.digitize(x.sum(axis=0), [-0.6, 0.6])}))


def test_outcomes_are_scored_as_scikit_learn_scores_them(graded):
    validated = sl.cross_validate(graded, 3)
    held, y = validated.predictions(), graded.design.y
    chances = held[list(Graded.outcomes)].to_numpy()
    assert list(held.observed) == [Graded.outcomes[int(place)] for place in y]
    below = [metrics.brier_score_loss(y <= k, chances[:, : k + 1].sum(axis=1)) for k in (0, 1)]
    expected = {
        "log_loss": metrics.log_loss(y, chances),
        "accuracy": metrics.accuracy_score(y, chances.argmax(axis=1)),
        "rps": np.mean(below),
        "rows": 60,
    }
    found = validated.tidy().set_index("metric").estimate
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    confusion = metrics.confusion_matrix(y, chances.argmax(axis=1))
    assert_allclose(validated.confusion().iloc[:, 1:], confusion)
    assert "Confusion table" in str(validated)
