"""Each family's loss and its derivatives by row, for NumPy and the compiler alike."""
