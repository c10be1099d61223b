"""Checks of a manifest against the package's files and code."""
