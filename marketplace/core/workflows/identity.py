"""Moved to `draft_prose`."""

from marketplace.core.workflows.draft_prose import suggested_identity

__all__ = ["suggested_identity"]
