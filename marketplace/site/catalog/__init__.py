"""Packages, versions and their files."""
