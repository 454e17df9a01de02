"""The search over subsets of terms, for any kind of model that has a `Fitter`. See `engine`."""
