"""Fetching packages from a registry and putting them into a project."""
