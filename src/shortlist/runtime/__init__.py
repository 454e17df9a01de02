"""How long jobs run: progress, interruption and parallel work."""
