"""Signing in, and the dashboard."""
