"""Estimates with no more digits than their intervals support."""

import math
from decimal import Decimal

MISSING = "–"
SMALLEST_PLAIN, LARGEST_PLAIN = 1e-4, 1e12  # beyond these, scientific notation is easier to read
LOPSIDED = 5  # times the shorter arm, past which an end is rounded by its own
MOST_DIGITS = 7  # significant ones
MOST_TIMES = 1e6
NOISE = 1e-13  # of a number: what arithmetic may leave of a zero


def decimals_for(estimate: float, low: float, high: float) -> int:
    """Those that give the interval's width two digits. They are negative for tens, and so on."""
    noise = NOISE * abs(estimate)
    arms = [arm for arm in (estimate - low, high - estimate) if noise < arm < math.inf]
    if not arms:
        sizes = [abs(value) for value in (estimate, low, high) if 0 < abs(value) < math.inf]
        return _decimals(sizes[0], 3) if sizes else 0
    finest = _decimals(estimate, MOST_DIGITS) if 0 < abs(estimate) < math.inf else 400
    return min(_decimals(2 * min(arms), 2), finest)


def rounded(estimate: float, low: float, high: float) -> tuple[str, str, str]:
    decimals = decimals_for(estimate, low, high)

    def end(value: float) -> str:
        arm, own = abs(value - estimate), decimals
        if LOPSIDED * 10.0 ** (2 - decimals) < 2 * arm < math.inf:
            own = _decimals(2 * arm, 2)
        # Whether an end passes 0 or 1 is what readers look for.
        for _ in range(3):
            if math.isfinite(value) and value != round(value, own) in (0, 1):
                own += 1
        if value > 0 == round(value, own) and high > LOPSIDED * estimate > 0:  # a ratio's low end
            own = _decimals(value, 1)
        return with_decimals(value, own)

    return with_decimals(estimate, decimals), end(low), end(high)


def with_interval(estimate: float, low: float, high: float, name: str = "", unit: str = "") -> str:
    """Such as "21 (9 to 32)". `name` opens the bracket, and `unit` follows each number."""
    first, *ends = (
        text + unit * text[-1].isdigit() for text in rounded(*map(float, (estimate, low, high)))
    )
    if ends == [MISSING, MISSING]:
        return first
    return f"{first} ({name}{' ' * bool(name)}{ends[0]} to {ends[1]})"


def times(ratio: float) -> str:
    """A ratio of evidence, to two digits."""
    if ratio > MOST_TIMES:
        return f">{MOST_TIMES:,.0f}"
    return with_decimals(ratio, _decimals(ratio, 2)) if ratio > 0 else MISSING


def with_decimals(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "∞" if value > 0 else "-∞"
    value = round(value, decimals)
    if value and not SMALLEST_PLAIN <= abs(value) < LARGEST_PLAIN:
        return scientific(value, decimals + Decimal(repr(value)).adjusted())
    return f"{value:z,.{max(decimals, 0) if value or decimals < 6 else 0}f}"


def scientific(value: float | Decimal, decimals: int = 3) -> str:
    mantissa, exponent = f"{value:.{min(max(decimals, 1), MOST_DIGITS)}e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"


def _decimals(value: float, digits: int) -> int:
    """Rounded first, since 9.96 has a digit more at two digits."""
    return digits - 1 - Decimal(f"{value:.{digits - 1}e}").adjusted()
