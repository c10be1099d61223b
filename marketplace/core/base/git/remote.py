"""A git repository, read by a child process that is bounded in time, bytes and memory."""

import posixpath
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self, cast

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.git.addresses import public_address, require_plain
from marketplace.core.base.git.values import GitError, GitLimits, Refs
from marketplace.core.base.limits import MIB
from marketplace.core.base.processes import Child, ChildError, TimedOut
from marketplace.core.base.source import FolderEntry, Source

SERVER_BOUNDS = GitLimits()


class Remote:
    """Use it in a `with` block. Whatever goes wrong with the repository raises `GitError`.

    With `hosts`, only https addresses on them are fetched, redirects included. With None, the
    address may also be a local path, or use file, http, git or ssh, and the git settings and
    logins of whoever runs this count.
    """

    def __init__(
        self, url: str, *, hosts: Collection[str] | None, bounds: GitLimits = SERVER_BOUNDS
    ) -> None:
        self.url = url if hosts is None else public_address(url, hosts)
        require_plain(self.url)
        self._hosts = None if hosts is None else tuple(hosts)
        self._bounds = bounds
        self._seconds_left = bounds.seconds
        self._child = Child(bounds.memory_bytes)
        self._stopped: GitError | None = None

    def refs(self) -> Refs:
        return cast(Refs, self._ask("refs"))

    def resolve(self, ref: str = "") -> str:
        """The commit of a branch, a tag or a commit id; by default, the default branch's.

        Like every other method, it refuses a commit that no branch or tag reaches.
        """
        return cast(str, self._ask("resolve", ref))

    def fetch(self, commits: Collection[str]) -> None:
        """Download these commits whole, in one go. Otherwise each read fetches what it needs."""
        self._ask("fetch", list(commits))

    def entries(self, commit: str, folder: str = "") -> dict[str, FolderEntry]:
        """What lies directly in a folder, by name. Links and submodules are "special"."""
        return cast(dict[str, FolderEntry], self._ask("entries", commit, folder))

    def read(self, commit: str, path: str) -> File | None:
        """None unless there is a regular file at the path."""
        return cast(File | None, self._ask("read", commit, path))

    def files(self, commit: str, directory: str = "", *, skip_links: bool = False) -> FileSet:
        """All that `git archive` takes from under a directory.

        An unsafe path, a link or a submodule raises `InvalidPackage`.
        """
        return cast(FileSet, self._ask("files", commit, directory, skip_links))

    def find(self, commit: str, names: Collection[str]) -> list[str]:
        """The paths of the files that have one of these names, in any folder."""
        return cast(list[str], self._ask("find", commit, names))

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(
            prefix="sandmarket-git-", ignore_cleanup_errors=True
        )
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.stop()
        self._scratch.cleanup()

    def _ask(self, method: str, *arguments: object) -> Any:
        if self._stopped:
            raise self._stopped
        repository = self.url, self._hosts, Path(self._scratch.name), self._bounds
        start = time.monotonic()
        try:
            return self._child.call(
                _in_child, repository, method, arguments, seconds=self._seconds_left
            )
        except TimedOut:
            limit = f"{self._bounds.seconds:g} seconds"
            self._stopped = GitError(f"Reading the repository took over the limit of {limit}.")
        except ChildError:  # dulwich's compiled parts abort when they are refused memory
            message = f"The repository cannot be read within {self._bounds.memory_bytes // MIB} MiB"
            self._stopped = GitError(f"{message} of memory.", "repository-too-large")
        finally:
            self._seconds_left -= time.monotonic() - start
        raise self._stopped


def _in_child(*request: Any) -> object:
    from marketplace.core.base.git.reader import answer  # only the child loads dulwich

    return answer(*request)


class RemoteFolder(Source):
    """Fetches only the folders that a check looks into, since the rest may be an application."""

    def __init__(self, remote: Remote, commit: str, directory: str) -> None:
        super().__init__()
        self._remote, self._commit, self._directory = remote, commit, directory

    def _list(self, folder: str) -> dict[str, FolderEntry]:
        return self._remote.entries(self._commit, self._path(folder))

    def read(self, path: str) -> File:
        file = self._remote.read(self._commit, self._path(path))
        assert file is not None
        return file

    def _path(self, path: str) -> str:
        return posixpath.join(self._directory, path).rstrip("/")
