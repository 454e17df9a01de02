"""Mixed models: a kind of model with lme4's random effects in its main linear predictor."""

from typing import Any

from shortlist.core.kind import Kind, Request
from shortlist.errors import ShortlistError

FAMILIES: tuple[str, ...] = ()
PLOTS = ("groups", "random_effects")


def claim(request: Request) -> Kind[Any] | None:
    if not request.formula.random:
        if request.options.quadrature is not None:
            raise ShortlistError("The option quadrature is for random effects, such as (1 | site).")
        return None
    from shortlist.kinds.mixed.families import around_family

    return around_family(request)
