from collections.abc import Iterable

from marketplace.core.decks import names


def spelling_in(keys: Iterable[str], key: str) -> str:
    """The key as a table already spells it, or else folded."""
    folded = names.fold(key)
    return next((other for other in keys if names.fold(other) == folded), folded)
