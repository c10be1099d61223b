"""Changing one entry of a manifest, and leaving every other byte as it was."""

import codecs
import re
from dataclasses import replace
from itertools import takewhile

from marketplace.core.base.findings import Failure, InvalidPackage
from marketplace.core.base.json_document import decode
from marketplace.core.base.text import quoted
from marketplace.core.decks.manifest import FIELDS, Manifest
from marketplace.core.decks.names import spelling_in
from marketplace.core.decks.reading import TABLES, parse_manifest


def set_entry(file: str, content: bytes, table: str, key: str, value: str | None) -> bytes:
    """The manifest with `key` set in `table`, or with None, taken out of it."""
    if value is not None:
        require_valid(table, key, value)
    before = parse_manifest(file, content, check_entries=False)
    expected = _with_entry(before, table, key, value)
    if expected == before:
        return content
    text = decode(file, content)
    # Imported late, so that a command loads only the parser that it needs.
    if file.endswith(".toml"):
        from marketplace.core.decks.editing.toml import edit
    else:
        from marketplace.core.decks.editing.json_yaml import edit
    edited = _saved_like(content, text, edit(file, text, table, key, value))
    if not _reads_as(file, edited, expected):
        raise Failure(
            f"[{table}] is written in a way that cannot be edited safely, such as with an anchor "
            f"or an alias. Edit {file} by hand."
        )
    return edited


def require_valid(table: str, key: str, value: str) -> None:
    for rule, text in zip(TABLES[table], (key, value), strict=True):
        if problem := rule.problem(text):
            raise Failure(f"{quoted(text)} {problem}.")


def table_of(manifest: Manifest, table: str) -> dict[str, str]:
    return dict(getattr(manifest, FIELDS[table].name))


def _with_entry(manifest: Manifest, table: str, key: str, value: str | None) -> Manifest:
    held = table_of(manifest, table)
    spelling = spelling_in(held, key)
    held.pop(spelling, None)
    changes = {FIELDS[table].name: held if value is None else held | {spelling: value}}
    return replace(manifest, **changes)  # type: ignore[arg-type]


def _reads_as(file: str, content: bytes, expected: Manifest) -> bool:
    try:
        return parse_manifest(file, content, check_entries=False) == expected
    except InvalidPackage:
        return False


def _saved_like(original: bytes, before: str, after: str) -> bytes:
    """Lines above and below the edit keep their own endings. New ones take the first line's."""
    old, new = (text.encode().splitlines(keepends=True) for text in (before, after))
    saved = original.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    above = _shared(old, new)
    below = _shared(old[above:][::-1], new[above:][::-1])
    ending = re.search(rb"\r\n?|\n", original)
    edited = b"".join(new[above : len(new) - below]).replace(b"\n", ending[0] if ending else b"\n")
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return b"".join([mark, *saved[:above], edited, *saved[len(saved) - below :]])


def _shared(old: list[bytes], new: list[bytes]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
