"""Installs and stars."""
