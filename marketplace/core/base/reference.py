"""A manifest's reference page, written from its JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]


def field_tables(schema: Schema) -> str:
    """Markdown: a table of the top-level fields, then one for each object among them."""
    return "\n".join(_tables(schema, "", schema.get("$defs", {})))


def _tables(schema: Schema, path: str, definitions: Schema) -> Iterator[str]:
    yield f"\n## `{path}`\n" if path else "\n## Top level\n"
    yield "| Field | Type | Meaning |\n|---|---|---|"
    fields = {name: _resolved(field, definitions) for name, field in schema["properties"].items()}
    for name, field in fields.items():
        required = "<br>**required**" if name in schema.get("required", ()) else ""
        yield f"| `{name}` | {_type(field)}{required} | {_meaning(field)} |"
    for name, field in fields.items():
        inner, mark = (field["items"], "[]") if "items" in field else (field, "")
        if "properties" in inner:
            yield from _tables(inner, f"{path}.{name}{mark}".lstrip("."), definitions)


def _resolved(field: Schema, definitions: Schema) -> Schema:
    if "$ref" in field:
        return dict(definitions[field["$ref"].rpartition("/")[2]]) | field
    if "items" in field:
        return field | {"items": _resolved(field["items"], definitions)}
    return field


def _type(field: Schema) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    return f"{_type(field['items'])}[]" if "items" in field else str(field["type"])


def _meaning(field: Schema) -> str:
    sentences = [field.get("description", "")]
    value = field.get("items", field)
    if "enum" in value:
        sentences.append(f"One of {', '.join(f'`{choice}`' for choice in value['enum'])}.")
    if "const" in value:
        sentences.append(f"Always `{value['const']}`.")
    if "maxItems" in field:
        sentences.append(f"At most {field['maxItems']:,}.")
    if "maxLength" in value:
        each = " each" if "items" in field else ""
        sentences.append(f"Up to {value['maxLength']:,} characters{each}.")
    if field.get("default") not in (None, "", [], {}):
        sentences.append(f"By default `{json.dumps(field['default'])}`.")
    return " ".join(sentences).replace("|", "\\|")
