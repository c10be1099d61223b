"""The last step of an install: manifest, lockfile, vendor tree and commands, all or none."""

import posixpath
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.paths import collision_key, parents
from marketplace.core.base.tree import Link, Tree
from marketplace.install.decks import lockfile
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.placing import Placement
from marketplace.install.decks.planning import Options
from marketplace.install.decks.project import Project, is_command
from marketplace.install.decks.staleness import reachable
from marketplace.install.decks.vendoring import (
    Vendored,
    fetch_all,
    files_of,
    folder_of,
    links_of,
)


@dataclass(frozen=True)
class Outcome:
    before: Lock
    after: Lock
    decks: list[Vendored]  # those in the vendor tree, which may leave dev decks out
    written: set[str]  # the names of those whose files had to change
    bin_dir: str


def land(project: Project, chosen: Lock, options: Options, dry_run: bool = False) -> Outcome:
    writer, manifest, before = project.writer, project.manifest(), project.lock or {}
    if collision_key(manifest.bin_dir.partition("/")[0]) == "vendor":
        raise Failure("bin-dir cannot be in vendor/, which holds only decks. Choose another.")
    # Without `dev`, a dev deck is not brought in, and one that is here is kept up to date.
    dev = [name for name in manifest.dev_decks if options.dev or writer.mode(folder_of(name))]
    decks = fetch_all(reachable(chosen, [*manifest.decks, *dev]).values(), options)
    owned = {folder_of(name) for name in before}
    placement = Placement(
        writer,
        "decks",
        wanted=files_of(decks) | links_of(decks, manifest.bin_dir),
        folders=[folder_of(deck.record.name) for deck in decks],
        owned=owned,
        links=list(_commands_into(owned, writer, manifest.bin_dir)),
    )
    documents = dict(project.edits)
    if chosen != project.lock:
        documents[lockfile.NAME] = File(lockfile.serialise(chosen))
    if not dry_run:
        placement.apply(documents, options.notify)
    touched = {parent for path in placement.changes for parent in parents(path)}
    written = {deck.record.name for deck in decks if folder_of(deck.record.name) in touched}
    return Outcome(before, chosen, decks, written, manifest.bin_dir)


def _commands_into(folders: Collection[str], tree: Tree, bin_dir: str) -> Iterator[str]:
    """The links, and jvc's wrappers, that an install made for the decks in these folders."""
    if not folders or not stat.S_ISDIR(tree.mode(bin_dir)):
        return
    for item in (tree.root / bin_dir).iterdir():
        path = f"{bin_dir}/{item.name}"
        found = tree.entry(path) if item.is_symlink() else None
        if isinstance(found, Link):
            target = posixpath.normpath(posixpath.join(bin_dir, found.target))
            is_named_for_it = posixpath.basename(target) == item.name
            if is_named_for_it and any(parent in folders for parent in parents(target)):
                yield path
        elif item.is_file() and item.stat().st_size < 4096:
            text = item.read_bytes()
            if is_command(File(text)) and any(f"{f}/".encode() in text for f in folders):
                yield path
