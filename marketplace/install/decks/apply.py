"""Installing chosen versions: manifest, lockfile, vendor tree and commands, all or none."""

import posixpath
import threading
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base import limits
from marketplace.core.base.checked import warnings_or_raise
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.paths import check_paths, collision_key, parents
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import FileOrLink, Link
from marketplace.core.decks import names
from marketplace.core.decks.manifest import Manifest, is_vendored
from marketplace.core.decks.protocol import GIT
from marketplace.install.client.registry import in_parallel
from marketplace.install.decks import lockfile
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.commands import (
    can_link,
    launchers,
    replaceable_commands,
    require_command_name,
)
from marketplace.install.decks.counting import count_installs
from marketplace.install.decks.fetch import download, error_context, is_cached, manifest_in
from marketplace.install.decks.lockfile import DeckVersion, Lock, reachable
from marketplace.install.decks.project import Project
from marketplace.install.decks.resolve import Options
from marketplace.install.decks.status import refresh, require_unblocked
from marketplace.install.decks.sync import TreeSync


@dataclass(frozen=True)
class Vendored:
    record: DeckVersion
    files: FileSet  # by their paths in the project
    script: str  # the one among them that is its command, if any
    capabilities: tuple[str, ...]  # those of its record and of its own manifest

    @property
    def command(self) -> str:
        return posixpath.basename(self.script)


@dataclass(frozen=True)
class Outcome:
    before: Lock
    after: Lock
    decks: list[Vendored]  # those in the vendor tree, which may leave dev decks out
    written: set[str]  # the names of those whose files had to change
    bin_dir: str


def apply_install(
    project: Project, chosen: Lock, options: Options, dry_run: bool = False
) -> Outcome:
    writer, manifest, before = project.writer, project.manifest(), project.lock or {}
    if collision_key(manifest.bin_dir.partition("/")[0]) == "vendor":
        raise Failure("bin-dir cannot be in vendor/, which holds only decks. Choose another.")
    # Without `dev`, a dev deck is not brought in, and one that is here is kept up to date.
    dev = [name for name in manifest.dev_decks if options.dev or writer.mode(folder_of(name))]
    decks = fetch_all(reachable(chosen, [*manifest.decks, *dev]).values(), options)
    owned = {folder_of(name) for name in before}
    wanted = files_of(decks) | _commands_of(decks, writer.root, manifest.bin_dir)
    sync = TreeSync(
        writer,
        "decks",
        wanted,
        folders=[folder_of(deck.record.name) for deck in decks],
        owned=owned,
        commands=list(replaceable_commands(writer, manifest.bin_dir, owned, wanted)),
    )
    documents = dict(project.edits)
    if chosen != project.lock:
        documents[lockfile.NAME] = File(lockfile.serialise(chosen))
    if not dry_run:
        sync.apply(documents, options.notify)
    touched = {parent for path in sync.changes for parent in parents(path)}
    written = {deck.record.name for deck in decks if folder_of(deck.record.name) in touched}
    if not dry_run and not options.offline:
        count_installs(chosen[name] for name in sorted(written))
    return Outcome(before, chosen, decks, written, manifest.bin_dir)


def folder_of(name: str) -> str:
    return posixpath.join("vendor", *names.split(name))


def fetch_all(records: Collection[DeckVersion], options: Options) -> list[Vendored]:
    cache, counting, size = Cache(), threading.Lock(), 0
    # A registry refuses to serve a blocked deck, but has to be asked about one that comes from
    # the cache or from git.
    unserved = [record for record in records if record.kind == GIT or is_cached(record, cache)]
    for problem in [] if options.offline else refresh(cache, unserved):
        options.notify(f"warning: {problem}")
    require_unblocked(cache, unserved)

    def fetch(record: DeckVersion) -> Vendored:
        nonlocal size
        with error_context(str(record)):
            deck = _vendored(record, download(record, cache, offline=options.offline))
        with counting:
            size += sum(len(file.content) for file in deck.files.values())
        if size > limits.DECK_INSTALL_BYTES:
            limit = f"{limits.DECK_INSTALL_BYTES // limits.MIB:,} MiB"
            raise Failure(f"These decks are over the limit of {limit} for one install.")
        return deck

    return in_parallel(fetch, sorted(records, key=lambda record: record.name))


def files_of(decks: Iterable[Vendored]) -> dict[str, FileOrLink]:
    return {path: file for deck in decks for path, file in deck.files.items()}


def _commands_of(decks: Iterable[Vendored], root: Path, bin_dir: str) -> dict[str, FileOrLink]:
    """Each command names its script by a relative path, so that the project can be moved."""
    commands: dict[str, FileOrLink] = {}
    owners: dict[str, Vendored] = {}
    for deck in (deck for deck in decks if deck.script):
        path, target = f"{bin_dir}/{deck.command}", "../" * len(bin_dir.split("/")) + deck.script
        if (root / path).is_symlink() or can_link(root):
            entries: dict[str, FileOrLink] = {path: Link(target)}
        else:
            entries = launchers(path, target, deck.files[deck.script])
        for taken in entries:
            if (first := owners.setdefault(collision_key(taken), deck)) is not deck:
                raise Failure(
                    f"{first.record} and {deck.record} both ship the command "
                    f"{quoted(deck.command)}. A project can have only one of them, "
                    "so nothing was changed."
                )
        commands |= entries
    return commands


def _vendored(record: DeckVersion, files: FileSet) -> Vendored:
    manifest = manifest_in(files) or Manifest()
    kept = {path: file for path, file in files.items() if is_vendored(path)}
    warnings_or_raise(check_paths(kept))
    if (entrypoint := Manifest(record.name).entrypoint) not in kept:
        raise Failure(f"It has no {entrypoint}, so it could not be imported.")

    def placed(path: str) -> str:
        return folder_of(record.name) + path.removeprefix("src")

    script = manifest.bin if manifest.bin in kept else ""
    if script:
        require_command_name(posixpath.basename(script))
        kept[script] = File(kept[script].content, executable=True)
    return Vendored(
        record,
        {placed(path): file for path, file in kept.items()},
        script and placed(script),
        tuple(sorted({*record.capabilities, *manifest.capabilities})),
    )
