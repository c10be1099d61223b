"""Talking to a registry from the command line. Plain Python: no Django."""
