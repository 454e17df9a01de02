"""Compare regression models: exact subset search, honest intervals and validation."""
