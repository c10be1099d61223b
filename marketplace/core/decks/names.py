"""Deck names: `@scope/deck`, in one spelling each.

A `*_problem` function says what is wrong and how to mend it, worded to follow the value in a
sentence, or returns None.
"""

import re
from collections.abc import Iterable

MAX_CHARACTERS = 64  # of each half

_SCOPE = re.compile(r"[a-z](?:-?[a-z0-9])*")
_DECK = re.compile(r"[a-z][a-z0-9]*")
# Each half becomes a folder, and Windows keeps these names for devices.
_RESERVED = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9]")
# An import binds the deck's name. No code can write a keyword there, and `use` takes a library's.
_KEYWORDS = (
    "and as bool break bytes catch const continue def defer else elseif enum errdefer exit export "
    "false float for func if import in include init int len list map match not null of or repeat "
    "return spawn string struct task throw to true try until use when while"
)
_LIBRARIES = (
    "archive asn1 binary channel compress convert crc crypto encoding fs gpio hash httpd i2c intl "
    "io json kv linalg lists maps math meta ml net os path regex serial spi sql stats strings "
    "term testing time toml uuid xml yaml"
)
_TAKEN = frozenset(f"{_KEYWORDS} {_LIBRARIES}".split())


def fold(name: str) -> str:
    """Other scripts are left alone, to be refused: the Kelvin sign would lower to a "k"."""
    return name.strip(" \t").lower() if name.isascii() else name


def spelling_in(keys: Iterable[str], key: str) -> str:
    """The key as a table already spells it, or else folded."""
    folded = fold(key)
    return next((other for other in keys if fold(other) == folded), folded)


def name_problem(name: str) -> str | None:
    folded = fold(name)
    scope, slash, deck = folded.removeprefix("@").partition("/")
    if not (folded.startswith("@") and slash):
        return 'is not a scoped deck name. Write it as "@scope/deck"'
    return scope_problem(scope) or _half_problem(
        deck, "deck", _DECK, "letters and digits only, since it becomes a Jennifer namespace"
    )


def dependency_problem(name: str) -> str | None:
    """As `name_problem`, with advice for someone who tried to depend on a module."""
    if re.fullmatch(r"[\w.-]+", fold(name)):
        return (
            "is a bare name, so it is not a deck. A bundled module comes with Jennifer: require "
            'a version that ships it under [engines]. Write a deck as "@scope/deck"'
        )
    return name_problem(name)


def scope_problem(scope: str) -> str | None:
    """Takes a folded scope, without its "@"."""
    return _half_problem(scope, "scope", _SCOPE, "letters, digits and single inner hyphens")


def split(name: str) -> tuple[str, str]:
    """`("acme", "tool")`, for the valid name `@Acme/tool`."""
    scope, _, deck = fold(name).removeprefix("@").partition("/")
    return scope, deck


def import_line(name: str) -> str:
    """The statement that imports a deck, under another name where Jennifer has taken its own."""
    deck = split(name)[1]
    return f'import "{fold(name)}/"' + (f" as {deck}Deck;" if deck in _TAKEN else ";")


def _half_problem(half: str, what: str, grammar: re.Pattern[str], allowed: str) -> str | None:
    if len(half) > MAX_CHARACTERS:
        return f"has a {what} name over the limit of {MAX_CHARACTERS} characters. Shorten it"
    if not grammar.fullmatch(half):
        return f"has an invalid {what} name. Start it with a letter, and use ASCII {allowed}"
    if _RESERVED.fullmatch(half):
        return f'uses "{half}", a name that Windows reserves for a device. Choose another'
    return None
