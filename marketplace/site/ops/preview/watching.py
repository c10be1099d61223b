"""Whether checking a folder again could give another result."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

from marketplace.core.base.files import File
from marketplace.core.base.findings import Finding, InvalidPackage
from marketplace.core.base.source import Folder, FolderEntry

T = TypeVar("T")
Failed = list[Finding]


class WatchedFolder(Folder):
    """Keeps each answer that a check was given, and can ask the same questions again.

    It compares bytes, since two saves can share a size and a modification time.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._folder = Folder(root)
        self._listed: dict[str, dict[str, FolderEntry] | Failed] = {}
        self._read: dict[str, File | Failed] = {}
        self._is_ignored: dict[str, bool] = {}

    def _list(self, folder: str) -> dict[str, FolderEntry]:
        return _kept(self._listed, self._folder._list, folder)

    def read(self, path: str) -> File:
        return _kept(self._read, self._folder.read, path)

    def ignored(self, paths: Collection[str]) -> set[str]:
        new = [path for path in paths if path not in self._is_ignored]
        found = self._folder.ignored(new)
        self._is_ignored |= {path: path in found for path in new}
        return {path for path in paths if self._is_ignored[path]}

    def has_changed(self) -> bool:
        folder, ignored = self._folder, {path for path, it in self._is_ignored.items() if it}
        # Listings come first: they show a file that has become too large to read, or a pipe.
        return (
            any(_answer(folder._list, path) != was for path, was in self._listed.items())
            or any(_answer(folder.read, path) != was for path, was in self._read.items())
            or folder.ignored(self._is_ignored) != ignored
        )


def _kept(answers: dict[str, T | Failed], ask: Callable[[str], T], path: str) -> T:
    if path not in answers:
        answers[path] = _answer(ask, path)
    if isinstance(answer := answers[path], list):
        raise InvalidPackage(answer)
    return answer


def _answer(ask: Callable[[str], T], path: str) -> T | Failed:
    try:
        return ask(path)
    except InvalidPackage as refusal:
        return list(refusal.findings)
