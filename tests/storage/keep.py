"""Adds a saved model for each case that has none in the current format version.

Run it as `python -m tests.storage.keep`. A kept file never changes: every later release must open
it, and predict the numbers that are kept beside it.
"""

from pathlib import Path

import shortlist as sl
from shortlist.storage.files import VERSION
from tests.kinds.cases import CASES, table

KEPT = Path(__file__).parent / "kept"
TRANSFORMS = (
    "log(mass) ~ ns(a, 2) * f + poly(b, 2) + cut(effort, 2) + scale(time) + fct_lump_min(site, 3)"
)


def makers(data):
    for name, case in CASES.items():
        yield name, case.predicting, lambda c=case: sl.fit(c.written(), data, c.family, **c.options)
    yield "transforms", {}, lambda: sl.fit(TRANSFORMS, data)
    yield "search", {}, lambda: sl.search("size ~ a * f + b", data)
    yield "average", {}, lambda: sl.search("event ~ a * f + b", data).average()
    gapped = data.assign(a=data.a.mask(data.b > 1))
    yield "imputed", {}, lambda: sl.fit("size ~ a + b + f", gapped, imputations=3)
    risks = "Surv(time, dead) ~ a + b"
    yield "cox_average", {"horizon": 0.5}, lambda: sl.search(risks, data).average()
    yield "lasso", {}, lambda: sl.shrink("size ~ a * f + b", data)


def main():
    folder, new = KEPT / str(VERSION), table(4, seed=1)
    folder.mkdir(parents=True, exist_ok=True)
    for name, asked, make in makers(table()):
        if not (path := folder / f"{name}.json").exists():
            result = make()
            result.save(path)
            interval = "prediction" if name == "lasso" else "confidence"
            predicted = result.predict(new, interval, **asked).add_prefix("= ")
            new.assign(interval=interval, **asked).join(predicted).to_csv(
                path.with_suffix(".csv"), index=False
            )


if __name__ == "__main__":
    main()
