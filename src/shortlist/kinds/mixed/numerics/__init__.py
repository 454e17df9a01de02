"""The likelihoods of mixed models: arrays in, arrays out. docs/mixed.md gives the methods."""
