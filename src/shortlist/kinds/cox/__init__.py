"""Cox's model for a time to event, and conditional logistic regression for matched sets."""

from typing import Any

from shortlist.core.kind import Kind, Request

FAMILIES = ("cox",)
PLOTS = ("survival", "curves", "kaplan_meier", "proportional_hazards")


def claim(request: Request) -> Kind[Any] | None:
    """The kernels are loaded only for a formula that needs them."""
    formula = request.formula
    if formula.response.calls("Surv") or request.options.family in FAMILIES:
        from shortlist.kinds.cox.survival import Cox

        return Cox.of(request)
    if formula.strata:
        from shortlist.kinds.cox.conditional import ConditionalLogistic

        return ConditionalLogistic.of(request)
    return None
