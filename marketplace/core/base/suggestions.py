"""What someone probably meant to type."""

from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that someone probably meant to type."""
    # Imported late: only a package with a mistake in it pays for the load.
    from rapidfuzz import fuzz, process, utils

    match = process.extractOne(
        word[:200], list(choices), scorer=fuzz.ratio, processor=utils.default_process
    )
    return match[0] if match else None
