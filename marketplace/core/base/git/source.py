"""A commit's folder as a source for the checks."""

import posixpath

from marketplace.core.base.files import File
from marketplace.core.base.git.remote import Remote
from marketplace.core.base.source import Entry, Source


class RemoteFolder(Source):
    """Fetches only the folders that a check looks into, since the rest may be an application."""

    def __init__(self, remote: Remote, commit: str, directory: str) -> None:
        super().__init__()
        self._remote, self._commit, self._directory = remote, commit, directory

    def _list(self, folder: str) -> dict[str, Entry]:
        return self._remote.entries(self._commit, self._path(folder))

    def read(self, path: str) -> File:
        file = self._remote.read(self._commit, self._path(path))
        assert file is not None
        return file

    def _path(self, path: str) -> str:
        return posixpath.join(self._directory, path).rstrip("/")
