"""Comparing runs: statistics, the report, and the regression check."""
