"""Ridge, lasso and elastic net: penalty paths and their tuning."""
