"""Bayes factors, computed in logs."""
