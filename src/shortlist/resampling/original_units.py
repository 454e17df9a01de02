"""A procedure for a transformed response, set against others in the response's own units."""

from dataclasses import dataclass, replace

import numpy as np

from shortlist.design.design import Design
from shortlist.design.nodes import Node
from shortlist.inference.retransforming import Retransformed, untransformed
from shortlist.resampling.procedure import Entrant, Outcome, Procedure


@dataclass(frozen=True)
class InOriginalUnits(Procedure):
    inner: Procedure
    response: Node  # as transformed

    @property
    def label(self) -> str:
        return self.inner.label

    @property
    def selects(self) -> bool:  # type: ignore[override]
        return self.inner.selects

    def run(self, design: Design, rng: np.random.Generator) -> Outcome:
        transformed = design.with_response(self.response)
        return _retransformed(transformed, self.inner.run(transformed, rng))


def in_original_units(entrant: Entrant) -> Entrant:
    design, response = entrant.design, entrant.design.formula.response
    if untransformed(response) is response:
        return entrant
    return entrant._replace(
        procedure=InOriginalUnits(entrant.procedure, response),
        design=design.with_response(untransformed(response)),
        outcome=_retransformed(design, entrant.outcome),
    )


def _retransformed(design: Design, outcome: Outcome) -> Outcome:
    return replace(outcome, predictor=Retransformed.of(design, outcome.predictor))
