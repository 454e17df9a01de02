"""The likelihoods of mixed models: arrays in, arrays out."""
