"""How a generalised linear model is spoken of."""

import numpy as np

from shortlist.core.description import Description
from shortlist.design.design import Design
from shortlist.families.family import Family
from shortlist.families.negbin import THETA_RANGE
from shortlist.kinds.glm.fit import GlmFit
from shortlist.kinds.glm.goodness import explained

MANY_SETS, SMALL_SET = 10, 12  # levels, and the rows of each on average

MEANS = {
    "log": "exp(η)",
    "inverse": "1 / η",
    "logit": "1 / (1 + exp(−η))",
    "probit": "Φ(η)",
    "cloglog": "1 − exp(−exp(η))",
}
SOURCES = (
    "McCullagh P, Nelder JA (1989). Generalized Linear Models, 2nd edition. Chapman & Hall.",
)


def describe(family: Family, design: Design) -> Description:
    predicted = design.formula.response.label
    mean = f"mean {predicted}"
    if family.proportions:
        chance, share = f"chance of {design.response.event}", f"share of successes in {predicted}"
        predicted = chance if design.response.classes else share
        mean = f"the {predicted}"
    if family.least_squares:
        return Description(family.title, predicted, None, None, mean)
    link = family.link.name
    return Description(
        f"{family.title} ({link} link)", predicted, link, family.ratio, mean, sources=SOURCES
    )


def achievement(fit: GlmFit) -> str:
    share, formula = explained(fit), fit.design.formula
    if np.isnan(share):
        return ""
    what = "variation" if fit.family.least_squares else "deviance"
    about = "" if formula.intercept else " about zero"
    return f"explains {share:z.1%} of the {what}{about} in {formula.response.label}"


def notes(fit: GlmFit, model: str) -> list[str]:
    if fit.family.limit is fit.family or fit.family.theta < THETA_RANGE[1]:
        return _matched_sets(fit.design)
    return [f"In {model} the counts vary no more than Poisson counts, so θ is unbounded."]


def _matched_sets(design: Design) -> list[str]:
    """A coefficient for each small set never settles, and inflates the others for any sample."""
    notes = []
    for term in design.formula.terms if design.response.classes else ():
        node, count = term.variables[0], len(design.encoding.layout.levels.get(term.label, ()))
        if count >= MANY_SETS and design.observations <= SMALL_SET * count:
            sets = node.parts[0].label if node.calls("factor") else node.label
            notes.append(
                f"{term.label} has {count:,} levels of about {design.observations / count:.0f} "
                "rows. A coefficient for each inflates the other effects: in pairs, an odds ratio "
                f"is squared. For matched sets, write strata({sets}) in its place."
            )
    return notes


def residuals_caption(fit: GlmFit) -> str:
    quantiles = not (fit.family.least_squares or fit.family.quasi)
    return (
        "If the model suits the data, the solid lines are flat, the second panel's points follow "
        "the dashed line, and no row stands far above the rest in the last."
    ) + " Quantile residuals are normal when the family is right." * quantiles


def equation(family: Family, linear: str) -> list[str]:
    if family.link.name not in MEANS:
        return [f"prediction = {linear}"]
    return [f"η = {linear}", f"prediction = {MEANS[family.link.name]}"]
