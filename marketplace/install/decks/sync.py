"""Making folders hold exactly what is wanted, without losing anything that we did not write.

The lockfile says which folders are ours. A receipt, kept in the cache, says what we last put in
them, which tells an edited file from an old one.
"""

import os
import stat
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import platformdirs

from marketplace.core.base.diff import plain
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.paths import parents
from marketplace.core.base.source import Folder
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import FileOrLink, Link, Notify, Tree, fingerprint
from marketplace.core.base.writing import Changes, TreeWriter, create
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.commands import can_link


class TreeSync:
    """`folders` hold the `wanted` files. `owned` folders and `commands` were installed earlier."""

    def __init__(
        self,
        writer: TreeWriter,
        label: str,
        wanted: Mapping[str, FileOrLink],
        folders: Collection[str],
        owned: Collection[str],
        commands: Collection[str] = (),
    ) -> None:
        self._writer, self._wanted, self._commands = writer, wanted, set(commands)
        self._subject = f"receipt {label} {writer.root.resolve()}"
        self._receipt: dict[str, str] = Cache().note(self._subject) or {}
        self._folders, self._owned = set(folders), set(owned)
        # The folders to empty, less those where the receipt says which files to take.
        receipted = {parent for path in self._receipt for parent in parents(path)}
        self._swept = self._folders | (self._owned - receipted)
        self._displaced: dict[str, FileOrLink] = {}
        self.changes: dict[str, FileOrLink | None] = dict(wanted)
        for path, found in self._present():
            self._compare(path, found)

    def apply(self, documents: Changes, notify: Notify) -> None:
        """`documents` are written in the same change, and are flushed to disk."""
        if self._displaced:
            first, *others = sorted(self._displaced)
            what = f"{first} and {len(others):,} more" if others else first
            notify(f"Not as sandmarket left it: {what}. A copy is in {self._keep_displaced()}.")
        self._writer.apply({**self.changes, **documents}, durable=documents)
        receipt = {path: fingerprint(entry) for path, entry in self._wanted.items()}
        Cache().keep_note(self._subject, receipt)

    def _present(self) -> Iterator[tuple[str, FileOrLink]]:
        tree = self._writer
        inside = {path for folder in self._swept for path in _files_under(tree, folder)}
        loose = {path for path in self._wanted if self._folders.isdisjoint(parents(path))}
        for path in sorted(inside | loose | self._commands | set(self._receipt)):
            if found := self._read(path):
                yield path, found

    def _read(self, path: str) -> FileOrLink | None:
        try:
            return self._writer.read(path)
        except Failure:
            if path in self._wanted:
                raise
            return None  # behind a link that someone has made since, so no longer ours

    def _compare(self, path: str, found: FileOrLink) -> None:
        wanted, within = self._wanted.get(path), {path, *parents(path)}
        # Windows has no execute bit, so there the content alone counts.
        if found == wanted or (os.name == "nt" and fingerprint(found) == fingerprint(wanted)):
            del self.changes[path]
        elif _matches(found, {self._receipt.get(path), fingerprint(wanted)}):
            self.changes[path] = wanted
        elif path in self._commands:
            self.changes[path] = wanted
            if self._receipt and isinstance(found, Link):
                self._displaced[path] = found
        elif wanted or not within.isdisjoint(self._swept):
            if within.isdisjoint(self._owned):
                raise Failure(
                    f"{quoted(path)} is in the way, and sandmarket did not put it there. "
                    "Move it away. Nothing was changed."
                )
            self.changes[path] = wanted
            self._displaced[path] = found

    def _keep_displaced(self) -> Path:
        backups = platformdirs.user_state_path("sandmarket") / "replaced"
        backups.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="", dir=backups))
        for path, entry in self._displaced.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(entry, Link) and not can_link(folder):
                entry = File(os.fsencode(entry.target))  # as git checks out a link there
            create(folder / path, entry)
        return folder


def _matches(found: FileOrLink, known: set[str | None]) -> bool:
    """A checkout that changed only the line endings has edited nothing."""
    return fingerprint(found) in known or (isinstance(found, File) and plain(found).sha256 in known)


def _files_under(tree: Tree, top: str) -> Iterator[str]:
    if stat.S_ISDIR(tree.mode(top)):
        for path, _, _ in Folder(tree.root / top, with_litter=True).walk("", use_gitignore=False):
            yield f"{top}/{path}"
