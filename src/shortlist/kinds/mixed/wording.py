"""What a mixed model's fit has to say of itself."""

import numpy as np

from shortlist.design.formula import INTERCEPT
from shortlist.errors import listing
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.tables.cells import percent

FEW_GROUPS = 5
SINGULAR = 1e-4  # of a block's largest standard deviation

TESTS = "Each row tests the model against itself without that random effect."
GROUPS = (
    "A group's fit lies between its own rows and the fit for a typical group with the same terms. "
    "The more rows it has, the nearer it lies to them."
)
EFFECTS = (
    "How far each group lies from the typical one, on the scale of the coefficients. The model "
    "takes these as a sample from a normal distribution."
)

SOURCES = ("Pinheiro JC, Bates DM (2000). Mixed-Effects Models in S and S-PLUS. Springer.",)


def variances_caption(level: float, correlated: bool) -> str:
    return (
        "How much the groups differ, as standard deviations on the scale of the coefficients, "
        f"with {percent(level)} profile intervals."
    ) + " A correlation is with the first effect of the same bar." * correlated


def shares(fit: MixedFit, residual: float) -> dict[str, float]:
    """Nakagawa's, given the rows' own variance on the scale of the main predictor."""
    working = fit.working
    coefficients = np.linalg.lstsq(working.lift, fit.solution, rcond=None)[0]
    line = working.x @ coefficients
    counts = fit.design.counts.astype(np.int64)
    fixed = np.nan if fit.separation else float(np.cov(line - line[0], fweights=counts))
    by_row = ((fit.triangle.T @ fit.structure.z) ** 2).sum(axis=0)
    groups = float(np.average(by_row, weights=counts))
    total = fixed + groups + residual
    return {
        "icc": groups / (groups + residual),
        "r2_marginal": fixed / total,
        "r2_conditional": (fixed + groups) / total,
    }


def achievement(fit: MixedFit, row: dict[str, float]) -> str:
    sizes = listing(f"{len(g.levels):,} groups of {g.label}" for g in fit.random.groupings)
    if np.isnan(row["r2_marginal"]):
        return f"allows for {sizes}"
    scale = "" if fit.working.own_scale else " on the link's scale"
    variation = f"of the variation in {fit.design.formula.response.label}{scale}"
    if not fit.design.terms:
        return f"puts {row['r2_conditional']:.1%} {variation} among the {sizes}"
    return (
        f"explains {row['r2_marginal']:.1%} {variation} by its terms, and "
        f"{row['r2_conditional']:.1%} with the {sizes}"
    )


def notes(fit: MixedFit, model: str) -> list[str]:
    random, block, said = fit.random, fit.structure.block, []
    sds = np.sqrt(np.diagonal(random.covariance(fit.triangle)))
    for place in np.unique(block):
        entries = np.flatnonzero(block == place)
        group, names = random.groups[entries[0]], [random.names[entry] for entry in entries]
        values = np.linalg.svd(fit.triangle[np.ix_(entries, entries)], compute_uv=False)
        if fit.absorbed.keys() & set(entries.tolist()):
            said.append(
                f"In {model} the terms alone give each group of {group} its own effect, so nothing "
                "is left to tell how the groups vary, and no interval or test holds for a term "
                "that compares them. Use fewer terms that are measured by group. With one group "
                "for each treatment, the two cannot be told apart."
            )
        elif not sds[entries].any():
            what = listing(n if n != INTERCEPT else "the intercept" for n in names)
            said.append(
                f"In {model} the variance of {what} among the groups of {group} is estimated as "
                "zero: they differ no more than chance would make them. The fit stands as it is."
            )
        elif values[-1] < SINGULAR * values[0]:
            said.append(
                f"In {model} the random effects of {group} are perfectly correlated (a singular "
                "fit). The fit stands, but the data would support a simpler random part: try || "
                "for the bar, or fewer slopes."
            )
    for grouping in random.groupings:
        if len(grouping.levels) < FEW_GROUPS and not fit.absorbed:
            said.append(
                f"{grouping.label} has only {len(grouping.levels)} levels, so its variance is "
                "hardly known. Unless new groups are to be predicted, make it an ordinary term."
            )
    return said


def effects_in_equation(fit: MixedFit) -> tuple[str, str]:
    """What the linear predictor gains, and a line that explains it."""
    pairs = zip(fit.random.groups, fit.random.names, strict=True)
    parts = [f"b[{g}]" if name == INTERCEPT else f"b[{g}, {name}] × {name}" for g, name in pairs]
    typical = "0 gives a typical group"
    return "".join(
        f"\n    + {part}" for part in parts
    ), f"where each b is that group's own effect, and {typical}"
