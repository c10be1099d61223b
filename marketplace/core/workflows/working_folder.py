"""A `.sandcastle/` folder as its author has it, with or without a manifest."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.contents import check_size, read_files
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import FileSet
from marketplace.core.base.paths import path_problem
from marketplace.core.base.secrets import holds_logins, redact_files
from marketplace.core.base.source import Folder
from marketplace.core.base.text import quoted
from marketplace.core.base.verdict import refusal
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.analysis.parsing.program import CODE, Program
from marketplace.core.workflows.layout import FOLDER, MANIFEST, SANDCASTLE, private_part

_DEFAULT_RANGE = ">=0.12.0 <0.14.0"
_USUAL_NAMES = ("main", "index", "run")


def project_root(folder: Path) -> Path:
    """The project's root, given either that folder or its `.sandcastle/`."""
    root = folder.resolve().parent if folder.resolve().name == FOLDER else folder
    if not (root / FOLDER).is_dir():
        raise Failure(
            f"There is no {FOLDER}/ in {quoted(str(folder))}. Name the folder that has it."
        )
    return root


def read_json_object(path: Path) -> dict[str, Any]:
    """A JSON file's object, or {} if the file is absent or broken. For defaults only."""
    if not path.is_file() or path.stat().st_size > limits.MANIFEST_BYTES:
        return {}
    try:
        return as_object(json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def workflow_files(root: Path) -> tuple[FileSet, list[str]]:
    """A package's files without their secrets, and those left out that need the author's care."""
    source, listed = Folder(root), read_json_object(root / MANIFEST).get("files")
    wanted = (
        {path for path in listed if isinstance(path, str)} if isinstance(listed, list) else set()
    )
    sizes: dict[str, int] = {}
    left_out, folders = [], [FOLDER]
    # Where git ignores all of the folder, it is not saying which files are private.
    is_all_ignored = bool(source.ignored([FOLDER]))
    while folders and len(sizes) <= limits.FILES:
        found = {p: e for f in folders for p, e in source.entries(f).items() if not private_part(p)}
        ignored = Folder(root / FOLDER) if is_all_ignored else source
        skipped = _ignored(ignored, found, is_all_ignored) - wanted
        folders = []
        for path, entry in found.items():
            if path in skipped:
                continue
            is_installed = path.endswith(("/node_modules", "/.git"))
            if entry.kind == "special" or is_installed or path_problem(path) or holds_logins(path):
                left_out.append(path)
            elif entry.kind == "folder":
                folders.append(path)
            else:
                sizes[path] = entry.size
    if findings := check_size(sizes.values()):
        raise refusal(findings)
    return redact_files(read_files(source, sizes)), left_out


def _ignored(source: Folder, paths: Collection[str], from_inside: bool) -> set[str]:
    prefix = f"{FOLDER}/" if from_inside else ""
    return {prefix + path for path in source.ignored([p.removeprefix(prefix) for p in paths])}


def settings_of(root: Path, files: FileSet) -> Settings:
    """The manifest's `sandcastle` object, with defaults from the project for what it lacks."""
    written = as_object(read_json_object(root / MANIFEST).get("sandcastle"))
    said = {key: value for key, value in written.items() if isinstance(value, str)}
    name = said.get("packageName", SANDCASTLE)
    entrypoint = said.get("entrypoint", "")
    return Settings(
        entrypoint if entrypoint in files else _entrypoint(files),
        said.get("versionRange", _version_range(root, name))[: limits.NAME_CHARACTERS],
        name,
    )


def _entrypoint(files: FileSet) -> str:
    usual = (f"{FOLDER}/{name}{suffix}" for name in _USUAL_NAMES for suffix in CODE)
    scripts = sorted(Program(files, "").code, key=lambda path: (".test." in path, path.count("/")))
    importers = (path for path in scripts if SANDCASTLE.encode() in files[path].content)
    deeper = (path for path in scripts if path.rpartition("/")[2].startswith("main."))
    for path in (*usual, *deeper, *importers, *scripts):
        if path in files:
            return path
    raise Failure(f"{FOLDER}/ holds no TypeScript or JavaScript. Add {FOLDER}/main.ts.")


def _version_range(root: Path, name: str) -> str:
    project = read_json_object(root / "package.json")
    needs = as_object(project.get("dependencies")) | as_object(project.get("devDependencies"))
    installed = read_json_object(root / "node_modules" / SANDCASTLE / "package.json")
    for version in (installed.get("version") if name == SANDCASTLE else None, needs.get(name)):
        if match := re.fullmatch(
            r"[~^]?((?:0|[1-9]\d{0,5})(?:\.(?:0|[1-9]\d{0,5})){2})", str(version)
        ):
            return f"^{match[1]}"
    return _DEFAULT_RANGE
