"""A likelihood over several linear predictors: its maximum, and its subsets' maxima."""
