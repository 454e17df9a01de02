"""One loop that redoes any procedure on resampled rows, and what is learned from it."""
