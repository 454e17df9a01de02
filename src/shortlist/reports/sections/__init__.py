"""The sections of a report. Each yields its blocks from an Analysis."""
