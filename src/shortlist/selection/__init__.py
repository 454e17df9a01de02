"""Candidate sets: searching them, weighing them and averaging over them."""
