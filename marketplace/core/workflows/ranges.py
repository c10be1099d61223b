"""npm's version ranges. nodesemver is imported late, to keep the CLI's start quick."""

import re
from collections.abc import Iterable
from functools import lru_cache

from marketplace.core.base import limits


def is_range(text: str) -> bool:
    import nodesemver

    if not text.isascii() or len(text) > limits.NAME_CHARACTERS:
        return False
    try:
        return nodesemver.valid_range(text, loose=False) is not None
    except (ValueError, TypeError, AttributeError):
        return False


def satisfying(numbers: list[str], npm_range: str) -> list[str]:
    import nodesemver

    if not is_range(npm_range):
        return []
    return [number for number in numbers if nodesemver.satisfies(number, npm_range, loose=False)]


@lru_cache(maxsize=64)
def admits_older_than(npm_range: str, release: tuple[int, int, int]) -> bool:
    """For a release before 1.0. A range that cannot be read admits anything."""
    return _admits(npm_range, (version for version in _edges(npm_range) if version < release))


@lru_cache(maxsize=64)
def admits_from(npm_range: str, release: tuple[int, int, int]) -> bool:
    """Whether it admits this release or a later one."""
    return _admits(npm_range, (one for one in _edges(npm_range) | {release} if one >= release))


def _edges(npm_range: str) -> set[tuple[int, int, int]]:
    """The oldest release in a range is the first of all, or lies at or just after a bound."""
    found = {(0, 0, 0)}
    for bound in re.findall(r"(\d{1,6})(?:\.(\d{1,6}))?(?:\.(\d{1,6}))?", npm_range):
        major, minor, patch = (int(number or 0) for number in bound)
        found |= {(major, minor, patch), (major, minor, patch + 1), (major, minor + 1, 0)}
        found.add((major + 1, 0, 0))
    return found


def _admits(npm_range: str, releases: Iterable[tuple[int, int, int]]) -> bool:
    numbers = [".".join(map(str, release)) for release in releases]
    return not is_range(npm_range) or bool(satisfying(numbers, npm_range))
