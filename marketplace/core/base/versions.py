"""Strict SemVer 2.0.0: what is valid, what comes first, and which version is the latest."""

import re
from collections.abc import Iterable

MAX_CHARACTERS = 128

_NUMBER = r"(?:0|[1-9][0-9]{0,17})"
_IDENTIFIER = r"(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
PATTERN = (
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}"
    rf"(?:-{_IDENTIFIER}(?:\.{_IDENTIFIER})*)?"
    r"(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)
_VERSION = re.compile(PATTERN)


def is_version(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and _VERSION.fullmatch(text) is not None


def is_prerelease(version: str) -> bool:
    return "-" in version.partition("+")[0]


def precedence(version: str) -> bytes:
    """A key whose byte order is SemVer's order, so that a database can sort by it too.

    Build metadata has no part in it: `1.0.0+a` and `1.0.0+b` are one version.
    """
    core, _, prerelease = version.partition("+")[0].partition("-")
    key = b"".join(_number_key(number) for number in core.split("."))
    if not prerelease:
        return key + b"~"
    identifiers = (
        b"0" + _number_key(part) if part.isdigit() else b"1" + part.encode()
        for part in prerelease.split(".")
    )
    return key + b"!".join(identifiers)


def latest(versions: Iterable[str]) -> str | None:
    """The highest release; a prerelease only where there is no release at all."""
    return max(versions, key=lambda v: (not is_prerelease(v), precedence(v)), default=None)


def _number_key(digits: str) -> bytes:
    return bytes([ord("A") + len(digits)]) + digits.encode()
