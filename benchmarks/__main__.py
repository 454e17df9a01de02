"""Runs the named benchmarks, or all of them: python -m benchmarks [NAME ...]"""

import os
import subprocess
import sys

NAMES = (
    "races",
    "scaling",
    "reach",
    "workloads",
    "tall",
    "awkward_fits",
    "startup",
    "waits",
    "reading",
    "imputation",
    "coverage",
    "coverage_predictions",
    "coverage_few_rows",
    "coverage_others",
    "validated_coverage",
    "survival",
    "mixed",
    "mixed_coverage",
    "outlier_groups",
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"Unknown benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
failed = False
for name in chosen:  # a process each, so that none inherits another's memory or warm caches
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{name}"]
    failed |= subprocess.run(command, env=os.environ | ONE_THREAD, check=False).returncode != 0
sys.exit(failed)
