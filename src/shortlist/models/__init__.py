"""One fitted model."""
