"""Checks of a generalised linear model's residuals."""
