"""Fitting the subsets of a mixed model, whose random part stays as it is."""
