"""Missing values: filling them in, pooling the fits, and completing new rows."""
