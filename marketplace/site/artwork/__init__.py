"""Stored diagrams and cards, and the tasks that draw them."""
