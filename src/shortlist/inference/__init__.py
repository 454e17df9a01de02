"""What can be said from a fit: intervals, tests, effect sizes, evidence and diagnostics."""
