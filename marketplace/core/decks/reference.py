"""The JSON Schema of a deck manifest, and its reference page."""

from marketplace.core.base import versions
from marketplace.core.base.reference import Schema, field_tables
from marketplace.core.decks.manifest import CAPABILITIES, FIELDS
from marketplace.core.decks.publish_checks import CHARACTERS, ENTRIES

INTRODUCTION = """\
# Deck manifest

Every field of `deck.toml`, `deck.yaml`, `deck.yml` or `deck.json`. A folder has one of the four,
and they mean the same. This page, [the JSON Schema](/schema/deck-v1.json) and the validator are
made from one model. A field that `package` does not set is also looked for at the top level.
Deck names ignore letter case, and a key that is not listed here is ignored.
[Decks](decks.md) explains names and constraints.
"""

_SCOPE = "@[A-Za-z](-?[A-Za-z0-9])*"
_DECK_NAME = {"pattern": f"^{_SCOPE}/[A-Za-z][A-Za-z0-9]*$"}
_KEYS = dict.fromkeys(("decks", "dev-decks", "conflicts", "sources"), _DECK_NAME) | {
    "registries": {"pattern": rf"^({_SCOPE}/)?\*$"}
}
_STRINGS: dict[str, Schema] = {
    "version": {"pattern": f"^({versions.PATTERN})?$"},
    "capabilities": {"enum": list(CAPABILITIES)},
}


def json_schema() -> Schema:
    schema = _nested()
    schema["properties"] |= schema["properties"]["package"]["properties"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Deck"} | schema


def reference_markdown() -> str:
    return INTRODUCTION + field_tables(_nested())


def _nested() -> Schema:
    package = {key: _field(key) for key, field in FIELDS.items() if field.metadata["package"]}
    tables = {key: _field(key) for key in FIELDS if key not in package}
    about = {"type": "object", "description": "What the deck is.", "properties": package}
    return {"type": "object", "properties": {"package": about} | tables}


def _field(key: str) -> Schema:
    field = FIELDS[key]
    schema = {"type": field.metadata["type"], "description": field.metadata["about"]}
    text = {"type": "string"} | _STRINGS.get(key, {})
    text |= {"maxLength": CHARACTERS[key]} if key in CHARACTERS else {}
    if schema["type"] == "string":
        return schema | text | ({"default": field.default} if field.default else {})
    if schema["type"] == "array":
        return schema | {"items": text}
    schema |= {"propertyNames": _KEYS[key]} if key in _KEYS else {}
    schema |= {"maxProperties": ENTRIES[key]} if key in ENTRIES else {}
    return schema | {"additionalProperties": text}
