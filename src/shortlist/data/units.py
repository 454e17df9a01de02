"""Units of measure, as they stand beside a number or in a row under the header."""

import re

_WORDS = (
    "% ‰ ° °C °F ºC ℃ ℉ degC deg degree ppm ppb ppt psu NTU ha acre in inch inches ft feet yd mi "
    "mile lb oz gal t ton tonne gram kilogram metre meter litre liter cc sec second min minute h "
    "hr hour day wk week mo month yr year bpm rpm mph kph mmHg bar mbar atm psi cal kcal dB IU "
    "lux ㎡"
)
_SYMBOL = (
    rf"(?:[kcdmµμunhM]?(?:m|g|l|L|mol|Pa|Hz|W|J)|[mµμun][sSMV]|s|(?:{'|'.join(_WORDS.split())})s?)"
)
_POWER = r"(?:\^?-?[123]|⁻?[¹²³])?"
_UNIT = re.compile(rf"{_SYMBOL}{_POWER}(?:(?: ?[/·*] ?| per | ){_SYMBOL}{_POWER}){{0,3}}")
_HEADING = re.compile(
    r"[(\[]\D.*[)\]]|[$€£¥#KCF]|units?:?|counts?|n|no\.?|number|text|name|code|id|date|percent|"
    r"(?:kilo|centi|milli|micro)?(?:met(?:re|er)|lit(?:re|er)|gram(?:me)?)s?|kg|[ckm]m|m[gl]|"
    r"(?:year|month|week|day|hour|minute|second)s?|m\.?a\.?s\.?l\.?|celsius|per cent|individuals|"
    r"ratio|index|score|usd|eur|gbp|ind\.?(?:/.+)?|y/n|[ymd]{2,4}[-/.][ymd]{2,4}[-/.][ymd]{2,4}|hh:mm",
    re.IGNORECASE,
)


def is_unit(text: str) -> bool:
    """Whether text after a number is a unit. Letters that also make codes (1A, 3d, 2M) are not."""
    return bool(_UNIT.fullmatch(text))


def is_unit_heading(text: str) -> bool:
    start = re.split("[ /]", text)[0]  # as in mg C/L
    return (is_unit(start) and len(text) <= 20) or bool(_HEADING.fullmatch(text))
