"""Measurements of speed, memory and coverage. docs/performance.md holds the current figures."""
