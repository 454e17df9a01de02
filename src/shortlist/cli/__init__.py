"""The `shortlist` command."""

from shortlist.cli.app import main, run

__all__ = ["main", "run"]
