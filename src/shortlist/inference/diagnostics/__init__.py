"""Checks of one model's assumptions. Each finding ends in something to do."""

from shortlist.inference.diagnostics.diagnosis import Diagnosis, diagnose
from shortlist.inference.diagnostics.findings import Finding

__all__ = ["Diagnosis", "Finding", "diagnose"]
