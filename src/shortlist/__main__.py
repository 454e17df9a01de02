"""Runs the command as `python -m shortlist`."""

from shortlist.cli import run

run()
