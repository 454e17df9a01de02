"""The compiled fits of generalised linear models. Start at `fitter`."""
