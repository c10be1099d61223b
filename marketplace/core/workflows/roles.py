"""Telling whether two names mean the same role."""

import re
from collections.abc import Iterable


def role_key(role: str) -> str:
    """Equal for `Code Reviewer`, `code-reviewer` and `code-reviewer (codex)`."""
    return re.sub(r"[\W_]+", "", role.partition(" (")[0].casefold())


def roles_meant(declared: list[str], in_code: Iterable[str]) -> dict[str, list[str]]:
    """The code's roles for each of the manifest's. `reviewer` may mean `security-review` too."""
    by_key: dict[str, list[str]] = {}
    for role in in_code:
        by_key.setdefault(role_key(role), []).append(role)
    keys = set(map(role_key, declared))
    spare = {key: role_stems(roles[0]) for key, roles in by_key.items() if key not in keys}
    meant = {}
    for role in declared:
        words = role_stems(role) if spare else set()
        meant[role] = by_key.get(role_key(role)) or [
            other for key in spare if words and words <= spare[key] for other in by_key[key]
        ]
    return meant


def role_stems(role: str) -> set[str]:
    """The same for `plan` and `planner`, or `merge` and `merger`."""
    return {re.sub(r"(.)\1?(er|or|e)?$", r"\1", word) for word in words_of(role)}


def words_of(name: str) -> list[str]:
    """In lower case. `codeReviewer` and `Code reviewer` have the same."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
