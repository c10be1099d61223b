"""TOML, YAML and JSON, each read into one `Document` that knows the line of every value."""

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.json_document import Document, decode, read_json, too_large


def read_document(file: str, content: bytes) -> Document:
    """The file's name picks the format. Raises `InvalidPackage` where nothing can be read."""
    if len(content) > limits.MANIFEST_BYTES:
        raise InvalidPackage([too_large(file, limits.MANIFEST_BYTES)])
    text = decode(file, content)
    if not text.strip():
        return Document(file, {}, {(): 1})
    # Imported late, so that a command loads only the parser that it needs.
    if file.endswith(".toml"):
        from marketplace.core.decks.formats.toml import read_toml

        return read_toml(file, text)
    if file.endswith((".yaml", ".yml")):
        from marketplace.core.decks.formats.yaml import read_yaml

        return read_yaml(file, text)
    return read_json(file, content)
