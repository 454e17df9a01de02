"""The public classes: thin, with their methods and their display."""
