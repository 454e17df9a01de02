"""How these models are spoken of: sentences, tables, captions and equations."""

import numpy as np
import pandas as pd

from shortlist.core.uncertainty import critical_value
from shortlist.design.design import Design
from shortlist.errors import counted
from shortlist.kinds.cox.curves import at_risk
from shortlist.kinds.cox.diagnosis import proportionality
from shortlist.kinds.cox.fit import PartialFit, event_count
from shortlist.kinds.cox.life_table import round_times
from shortlist.kinds.cox.predicting import times_of
from shortlist.kinds.cox.proportional import proportional_hazards
from shortlist.tables.document import Kind, Table

EFRON = "Tied times were handled by Efron's method, and AICc and BIC counted the events."
EXACT = "The conditional likelihood was exact, and AICc and BIC counted the cases."
COX_SOURCES = (
    "Cox DR (1972). Regression models and life-tables. Journal of the Royal Statistical Society "
    "B 34:187–220.",
    "Efron B (1977). The efficiency of Cox's likelihood function for censored data. Journal of "
    "the American Statistical Association 72:557–565.",
)
MATCHED_SOURCES = (
    "Breslow NE, Day NE (1980). Statistical Methods in Cancer Research, volume I. IARC.",
)
SURVIVAL = (
    "The rows are split into thirds by their predicted hazard. Solid lines are Kaplan–Meier "
    "curves, and dotted ones what the model predicts for the same rows. These rows also trained "
    "it, so new ones will be set apart less well."
)
KAPLAN_MEIER = (
    "The share still without the event, by each predictor alone. Nothing is adjusted for."
)
CURVES = (
    "The mean predicted curve, with every row set to each value in turn and its other predictors "
    "left as they are. A measurement is shown at its 10th, 50th and 90th percentile."
)
RECURRING = (
    "Events recur here, and every one counts, so survival is not the share of subjects who never "
    "had one. For that, keep each subject's rows up to the first event."
)
OVER_TIME = (
    "Each point is one event's scaled Schoenfeld residual. Where hazards are proportional, the "
    "solid trend follows the dashed estimate."
)


def achievement(fit: PartialFit, event: str, success: str) -> str:
    if np.isnan(fit.concordance) or not fit.rank:
        return f"rests on {counted(round(event_count(fit.design)), event)}"
    return (
        f"rests on {counted(round(event_count(fit.design)), event)}, and in {fit.concordance:.1%} "
        f"of pairs {success} (concordance)"
    )


def changing_ratios(fit: PartialFit, model: str) -> list[str]:
    check = proportionality(fit)
    if not (check and check.findings):
        return []
    return [
        " ".join(
            [
                f"Hazards are not proportional in {model}.",
                *(f.message for f in check.findings),
                "See diagnose().",
            ]
        )
    ]


def matched_on(fit: PartialFit) -> list[str]:
    if not (fit.design.formula.strata and fit.redundant.any()):
        return []
    return [
        "Rows are compared only within a stratum, so a variable that does not differ there, such "
        "as one that was matched on, has no estimate. Its interactions can have one."
    ]


def recurs(design: Design) -> bool:
    """Whether clusters are subjects, followed from one row to the next, and events come again."""
    times = times_of(design)
    if design.clusters is None or times.start is None:
        return False
    order = np.lexsort((times.stop, design.clusters.codes))
    same = np.diff(design.clusters.codes[order]) == 0
    overlap = same & (times.start[order][1:] < times.stop[order][:-1])
    return not overlap.any() and bool((same & times.had[order][:-1]).any())


def caption(plain: str, design: Design) -> str:
    """Of curves of survival."""
    return plain + f" {RECURRING}" * recurs(design)


def life_table(design: Design, level: float) -> pd.DataFrame:
    """Greenwood's interval holds only for independent rows, so others get none."""
    table = times_of(design).life_table()
    bounds = np.array(table.interval(float(critical_value(level))))
    bounds[:, :] = np.nan if design.sampling.is_complex else bounds
    columns = {
        "time": table.times,
        "at_risk": table.at_risk,
        "events": table.events,
        "survival": table.survival,
        "conf_low": bounds[0],
        "conf_high": bounds[1],
    }
    frame = pd.DataFrame(columns)[table.events > 0].reset_index(drop=True)
    frame.attrs["notes"] = [RECURRING] * recurs(design)
    return frame


def tables(fit: PartialFit, level: float) -> list[Table]:
    found = [_survival_table(fit.design, level)]
    if fit.rank:
        words = "A small p says that the term's hazard ratio changes over time."
        found.insert(
            0, Table("proportional", "Proportional hazards", proportional_hazards(fit), words)
        )
    return found


def _survival_table(design: Design, level: float) -> Table:
    times, whole = times_of(design), life_table(design, level)
    when = round_times(float(times.stop.max()))[1:]
    reached = np.searchsorted(whole.time, when, "right") - 1
    table = whole.assign(events=whole.events.cumsum()).reindex(reached).reset_index(drop=True)
    table = table.assign(time=when, at_risk=at_risk(times, when)).fillna(
        {"events": 0, "survival": 1}
    )
    kinds: dict[str, Kind] = dict.fromkeys(("time", "at_risk", "events"), "count")
    if recurs(design):
        table = table[list(kinds)].assign(mean=times.life_table().cumulative_hazard(when))
        words = "Events recur. Mean is their number for each subject, by Nelson and Aalen's method."
        return Table("survival", "Events over time", table, words, kinds)
    half = whole.time[whole.survival <= 0.5 + 1e-12]
    median = (
        f"Half have had it by {half.iloc[0]:g}."
        if len(half)
        else "Fewer than half have it by the end."
    )
    words = f"The share of all rows without the event, by Kaplan and Meier's method. {median}"
    kinds |= dict.fromkeys(("survival", "conf_low", "conf_high"), "share")
    return Table("survival", "Survival", table.dropna(axis=1, how="all"), words, kinds)
