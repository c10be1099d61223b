"""Where a package comes from. One check runs on a folder, an upload or a git commit."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Finding, error
from marketplace.core.base.gitignore import ignored_paths
from marketplace.core.base.json_document import too_large
from marketplace.core.base.litter import is_litter
from marketplace.core.base.paths import parents
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import mode_of


@dataclass(frozen=True, slots=True)
class FolderEntry:
    kind: Literal["file", "folder", "special"]  # special: a symbolic link, pipe or device
    size: int = 0


class Source(ABC):
    """Paths are POSIX and relative to the package's root, which is "".

    Litter is not there at all, unless it is asked for: a version stored earlier may hold some.
    """

    def __init__(self, *, with_litter: bool = False) -> None:
        self._with_litter = with_litter
        self._listings: dict[str, dict[str, FolderEntry]] = {}

    @abstractmethod
    def _list(self, folder: str) -> dict[str, FolderEntry]:
        """A folder's entries, by name."""

    @abstractmethod
    def read(self, path: str) -> File:
        """The file at a path that `find` or `entries` has shown to be one."""

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that the author keeps out of version control."""
        return set()

    def entries(self, folder: str) -> dict[str, FolderEntry]:
        """What lies directly in a folder, by path. Empty where it is not a real folder."""
        if folder not in self._listings:
            exists = not folder or self.find(folder) == FolderEntry("folder")
            listing = self._list(folder) if exists else {}
            prefix = f"{folder}/" if folder else ""
            names = filter(self._is_seen, sorted(listing))
            self._listings[folder] = {prefix + name: listing[name] for name in names}
        return self._listings[folder]

    def _is_seen(self, name: str) -> bool:
        return self._with_litter or not is_litter(name)

    def find(self, path: str) -> FolderEntry | None:
        """Goes by listings, so that letter case counts everywhere and no link is followed."""
        return self.entries(path.rpartition("/")[0]).get(path)

    def is_file(self, path: str) -> bool:
        entry = self.find(path)
        return entry is not None and entry.kind == "file"

    def walk(
        self,
        top: str,
        *,
        skip: Callable[[str], object] = lambda path: False,
        enter: Callable[[str], object] = lambda path: True,
        use_gitignore: bool = True,
    ) -> Iterator[tuple[str, FolderEntry, bool]]:
        """Yield (path, entry, is_ignored) for all under `top` but the folders that are entered.

        It goes level by level, so git is asked once a level, and an ignored folder such as
        node_modules is never entered. No link is followed.
        """
        folders = [top]
        while folders:
            level = {p: e for f in folders for p, e in self.entries(f).items() if not skip(p)}
            ignored = self.ignored(level) if use_gitignore else set()
            folders = []
            for path, entry in level.items():
                if entry.kind == "folder" and path not in ignored and enter(path):
                    folders.append(path)
                else:
                    yield path, entry, path in ignored

    def holds_only(self, paths: Collection[str]) -> bool:
        """Whether, dot-files aside, there is nothing here but these files and folders."""
        folders = {parent for path in paths for parent in parents(path)}
        return all(
            path in paths or path in folders or path.rpartition("/")[2].startswith(".")
            for folder in ("", *sorted(folders))
            if not folder.startswith(".")
            for path in self.entries(folder)
        )


class Folder(Source):
    """A working folder, which may be the author's whole application."""

    def __init__(self, root: Path, *, with_litter: bool = False) -> None:
        super().__init__(with_litter=with_litter)
        self.root = root

    def _list(self, folder: str) -> dict[str, FolderEntry]:
        listing = {}
        try:
            with os.scandir(self.root / folder) as found:
                for item in (item for item in found if self._is_seen(item.name)):
                    with suppress(FileNotFoundError):  # an editor's, that was gone in a moment
                        listing[item.name] = _entry(item.stat(follow_symlinks=False))
        except OSError as problem:
            raise _unreadable(folder or str(self.root), problem) from None
        return listing

    def read(self, path: str) -> File:
        file = self.root / path
        try:
            return File(file.read_bytes(), executable=bool(file.stat().st_mode & stat.S_IXUSR))
        except OSError as problem:
            raise _unreadable(path, problem) from None

    def ignored(self, paths: Collection[str]) -> set[str]:
        return ignored_paths(self.root, paths)


class _InMemory(Source):
    def __init__(
        self,
        files: FileSet,
        links: Set[str] = frozenset(),
        ignored: Set[str] = frozenset(),
        *,
        with_litter: bool = False,
    ) -> None:
        super().__init__(with_litter=with_litter)
        self.files = files
        self._links = links
        self._ignored = ignored
        self._tree: dict[str, Any] = {}
        for path in (*files, *links):
            node = self._tree
            for name in path.split("/"):
                node = node.setdefault(name, {})

    def _list(self, folder: str) -> dict[str, FolderEntry]:
        node = self._tree
        for name in folder.split("/") if folder else ():
            node = node[name]
        prefix = f"{folder}/" if folder else ""
        return {
            name: FolderEntry("file", len(file.content))
            if (file := self.files.get(prefix + name))
            else FolderEntry("special" if prefix + name in self._links else "folder")
            for name in node
            if name
        }

    def read(self, path: str) -> File:
        return self.files[path]

    def ignored(self, paths: Collection[str]) -> set[str]:
        return {*self._ignored_with_folders.intersection(paths)}

    @cached_property
    def _ignored_with_folders(self) -> set[str]:
        """A folder is ignored if all that it holds is."""
        if not self._ignored:
            return set()
        kept = {*self.files, *self._links} - {*self._ignored}
        hidden = {place for path in self._ignored for place in (*parents(path), path)}
        return hidden - {folder for path in kept for folder in parents(path)}


class Upload(_InMemory):
    """Files that their author sent as a package: all of them on purpose, unless ignored."""


class Commit(_InMemory):
    """The package's folder in a commit, or in an archive of a repository."""


def _entry(status: os.stat_result) -> FolderEntry:
    mode = mode_of(status)
    if stat.S_ISREG(mode):
        return FolderEntry("file", status.st_size)
    return FolderEntry("folder" if stat.S_ISDIR(mode) else "special")


def _unreadable(path: str, problem: OSError) -> Exception:
    message = f"{quoted(path)} cannot be read: {problem.strerror}. Check its name and permissions."
    return refusal([error("unreadable", message, path)])


def read_manifest(source: Source, name: str) -> File:
    entry = source.find(name)
    if entry is None or entry.kind == "folder":
        raise refusal([error("missing-manifest", _how_to_find(source, name), name)])
    if entry.kind == "special":
        raise refusal([not_a_regular_file(name)])
    if entry.size > limits.MANIFEST_BYTES:
        raise refusal([too_large(name, limits.MANIFEST_BYTES)])
    return source.read(name)


def read_files(source: Source, paths: Collection[str]) -> FileSet:
    return {path: source.read(path) for path in sorted(paths)}


def check_size(sizes: Collection[int]) -> list[Finding]:
    """Takes the size of each file, so that a package past a limit is never read."""
    findings = []
    if len(sizes) > limits.FILES:
        message = f"The package has {len(sizes):,} files; the limit is {limits.FILES:,}."
        findings.append(error("too-many-files", f"{message} Leave some out."))
    if sum(sizes) > limits.UNPACKED_BYTES:
        message = f"The package is over the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
        findings.append(error("package-too-large", f"{message} unpacked. Leave large files out."))
    return findings


def not_a_regular_file(path: str) -> Finding:
    message = (
        f"{quoted(path)} is a symbolic link or a special file, which a package cannot hold. "
        "Put the real file or folder in its place."
    )
    return error("not-a-regular-file", message, path)


def _how_to_find(source: Source, name: str) -> str:
    for path in source.entries(""):
        if path != name and path.lower() == name:
            return f"The manifest is named {quoted(path)}. Rename it to {name}, in lower case."
    return f"There is no {name} at the package's root. Add one, or use the folder that has it."
