"""From a file to a `Manifest` that an install can use. `publish_checks.py` asks for more."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marketplace.core.base.checked import refusal, warnings_or_raise
from marketplace.core.base.findings import Finding, error
from marketplace.core.base.git.addresses import source_problem
from marketplace.core.base.json_document import Document, Location, dotted, shown
from marketplace.core.base.paths import path_problem
from marketplace.core.base.source import Folder, read_manifest
from marketplace.core.base.text import quoted
from marketplace.core.base.urls import url_problem
from marketplace.core.decks import engines, names
from marketplace.core.decks.constraints import constraint_problem
from marketplace.core.decks.formats import read_document
from marketplace.core.decks.manifest import FIELDS, MANIFEST_NAMES, Manifest

_EXPECTED: dict[type, str] = {
    str: "one string, in quotes",
    list: "a list of strings",
    dict: "a table of keys",
}


@dataclass(frozen=True)
class Validator:
    """A check of one string in a manifest, and the code of the finding that it gives."""

    code: str
    problem: Callable[[str], str | None]


def engine_name_problem(name: str) -> str | None:
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,63}", name):
        return None
    return f'is not the name of an engine. Use "{engines.FULL}" or "{engines.TINY}"'


def registry_scope_problem(key: str) -> str | None:
    folded = names.fold(key)
    if scoped := re.fullmatch(r"@([^/]*)/\*", folded):
        return names.scope_problem(scoped[1])
    if folded == "*":
        return None
    return 'is not a scope. All of a scope\'s decks come from one registry: write "@scope/*" or "*"'


def registry_url_problem(url: str) -> str | None:
    if "?" in url or "#" in url:
        return "has a query or a fragment. Write the registry's base URL alone"
    return url_problem(url)


_DECK = Validator("invalid-deck-name", names.dependency_problem)
_CONSTRAINT = Validator("invalid-constraint", constraint_problem)

PATH = Validator("unsafe-path", path_problem)

# For each table, the rule for its keys and the rule for its values.
TABLES = {
    "engines": (
        Validator("invalid-engine", engine_name_problem),
        Validator("invalid-engine-range", engines.range_problem),
    ),
    "decks": (_DECK, _CONSTRAINT),
    "dev-decks": (_DECK, _CONSTRAINT),
    "conflicts": (_DECK, _CONSTRAINT),
    "sources": (_DECK, Validator("invalid-source", source_problem)),
    "registries": (
        Validator("invalid-scope", registry_scope_problem),
        Validator("invalid-url", registry_url_problem),
    ),
}


def manifest_name(present: Iterable[str]) -> str | None:
    """Which of a folder's files is its manifest. Raises `InvalidPackage` if several are."""
    found = sorted(set(present) & set(MANIFEST_NAMES))
    if len(found) > 1:
        message = f"There is more than one manifest here: {', '.join(found)}. Keep one."
        raise refusal([error("several-manifests", message, found[0])])
    return found[0] if found else None


def load_manifest(folder: Path) -> Manifest:
    """Raises `InvalidPackage` if the folder has no manifest, several, or a faulty one."""
    source = Folder(folder)
    name = manifest_name(source.entries("")) or MANIFEST_NAMES[0]
    return parse_manifest(name, read_manifest(source, name).content)


def parse_manifest(file: str, content: bytes, *, check_entries: bool = True) -> Manifest:
    """Raises `InvalidPackage`, with the line of every fault.

    Without `check_entries`, names, constraints, paths and URLs are taken as they are, so that
    a faulty one can still be listed or removed.
    """
    manifest, findings = interpret(read_document(file, content), check_entries=check_entries)
    warnings_or_raise(findings)
    return manifest


def interpret(document: Document, *, check_entries: bool = True) -> tuple[Manifest, list[Finding]]:
    """The manifest, less any value of the wrong type, and what is wrong with it."""
    reader = _Reader(document, check_entries)
    reader.typed((), dict)
    reader.typed(("package",), dict)
    values = {declared.name: reader.field(key) for key, declared in FIELDS.items()}
    if not names.name_problem(values["name"] or ""):
        values["name"] = names.fold(values["name"])
    return Manifest(**{name: value for name, value in values.items() if value}), reader.findings


def locate(document: Document, key: str) -> Location:
    """Where a field is set. One that `[package]` lacks is looked for at the top level."""
    if not FIELDS[key].metadata["package"]:
        return (key,)
    at_top = document.get("package", key) is None and document.get(key) is not None
    return (key,) if at_top else ("package", key)


def check_value(
    document: Document, rule: Validator, location: Location, text: str
) -> list[Finding]:
    problem = None if location in document.unusable else rule.problem(text)
    message = f"{dotted(location)}: {quoted(text)} {problem}."
    return [document.error(rule.code, message, location)] if problem else []


class _Reader:
    def __init__(self, document: Document, check_entries: bool) -> None:
        self.document = document
        self.check_entries = check_entries
        self.findings = list(document.findings)

    def field(self, key: str) -> Any:
        location = locate(self.document, key)
        match FIELDS[key].metadata["type"]:
            case "object":
                return self._table(key, location)
            case "array":
                count = len(self.typed(location, list) or ())
                items = (self.typed((*location, n), str, optional=False) for n in range(count))
                return tuple(item for item in items if item is not None)
        text = self.typed(location, str)
        if text and key in ("bin", "bin-dir"):
            self._check(PATH, location, text)
        return text

    def typed(self, location: Location, kind: type, optional: bool = True) -> Any:
        """The value there, or None. A null field is unset, as under a YAML heading left empty."""
        value = self.document.get(*location)
        if isinstance(value, kind) or (value is None and optional and location):
            return value
        if location not in self.document.unusable:
            self.document.unusable.add(location)
            message = f"{dotted(location)} cannot be {shown(value)}. Write {_EXPECTED[kind]}."
            self.findings.append(self.document.error("wrong-type", message, location))
        return None

    def _table(self, table: str, location: Location) -> dict[str, str]:
        read: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for key in self.typed(location, dict) or ():
            here, folded = (*location, key), names.fold(key)
            if (first := spellings.setdefault(folded, key)) != key:
                message = (
                    f"{dotted(location)} has both {quoted(first)} and {quoted(key)}, which are "
                    "one name, since letter case does not count. Keep one of the two."
                )
                self.findings.append(self.document.error("duplicate-key", message, here))
            if (value := self.typed(here, str, optional=False)) is None:
                continue
            if table in TABLES:
                for rule, text in zip(TABLES[table], (key, value), strict=True):
                    self._check(rule, here, text)
            read[key if table in ("urls", "engines") else folded] = value
        return read

    def _check(self, rule: Validator, location: Location, text: str) -> None:
        if self.check_entries:
            self.findings += check_value(self.document, rule, location, text)
