"""What an author has said since publishing, in the same words for workflows and decks."""

from collections.abc import Iterator

from marketplace.packages.text import shortened


def yanked(release: str, reason: str | None) -> str:
    return _because(f"{release} was yanked by its author", reason)


def deprecated(handle: str, reason: str | None, successor: str | None) -> Iterator[str]:
    successor = successor and shortened(successor, 200)
    if reason:
        instead = f" Its successor is {successor}." if successor else ""
        yield _because(f"{handle} is deprecated", reason) + instead
    elif successor:
        yield f"{handle} has a successor: {successor}."


def _because(statement: str, reason: str | None) -> str:
    said = f"{statement}: {shortened(' '.join(reason.split()), 400)}" if reason else statement
    return said if said.endswith((".", "!", "?", "…")) else f"{said}."
