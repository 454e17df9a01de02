"""Prose and pages from results."""
