"""Subset search and resampling for generalised linear models: see docs/algorithms-glm.md."""
