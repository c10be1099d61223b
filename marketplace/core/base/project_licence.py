"""The licence that a project on disk states, in a licence file or in its metadata."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.licence_files import Terms, read_licences, recognise
from marketplace.core.base.licences import ALL_RIGHTS_RESERVED, COMMON, identifiers, licence_problem
from marketplace.core.base.source import Folder

# Each file, and the tables in it that may have a `license`.
_METADATA = {
    "package.json": [""],
    "deno.json": [""],
    "jsr.json": [""],
    "composer.json": [""],
    "pyproject.toml": ["project", "tool.poetry"],
    "Cargo.toml": ["package", "workspace.package"],
}


@dataclass(frozen=True)
class ProjectLicence:
    licence: str  # empty where the project does not say
    reason: str  # a sentence for the author
    folder: Path  # where the files are
    files: FileSet  # by name
    terms: Terms

    def files_for(self, licence: str) -> FileSet:
        """The files to ship with a package under this licence: none, if they state another."""
        is_theirs = licence == self.licence or self.terms.names(licence) or _is_unusual(licence)
        return self.files if is_theirs and not self.terms.contradicts(licence) else {}


def find_licence(root: Path, own_folder: str = "") -> ProjectLicence:
    """The nearest statement wins, from the package's own folder up to the repository's top."""
    root = root.resolve()
    folders = [root, *root.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    stated = where = ""
    for folder in dict.fromkeys((root / own_folder, *folders[: top + 1])):
        if not stated:
            stated, where = _in_metadata(folder)
        files = read_licences(Folder(folder), "")
        if not files:
            continue
        terms = recognise(files)
        # A folder's own metadata outranks the licence of the repository around it.
        if (
            stated
            and folder not in (root / own_folder, Path(where).parent)
            and not terms.names(stated)
        ):
            break
        licence, reason = _reconcile(terms, " and ".join(files), stated, Path(where).name)
        return ProjectLicence(licence, reason, folder, files, terms)
    reason = f"{Path(where).name} says so." if stated else "The project states no licence."
    return ProjectLicence(stated, reason, root, {}, Terms())


def _reconcile(terms: Terms, files: str, stated: str, metadata: str) -> tuple[str, str]:
    """The file decides. Metadata adds what a text cannot say, such as "or later"."""
    if stated and not terms.contradicts(stated) and (terms.names(stated) or _is_unusual(stated)):
        return stated, f"{metadata} says so."
    if terms.expression:
        overruled = f", though {metadata} says {stated}" if stated else ""
        return terms.expression, f"It was recognised in {files}{overruled}."
    return "", f"The text of {files} is not that of a standard licence."


def _is_unusual(licence: str) -> bool:
    """Whether the licence is rare enough that its text might go unrecognised."""
    return not any(name in COMMON for name in identifiers(licence))


def _in_metadata(folder: Path) -> tuple[str, str]:
    for name, tables in _METADATA.items():
        data = _parsed(folder / name)
        for table in tables:
            fields = data
            for key in filter(None, table.split(".")):
                fields = fields.get(key) if isinstance(fields, dict) else None
            if isinstance(fields, dict) and (licence := _stated(fields)):
                return licence, str(folder / name)
    return "", ""


def _parsed(path: Path) -> Any:
    """A file that is absent or broken says nothing."""
    try:
        if not path.is_file() or path.stat().st_size > limits.MANIFEST_BYTES:
            return None
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
    except (OSError, ValueError, RecursionError):
        return None


def _stated(fields: dict[str, Any]) -> str:
    value = fields.get("license", fields.get("licenses"))
    if value == "ISC" and fields.get("author") == "":
        return ""  # as `npm init` leaves them, unasked
    options = value if isinstance(value, list) else [value]
    names = [o.get("type", o.get("text")) if isinstance(o, dict) else o for o in options]
    text = " OR ".join(name.strip() for name in names if isinstance(name, str))
    if text.lower() in ("unlicensed", "proprietary"):
        return ALL_RIGHTS_RESERVED
    text = re.sub(r"^\(([^()]*)\)$", r"\1", text).replace("/", " OR ")  # npm's and Cargo's styles
    return "" if len(text) > limits.NAME_CHARACTERS or licence_problem(text) else text
