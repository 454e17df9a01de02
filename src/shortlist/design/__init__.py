"""Formula → terms → matrix."""
