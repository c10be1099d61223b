"""Telling whether two names mean the same role."""

import re


def role_key(role: str) -> str:
    """Equal for `Code Reviewer`, `code-reviewer` and `code-reviewer (codex)`."""
    return re.sub(r"[\W_]+", "", role.partition(" (")[0].casefold())


def role_stems(role: str) -> set[str]:
    """The same for `plan` and `planner`, or `merge` and `merger`."""
    return {re.sub(r"(.)\1?(er|or|e)?$", r"\1", word) for word in words_of(role)}


def words_of(name: str) -> list[str]:
    """In lower case. `codeReviewer` and `Code reviewer` have the same."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
