"""What a set of decks puts in a project: their modules under vendor/, and their commands."""

import posixpath
import threading
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from marketplace.core.base import limits
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.paths import check_paths, collision_key
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import Entry, Link
from marketplace.core.base.verdict import warnings_or_raise
from marketplace.core.decks import names
from marketplace.core.decks.manifest import Manifest, is_vendored
from marketplace.install.client.registry import CONNECTIONS
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.downloads import download, is_cached
from marketplace.install.decks.interpreter import require_command_name
from marketplace.install.decks.planning import Options
from marketplace.install.decks.records import GIT, Record
from marketplace.install.decks.repositories import error_context, manifest_in
from marketplace.install.decks.standing import refresh, require_unblocked


@dataclass(frozen=True)
class Vendored:
    record: Record
    files: FileSet  # by their paths in the project
    script: str  # the one among them that is its command, if any
    capabilities: tuple[str, ...]  # those of its record and of its own manifest

    @property
    def command(self) -> str:
        return posixpath.basename(self.script)


def folder_of(name: str) -> str:
    return posixpath.join("vendor", *names.split(name))


def fetch_all(records: Collection[Record], options: Options) -> list[Vendored]:
    cache, counting, size = Cache(), threading.Lock(), 0
    # A registry refuses to serve a blocked deck, but has to be asked about one that comes from
    # the cache or from git.
    unserved = [record for record in records if record.kind == GIT or is_cached(record, cache)]
    for problem in [] if options.offline else refresh(cache, unserved):
        options.notify(f"warning: {problem}")
    require_unblocked(cache, unserved)

    def fetch(record: Record) -> Vendored:
        nonlocal size
        with error_context(str(record)):
            deck = _vendored(record, download(record, cache, offline=options.offline))
        with counting:
            size += sum(len(file.content) for file in deck.files.values())
        if size > limits.DECK_INSTALL_BYTES:
            limit = f"{limits.DECK_INSTALL_BYTES // limits.MIB:,} MiB"
            raise Failure(f"These decks are over the limit of {limit} for one install.")
        return deck

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(fetch, sorted(records, key=lambda record: record.name)))


def files_of(decks: Iterable[Vendored]) -> dict[str, Entry]:
    return {path: file for deck in decks for path, file in deck.files.items()}


def links_of(decks: Iterable[Vendored], bin_dir: str) -> dict[str, Entry]:
    """A relative link for each command, so that the project can be moved or committed."""
    owners: dict[str, Vendored] = {}
    for deck in (deck for deck in decks if deck.script):
        if (first := owners.setdefault(collision_key(deck.command), deck)) is not deck:
            raise Failure(
                f"{first.record} and {deck.record} both ship the command {quoted(deck.command)}. "
                "A project can have only one of them, so nothing was changed."
            )
    up = "../" * len(bin_dir.split("/"))
    return {f"{bin_dir}/{deck.command}": Link(up + deck.script) for deck in owners.values()}


def _vendored(record: Record, files: FileSet) -> Vendored:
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
