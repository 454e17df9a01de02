"""An example of each kind and family, for the tests that every one of them must pass."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 120
TERMS = ("a", "b", "f", "a:f")


class Case(NamedTuple):
    package: str
    formula: str  # with a place for its terms
    family: str | None = None
    options: dict = {}  # noqa: RUF012
    predicting: dict = {}  # noqa: RUF012

    def written(self, terms=TERMS):
        return self.formula.format(" + ".join(terms) or "1")


CASES = {
    "gaussian": Case("glm", "size ~ {}", "gaussian"),
    "binomial": Case("glm", "event ~ {}", "binomial"),
    "poisson": Case("glm", "count ~ {} + offset(log(effort))", "poisson"),
    "negbin": Case("glm", "clumped ~ {}", "negbin"),
    "gamma": Case("glm", "mass ~ {}", "gamma", {"link": "log"}),
    "quasibinomial": Case("glm", "share ~ {}", "quasibinomial"),
    "quasipoisson": Case("glm", "clumped ~ {}", "quasipoisson"),
    "ordinal": Case("responses", "rating ~ {}", "ordinal"),
    "multinomial": Case("responses", "choice ~ {}", "multinomial"),
    "beta": Case("responses", "share ~ {}", "beta"),
    "zi_poisson": Case("responses", "zeros ~ {} | 1", "zi_poisson"),
    "zi_negbin": Case("responses", "zeros ~ {} | 1", "zi_negbin"),
    "hurdle_poisson": Case("responses", "zeros ~ {} | 1", "hurdle_poisson"),
    "hurdle_negbin": Case("responses", "zeros ~ {} | 1", "hurdle_negbin"),
    "cox": Case("cox", "Surv(time, dead) ~ {}", "cox", predicting={"horizon": 0.5}),
    "matched": Case("cox", "event ~ {} + strata(site)"),
    "mixed": Case("mixed", "size ~ {} + (1 | site)"),
    "mixed_ordinal": Case("mixed", "rating ~ {} + (1 | site)", "ordinal"),
    "mixed_binomial": Case("mixed", "event ~ {} + (1 | site)"),
}


def table(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    a, b, site = *rng.normal(size=(2, rows)).round(2), np.arange(rows) % 12
    f, effort = rng.permutation(np.resize(["p", "q", "r"], rows)), rng.uniform(1, 2, rows).round(2)
    eta = 0.6 * a + 0.5 * (f == "q")
    by_site, mean = eta + 0.6 * rng.normal(size=12)[site], expit(eta)
    death, censoring = rng.exponential(np.exp(-eta)), rng.exponential(2, rows)
    clumped = rng.poisson(3 * np.exp(eta) * rng.gamma(2, 0.5, rows))
    return pd.DataFrame(
        {
            "patient": [f"P{row:04}" for row in range(rows)],
            "a": a,
            "b": b,
            "f": f,
            "site": [f"s{code}" for code in site],
            "effort": effort,
            "size": (by_site + rng.normal(size=rows)).round(2),
            "event": 1 * (rng.logistic(size=rows) < by_site),
            "count": rng.poisson(effort * np.exp(eta)),
            "clumped": clumped,
            "zeros": clumped * (rng.random(rows) < expit(1 + b)),
            "mass": rng.gamma(6, np.exp(eta / 3) / 6).round(3),
            "share": rng.beta(8 * mean, 8 - 8 * mean).round(3).clip(0.001, 0.999),
            "rating": 1 + np.digitize(by_site + rng.logistic(size=rows), [-1, 0.2, 1.4]),
            "choice": np.array(["bus", "car", "walk"])[
                np.digitize(eta + rng.logistic(size=rows), [-0.5, 1])
            ],
            "time": np.minimum(death, censoring).round(2) + 0.01,
            "dead": 1 * (death < censoring),
        }
    )
