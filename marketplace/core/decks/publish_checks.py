"""What a manifest needs in order to be published, beyond being readable."""

import re
from collections.abc import Iterator

from marketplace.core.base import limits, versions
from marketplace.core.base.findings import Finding
from marketplace.core.base.json_document import Document, Location, dotted
from marketplace.core.base.licences import licence_problem
from marketplace.core.base.text import nearest, quoted
from marketplace.core.base.urls import url_problem
from marketplace.core.decks import engines, names
from marketplace.core.decks.manifest import CAPABILITIES, FIELDS, Manifest
from marketplace.core.decks.reading import Validator, check_value, locate

CHARACTERS = {
    "description": limits.DECK_DESCRIPTION_CHARACTERS,
    "license": limits.NAME_CHARACTERS,
    "authors": limits.NAME_CHARACTERS,
    "urls": limits.URL_CHARACTERS,
}
ENTRIES = {
    "decks": limits.DECK_REQUIREMENTS,
    "dev-decks": limits.DECK_REQUIREMENTS,
    "conflicts": limits.DECK_REQUIREMENTS,
    "engines": limits.DECK_ENGINES,
}

_KEYWORD = re.compile(r"(?=.{2,32}$)[a-z0-9]+(-[a-z0-9]+)*")
_IGNORED_KEYS = ("package", "provides", "$schema")


def _version_problem(text: str) -> str | None:
    problem = 'is not strict SemVer. Write three numbers with no "v" or leading zero, as in "1.2.0"'
    return None if versions.is_version(text) else problem


def _capability_problem(text: str) -> str | None:
    return None if text in CAPABILITIES else f"is not a capability. Use {', '.join(CAPABILITIES)}"


_RULES = {
    "name": Validator("invalid-deck-name", names.name_problem),
    "version": Validator("invalid-version", _version_problem),
    "license": Validator("invalid-license", licence_problem),
    "capabilities": Validator("invalid-capability", _capability_problem),
    "urls": Validator("invalid-url", url_problem),
}


def check_manifest(document: Document, manifest: Manifest) -> Iterator[Finding]:
    if document.unusable & {(), ("package",)}:
        return
    yield from _required(document)
    yield from _values(document)
    yield from _tables(document, manifest)
    yield from _engines(document, manifest)
    yield from _keywords(document, manifest)
    yield from _unknown_keys(document)


def tags_of(manifest: Manifest) -> tuple[str, ...]:
    folded = dict.fromkeys(map(names.fold, manifest.keywords))
    return tuple(filter(_KEYWORD.fullmatch, folded))[: limits.TAGS]


def _required(document: Document) -> Iterator[Finding]:
    for location, example in (
        (locate(document, "name"), "@scope/deck"),
        (locate(document, "version"), "0.1.0"),
        ((*locate(document, "urls"), "deck"), "https://git.example/you/deck/raw/main/deck.toml"),
    ):
        if not document.get(*location) and not document.unusable & {location, location[:-1]}:
            message = f'{dotted(location)} is needed to publish. Add one, such as "{example}".'
            yield document.error("missing-field", message, location)


def _values(document: Document) -> Iterator[Finding]:
    for key in dict.fromkeys([*CHARACTERS, *_RULES]):
        for location, text in _texts(document, key):
            if len(text) > CHARACTERS.get(key, len(text)):
                size = f"has {len(text):,} characters; the limit is {CHARACTERS[key]:,}"
                yield document.error(
                    "too-long", f"{dotted(location)} {size}. Shorten it.", location
                )
            elif key in _RULES and (text or key == "capabilities"):
                yield from check_value(document, _RULES[key], location, text)


def _texts(document: Document, key: str) -> Iterator[tuple[Location, str]]:
    """A field's string, or the strings in its list or table."""
    location = locate(document, key)
    value = document.get(*location)
    if location in document.unusable:
        return
    steps = range(len(value)) if isinstance(value, list) else value
    places = [(*location, step) for step in steps] if isinstance(value, list | dict) else [location]
    yield from ((p, text) for p in places if isinstance(text := document.get(*p), str))


def _tables(document: Document, manifest: Manifest) -> Iterator[Finding]:
    for table, limit in ENTRIES.items():
        if (count := len(getattr(manifest, FIELDS[table].name))) > limit:
            message = f"{table} has {count:,} entries; the limit is {limit:,}. Remove some."
            yield document.error("too-many-items", message, (table,))
    for table in ("decks", "conflicts"):
        for location, _ in _texts(document, table):
            if names.fold(str(location[-1])) == manifest.name:
                message = f"{manifest.name} cannot be in its own {table}. Remove that entry."
                yield document.error("self-dependency", message, location)
    for location, url in _texts(document, "sources"):
        if re.match(r"https?://[^/]*@|\w+://[^/:@]*:[^/]*@", url, re.I):
            message = f"{dotted(location)} holds a login, which would be published. Remove it."
            yield document.error("invalid-source", message, location)


def _engines(document: Document, manifest: Manifest) -> Iterator[Finding]:
    for name, text in manifest.engines.items():
        here = ("engines", name)
        if name.lower() == engines.TINY and manifest.capabilities:
            message = (
                f"{engines.TINY} has no capabilities, so it cannot run a deck that needs "
                f"{quoted(manifest.capabilities[0])}. Take it out of engines."
            )
            yield document.error("engine-lacks-capability", message, here)
        if name.lower() not in engines.KNOWN:
            message = f"{quoted(name)} is not a known engine. Use {' or '.join(engines.KNOWN)}."
            yield document.warning("unknown-engine", message, here)
        elif not engines.range_problem(text) and not engines.is_portable(text):
            message = (
                f"Not every release of jvc reads the range {quoted(text)}. To suit them all, "
                'write one such as ">=0.25.0".'
            )
            yield document.warning("unportable-engine-range", message, here)


def _keywords(document: Document, manifest: Manifest) -> Iterator[Finding]:
    tags = tags_of(manifest)
    for location, keyword in _texts(document, "keywords"):
        if names.fold(keyword) not in tags:
            message = (
                f"{quoted(keyword)} is not used as a tag. Tags are the first {limits.TAGS} "
                "keywords made of 2 to 32 letters, digits and inner hyphens."
            )
            yield document.warning("keyword-dropped", message, location)


def _unknown_keys(document: Document) -> Iterator[Finding]:
    in_package = [key for key, field in FIELDS.items() if field.metadata["package"]]
    for table, known in (((), [*FIELDS, *_IGNORED_KEYS]), (("package",), in_package)):
        for key in [key for key in document.get(*table) or () if key not in known][
            : limits.FINDINGS
        ]:
            advice = f'Remove it, or correct it: the nearest is "{nearest(key, known)}"'
            if key in FIELDS:
                advice = "Move it to the top level"
            message = f"{dotted((*table, key))} is not a known key, so it is ignored. {advice}."
            yield document.warning("unknown-key", message, (*table, key))
