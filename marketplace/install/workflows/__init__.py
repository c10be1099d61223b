"""Putting workflows into a project, and keeping them up to date. Plain Python: no Django."""
