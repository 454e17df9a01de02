"""Whether residuals are skewed or heavy-tailed."""

import numpy as np
from scipy.special import ndtr

from shortlist.arrays import Flags
from shortlist.core.diagnosis import ALARM, Check, Finding
from shortlist.kinds.glm.diagnostics.residuals import Residuals
from shortlist.kinds.glm.diagnostics.scale import better_scale

NAME = "residual shape"
SKEWED, HEAVY = 0.75, 2.0  # the skewness and the excess kurtosis that matter
FEWEST_ROWS = 12


def shape(residuals: Residuals, rows: Flags) -> Check | None:
    values = residuals.normal[rows]
    if len(values) < FEWEST_ROWS or values.std() < 1e-6:
        return None
    scores = (values - values.mean()) / values.std()
    cubes, fourths = scores * scores**2, (scores**2) ** 2
    skewness, kurtosis = float(cubes.mean()), float(fourths.mean())
    effect = max(residuals.design_effect(part, rows) for part in (cubes - 3 * scores, fourths))
    n = max(len(scores) / effect, FEWEST_ROWS)
    p_skewed = 2 * 2 * ndtr(-abs(_skewness_score(skewness, n)))
    p_heavy = 2 * ndtr(-_kurtosis_score(kurtosis, n))
    findings = []
    if p_skewed < ALARM and abs(skewness) > SKEWED:
        side = "right" if skewness > 0 else "left"
        findings.append(_finding(residuals, f"are skewed to the {side} (skewness {skewness:.2f})"))
    elif p_heavy < ALARM and kurtosis - 3 > HEAVY:
        fault = f"have heavy tails (excess kurtosis {kurtosis - 3:.1f})"
        findings.append(_finding(residuals, fault))
    return Check(NAME, "skewness", skewness, min(p_skewed, p_heavy, 1.0), findings)


def _finding(residuals: Residuals, fault: str) -> Finding:
    message = f"The residuals {fault}, so prediction intervals will mislead."
    if scale := better_scale(residuals):
        return Finding(NAME, message, f"Model {scale[0]}, which fits better.", scale[1])
    return Finding(NAME, message, "Take the coefficients' intervals from bootstrap.")


def _skewness_score(skewness: float, n: float) -> float:
    """D'Agostino's transform to a standard normal."""
    scaled = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3) / (n - 2) / (n + 5) / (n + 7) / (n + 9)
    w2 = np.sqrt(2 * (kurtosis - 1)) - 1
    return float(np.arcsinh(scaled * np.sqrt((w2 - 1) / 2)) / np.sqrt(np.log(w2) / 2))


def _kurtosis_score(kurtosis: float, n: float) -> float:
    """Anscombe and Glynn's transform to a standard normal, for the upper tail."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    scaled = max(kurtosis - 3 * (n - 1) / (n + 1), 0) / np.sqrt(variance)
    skewness = 6 * (n**2 - 5 * n + 2) / ((n + 7) * (n + 9))
    skewness *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / skewness * (2 / skewness + np.sqrt(1 + 4 / skewness**2))
    root = np.cbrt((1 - 2 / df) / (1 + scaled * np.sqrt(2 / (df - 4))))
    return float((1 - 2 / (9 * df) - root) / np.sqrt(2 / (9 * df)))
