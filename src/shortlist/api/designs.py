"""From a formula, a table and options to a design of the right kind."""

from shortlist.data.source import as_source
from shortlist.design.building import Rows, bind
from shortlist.design.design import Design
from shortlist.impute.rows import rows_for
from shortlist.kinds.registry import choose_kind
from shortlist.options import ModelOptions, RunOptions
from shortlist.runtime.collector import collector_paused
from shortlist.runtime.workers import Workers


def build_design(
    formula: object,
    data: object,
    options: ModelOptions | None = None,
    running: RunOptions | None = None,
) -> Design:
    """`running` serves any imputation."""
    running = running or RunOptions(jobs=1)
    rows, plain = _read(formula, data, options or ModelOptions())
    return rows.finished(plain, running.seed, Workers.of(running.jobs, running.executor))


@collector_paused()  # a wide formula has thousands of terms
def _read(formula: object, data: object, options: ModelOptions) -> tuple[Rows, Design]:
    source = as_source(data)
    (bound,) = bind([formula], source, options)
    rows = rows_for([bound], bound, source, options, choose_kind)
    return rows, rows.plain(bound)
