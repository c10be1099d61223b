"""A `.sandcastle/` folder as its author has it, with or without a manifest."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.json_document import as_object, read_metadata
from marketplace.core.base.paths import parents, path_problem
from marketplace.core.base.secrets import is_credentials_file, redact_files
from marketplace.core.base.source import Folder, check_size, read_files
from marketplace.core.base.text import nearest, quoted
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.analysis.parsing.program import CODE, Program
from marketplace.core.workflows.checks.encoding import check_text
from marketplace.core.workflows.env_file import EXAMPLE_NAME
from marketplace.core.workflows.layout import (
    DEFAULT_ENTRYPOINT,
    FOLDER,
    MANIFEST,
    SANDCASTLE,
    private_part,
)
from marketplace.core.workflows.reach import files_reached

_DEFAULT_RANGE = ">=0.12.0 <0.14.0"
_USUAL_NAMES = ("main", "index", "run")


class Workflow(NamedTuple):
    files: FileSet
    settings: Settings
    left_out: list[str]
    shares_folder: bool  # so `files` are only those that the entrypoint reaches


def read_workflow(
    root: Path, entrypoint: str | None = None, manifest: dict[str, Any] | None = None
) -> Workflow:
    """The folder's workflow or, given an entrypoint, that one of the several which it holds.

    `manifest` stands in for the folder's own.
    """
    workflow = _read_workflow(root, entrypoint, manifest)
    if misread := check_text(workflow.files):
        raise refusal(misread)
    return workflow


def _read_workflow(root: Path, entrypoint: str | None, manifest: dict[str, Any] | None) -> Workflow:
    files, left_out = workflow_files(root)
    written = read_metadata(root / MANIFEST) if manifest is None else manifest
    settings = sandcastle_settings(root, files, written)
    if entrypoint is None and not written.get("sharedFolder"):
        return Workflow(files, settings, left_out, shares_folder=False)
    if entrypoint is not None:
        settings = settings._replace(entrypoint=_script_named(root, entrypoint, files))
    own = files_reached(files, settings)
    if entrypoint_of(written) == settings.entrypoint:
        # Its author may know of a file that the code finds only at run time.
        listed = written.get("files") if written.get("sharedFolder") else None
        kept = map(str, listed) if isinstance(listed, list) else ()
        own |= {path: files[path] for path in kept if path in files and not path.endswith(CODE)}
    return Workflow(own, settings, [], bool(written.get("sharedFolder")) or own != files)


def entrypoint_of(manifest: dict[str, Any]) -> str:
    return str(as_object(manifest.get("sandcastle")).get("entrypoint", DEFAULT_ENTRYPOINT))


def _script_named(root: Path, name: str, files: FileSet) -> str:
    """`name` starts at the project's root, at `.sandcastle/` or at the working directory."""
    scripts = Program(files, "").code
    by_location = {(root / path).resolve(): path for path in scripts}
    for start in (root, root / FOLDER, Path()):
        if path := by_location.get((start / name.replace("\\", "/")).resolve()):
            return path
    hint = f" The nearest is {quoted(nearest(name, scripts) or '')}."
    raise Failure(f"{quoted(name)} is no script in {FOLDER}/, or git ignores it.{hint}")


def project_root(folder: Path) -> Path:
    """The project's root, given either that folder or its `.sandcastle/`."""
    root = folder.resolve().parent if folder.resolve().name == FOLDER else folder
    if not (root / FOLDER).is_dir():
        raise Failure(
            f"There is no {FOLDER}/ in {quoted(str(folder))}. Name the folder that has it."
        )
    return root


def objects_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class _WorkingFolder(Folder):
    """A project in which no file that the manifest lists counts as ignored.

    Nor does `.env.example`, which a rule such as `.env*` hides by accident.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        listed = read_metadata(root / MANIFEST).get("files")
        paths = [str(path) for path in listed] if isinstance(listed, list) else []
        # With their folders, since an ignored one would not be entered.
        usable = (path for path in paths if not path_problem(path))
        self._listed = {place for path in usable for place in (*parents(path), path)}
        # A rule that ignores all of `.sandcastle/` does not say which files are private.
        self._prefix = f"{FOLDER}/" if super().ignored([FOLDER]) else ""

    def ignored(self, paths: Collection[str]) -> set[str]:
        inner = [path.removeprefix(self._prefix) for path in paths]
        found = Folder(self.root / self._prefix).ignored(inner)
        found -= {path for path in found if posixpath.basename(path) == EXAMPLE_NAME}
        return {self._prefix + path for path in found} - self._listed


def workflow_files(root: Path) -> tuple[FileSet, list[str]]:
    """A package's files without their secrets, and those left out that need the author's care."""
    source, sizes, left_out = _WorkingFolder(root), {}, []
    for path, entry, is_ignored in source.walk(FOLDER, skip=private_part, enter=_is_publishable):
        if not is_ignored and entry.kind != "special" and _is_publishable(path):
            sizes[path] = entry.size
        elif not is_ignored:
            left_out.append(path)
        if len(sizes) > limits.FILES:
            break
    if findings := check_size(sizes.values()):
        raise refusal(findings)
    return redact_files(read_files(source, sizes)), left_out


def _is_publishable(path: str) -> bool:
    is_installed = path.endswith(("/node_modules", "/.git"))
    return not (is_installed or path_problem(path) or is_credentials_file(path))


def sandcastle_settings(
    root: Path, files: FileSet, manifest: dict[str, Any] | None = None
) -> Settings:
    """The manifest's `sandcastle` object, with defaults from the project for what it lacks."""
    manifest = read_metadata(root / MANIFEST) if manifest is None else manifest
    written = as_object(manifest.get("sandcastle"))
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
    project = read_metadata(root / "package.json")
    needs = as_object(project.get("dependencies")) | as_object(project.get("devDependencies"))
    installed = read_metadata(root / "node_modules" / SANDCASTLE / "package.json")
    for version in (installed.get("version") if name == SANDCASTLE else None, needs.get(name)):
        if match := re.fullmatch(
            r"[~^]?((?:0|[1-9]\d{0,5})(?:\.(?:0|[1-9]\d{0,5})){2})", str(version)
        ):
            return f"^{match[1]}"
    return _DEFAULT_RANGE
