"""From a formula, a table and options to a design of the right kind."""

from shortlist.data.source import as_source
from shortlist.design.building import SharedRows, bind, design_of
from shortlist.design.design import Design
from shortlist.kinds.registry import choose_kind
from shortlist.options import ModelOptions
from shortlist.runtime.collector import collector_paused


@collector_paused()  # a wide formula has thousands of terms
def build_design(formula: object, data: object, options: ModelOptions | None = None) -> Design:
    options, source = options or ModelOptions(), as_source(data)
    formulas = bind([formula], source, options)
    return design_of(formulas[0], SharedRows.of(formulas, source, options), options, choose_kind)
