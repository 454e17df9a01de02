"""Effect sizes, each with its interval."""
