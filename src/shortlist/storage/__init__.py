"""Models as JSON files, which hold no rows and run no code."""
