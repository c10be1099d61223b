"""A folder with a deck manifest, locked against other commands while it is open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from marketplace.core.base.documents import is_licence
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.locking import Notify
from marketplace.core.base.tree import Entry, Link
from marketplace.core.base.writing import Changes, Writer, writing
from marketplace.core.decks.editing import set_entry
from marketplace.core.decks.manifest import MANIFEST_NAMES, Manifest
from marketplace.core.decks.reading import manifest_name, parse_manifest
from marketplace.install.decks import lockfile

WORKSPACE = ".sandmarket-decks"

_OWNED = re.compile(r"vendor/[^/]+/[^/]+/.+|src/\w+\.j")  # `deck init` writes the second
_JVC_WRAPPER = b"# installed by jvc; do not edit"


class Project:
    """Edits stay in memory until `edits` is applied, alone or as part of an install."""

    def __init__(self, writer: Writer) -> None:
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


def is_command(entry: Entry) -> bool:
    """A link into vendor/, or jvc's wrapper. `bin-dir` may put these at any safe path."""
    if isinstance(entry, Link):
        return "vendor/" in entry.target
    return _JVC_WRAPPER in entry.content


def _owns(path: str) -> bool:
    is_document = path in (*MANIFEST_NAMES, lockfile.NAME) or is_licence(path)
    return is_document or _OWNED.fullmatch(path) is not None
