"""A folder with a deck manifest, locked against other commands while it is open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from marketplace.core.base.documents import is_licence
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.tree import Link, Notify
from marketplace.core.base.versions import is_prerelease
from marketplace.core.base.writing import Changes, TreeWriter, writing
from marketplace.core.decks import names
from marketplace.core.decks.constraints import core
from marketplace.core.decks.editing import require_valid, set_entry
from marketplace.core.decks.manifest import MANIFEST_NAMES, Manifest
from marketplace.core.decks.reading import manifest_name, parse_manifest
from marketplace.install.client.addresses import base_url
from marketplace.install.decks import lockfile
from marketplace.install.decks.commands import is_command
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.resolve import Options, Planner
from marketplace.install.decks.scaffold import new_manifest, project_name
from marketplace.install.decks.scopes import registry_for, same_registry, scope_key

WORKSPACE = ".sandmarket-decks"

_OWNED = re.compile(r"vendor/[^/]+/[^/]+/.+|src/\w+\.j")  # `deck init` writes the second


class Project:
    """Edits stay in memory until `edits` is applied, alone or as part of an install."""

    def __init__(self, writer: TreeWriter) -> None:
        self.writer = writer
        present = (path.name for path in writer.root.iterdir())
        self.file = manifest_name(present) or MANIFEST_NAMES[0]
        self._saved = self._read(self.file)
        self.content = self._saved

    def manifest(self, *, check_entries: bool = True) -> Manifest:
        return parse_manifest(self.file, self._existing(), check_entries=check_entries)

    def edit(self, table: str, key: str, value: str | None) -> None:
        self.content = set_entry(self.file, self._existing(), table, key, value)

    @property
    def edits(self) -> Changes:
        return {} if self.content == self._saved else {self.file: File(self._existing())}

    @cached_property
    def lock(self) -> lockfile.Lock | None:
        content = self._read(lockfile.NAME)
        return None if content is None else lockfile.parse(content)

    def _existing(self) -> bytes:
        if self.content is None:
            raise Failure("There is no deck manifest here. Start one with `sandmarket deck init`.")
        return self.content

    def _read(self, name: str) -> bytes | None:
        found = self.writer.read(name)
        if isinstance(found, Link):
            raise Failure(f"{name} is a symbolic link. Put the real file in its place.")
        return found.content if found else None


@contextmanager
def open_project(root: Path, notify: Notify) -> Iterator[Project]:
    with writing(root, WORKSPACE, _owns, notify, is_command) as writer:
        yield Project(writer)


def _owns(path: str) -> bool:
    is_document = path in (*MANIFEST_NAMES, lockfile.NAME) or is_licence(path)
    return is_document or _OWNED.fullmatch(path) is not None


def add_deck(
    project: Project, name: str, constraint: str | None, page: str | None, options: Options
) -> Lock:
    """What `sandmarket add` does: edit the manifest in memory, and return the versions to install.

    `page` is the registry whose page named the deck. The deck's scope is mapped to it, and so
    is each scope that the deck brings into the project and that nothing else maps.
    """
    wants_latest = constraint == "latest"
    constraint = None if wants_latest else constraint
    require_valid("decks", name, constraint or "*")
    name, page = names.fold(name), page and base_url(page)
    if project.content is None:
        project.content = new_manifest(project_name(project.writer.root))
    before, lock = project.manifest(), project.lock or {}
    in_use = {scope_key(deck) for deck in [*before.decks, *before.dev_decks, *lock]}
    if page:
        _map_scope(project, name, page, options)
    if not wants_latest:
        constraint = constraint or before.decks.get(name)
    project.edit("decks", name, constraint or "*")
    manifest = project.manifest()

    def registry_of(deck: str) -> str:
        offered = None if scope_key(deck) in in_use else page
        return registry_for(deck, manifest.registries, options.registry or offered)

    planner = Planner(manifest, lock, options, registry_of)
    chosen = planner.update([name]) if wants_latest else planner.install(explain=False)
    if page and "*" not in manifest.registries:
        listed = {scope_key(deck) for deck, record in chosen.items() if record.registry == page}
        for scope in sorted(listed - in_use - manifest.registries.keys()):
            project.edit("registries", scope, page)
    if not constraint and not is_prerelease(version := chosen[name].version):
        project.edit("decks", name, f"^{core(version)}")
    return chosen


def _map_scope(project: Project, name: str, page: str, options: Options) -> None:
    manifest, key, scope = project.manifest(), scope_key(name), names.split(name)[0]
    if name in manifest.sources:
        raise Failure(
            f"[sources] takes {name} from git, so it cannot come from {page}. "
            f"To change that: sandmarket deck source {name}"
        )
    current = _registry_in_use(project, name, options)
    if current and not same_registry(current, page):
        raise Failure(
            f"This project takes @{scope} from {current}, and a scope has only one registry. "
            f"To move all of its decks: sandmarket deck registry {scope} {page}"
        )
    if key not in manifest.registries:
        project.edit("registries", key, page)


def _registry_in_use(project: Project, name: str, options: Options) -> str | None:
    """None where nothing in the project ties the deck's scope to a registry yet."""
    manifest, key = project.manifest(), scope_key(name)
    if key in manifest.registries:
        return manifest.registries[key]
    for record in (project.lock or {}).values():
        if record.registry and scope_key(record.name) == key:
            return record.registry
    others = {*manifest.decks, *manifest.dev_decks} - {name, *manifest.sources}
    is_used = key in map(scope_key, others)
    return registry_for(name, manifest.registries, options.registry) if is_used else None
