"""Speed, memory and coverage. docs/performance.md and docs/methods.md hold the current figures."""
