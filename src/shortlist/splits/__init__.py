"""Ways to split rows for validation, one scheme a file."""
