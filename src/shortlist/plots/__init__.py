"""Pictures from finished numbers. Nothing here computes a statistic."""
