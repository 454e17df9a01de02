"""Checks of a model's random part: a slope that is missing, and groups that stand apart."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from shortlist.core.diagnosis import ALARM, MOST_FINDINGS, Check, Finding
from shortlist.design.formula import Formula
from shortlist.design.structure import Block
from shortlist.kinds.mixed.errors import CLEAR_RATIO, MixedErrors
from shortlist.kinds.mixed.fit import MixedFit
from shortlist.kinds.mixed.groups import spelled
from shortlist.kinds.mixed.slopes import Slope

FEWEST_GROUPS = 8


def missing_slopes(errors: MixedErrors) -> Check | None:
    name = "random slope"
    findings: dict[str, Finding] = {}
    if not errors.slopes:
        return None
    for slope in errors.slopes:
        if slope.p_value < ALARM and slope.ratio > CLEAR_RATIO:
            formula = _with_slope(errors.fit, slope)
            about = errors.about([slope])
            message = (
                f"T{about[1:]}: their own slopes scatter {slope.ratio:.1f} times as much as chance "
                "would make them."
            )
            advice = "Let it vary, which also gives better predictions for each group."
            findings.setdefault(formula, Finding(name, message, advice, formula))
    first, listed = errors.slopes[0], list(findings.values())[:MOST_FINDINGS]
    return Check(name, "scatter of slopes over chance", first.ratio, first.p_value, listed)


def _with_slope(fit: MixedFit, slope: Slope) -> str:
    formula, label = fit.design.formula, fit.random.groupings[slope.grouping].label
    blocks: list[Block] = list(formula.random)
    place = next(k for k, block in enumerate(blocks) if block.group.label == label)
    blocks[place] = replace(blocks[place], terms=(*blocks[place].terms, formula.terms[slope.term]))
    return with_bars(formula, [spelled(block) for block in blocks])


def with_bars(formula: Formula, bars: list[str]) -> str:
    plain = replace(formula, structure=())
    first = str(replace(plain, two_part=False))
    return " + ".join([first, *bars]) + str(plain).removeprefix(first)


def outlying_groups(fit: MixedFit) -> Check | None:
    """Each mode against the others of its kind, allowing for how much each was shrunk."""
    name, random = "outlying groups", fit.random
    found: list[tuple[float, float, str, str]] = []
    for place, grouping in enumerate(random.groupings):
        places = random.places_of(place)
        explained = 1 - fit.working.inverse(places, places)
        explained -= (fit.working.column_modes[places] ** 2).sum(axis=-1)
        for modes, shares in zip(fit.modes[places], explained, strict=True):
            seen = np.flatnonzero(shares > 1e-3)
            if len(seen) >= FEWEST_GROUPS:
                scores = modes[seen] / np.sqrt(shares[seen])
                rest = np.sqrt(np.maximum(scores @ scores - scores**2, 1e-12) / (len(seen) - 1))
                far = np.abs(scores / rest)
                chances = 2 * stdtr(len(seen) - 1, -far)
                levels = (grouping.levels[level] for level in seen)
                found += zip(chances, far, levels, [grouping.label] * len(seen), strict=True)
    if not found:
        return None
    worst = sorted(found)[:MOST_FINDINGS]
    advice = "Check its rows. If they are right, see whether the conclusions hold without it."
    findings = {
        (level, group): Finding(
            name,
            f'The group "{level}" of {group} lies {far:.1f} standard deviations from the others.',
            advice,
        )
        for chance, far, level, group in reversed(worst)
        if chance * len(found) < ALARM
    }
    p_value = min(worst[0][0] * len(found), 1.0)
    return Check(name, "standard deviations", worst[0][1], p_value, list(findings.values())[::-1])
