"""A git repository, read by a child process that is bounded in time, bytes and memory."""

import contextlib
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self, cast

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Finding, InvalidPackage
from marketplace.core.base.git.addresses import public_address, require_plain
from marketplace.core.base.git.values import Bounds, GitError, Refs
from marketplace.core.base.limits import MIB
from marketplace.core.base.source import Entry

SERVER_BOUNDS = Bounds()


class Remote:
    """Use it in a `with` block. Whatever goes wrong with the repository raises `GitError`.

    With `hosts`, only https addresses on them are dialled, redirects included. With None, the
    address may also be a local path, or use file, http, git or ssh.
    """

    def __init__(
        self, url: str, *, hosts: Collection[str] | None, bounds: Bounds = SERVER_BOUNDS
    ) -> None:
        self.url = url if hosts is None else public_address(url, hosts)
        require_plain(self.url)
        self._hosts = hosts
        self._bounds = bounds
        self._seconds_left = bounds.seconds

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

    def entries(self, commit: str, folder: str = "") -> dict[str, Entry]:
        """What lies directly in a folder, by name. Links and submodules are "special"."""
        return cast(dict[str, Entry], self._ask("entries", commit, folder))

    def read(self, commit: str, path: str) -> File | None:
        """None unless there is a regular file at the path."""
        return cast(File | None, self._ask("read", commit, path))

    def files(self, commit: str, directory: str = "", *, skip_links: bool = False) -> FileSet:
        """All under a directory. An unsafe path, a link or a submodule raises `InvalidPackage`."""
        return cast(FileSet, self._ask("files", commit, directory, skip_links))

    def find(self, commit: str, names: Collection[str]) -> list[str]:
        """The paths of the files that have one of these names, in any folder."""
        return cast(list[str], self._ask("find", commit, names))

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix="sandmarket-git-")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "marketplace.core.base.git.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._send((self.url, self._hosts, Path(self._scratch.name), self._bounds))
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()
        self._scratch.cleanup()

    def _ask(self, method: str, *arguments: object) -> Any:
        if self._seconds_left <= 0:
            raise self._stopped()
        assert self._process.stdout
        start = time.monotonic()
        try:
            self._send((method, arguments, self._seconds_left))
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._seconds_left -= time.monotonic() - start
            raise self._stopped() from None
        self._seconds_left -= time.monotonic() - start
        if isinstance(answer, Finding):
            raise InvalidPackage([answer])
        if isinstance(answer, GitError):
            raise answer
        return answer

    def _send(self, message: object) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def _stopped(self) -> GitError:
        if self._seconds_left <= 0:
            limit = f"{self._bounds.seconds:g} seconds"
            return GitError(f"Reading the repository took over the limit of {limit}.")
        message = f"The repository cannot be read within {self._bounds.memory_bytes // MIB} MiB"
        return GitError(f"{message} of memory.", "repository-too-large")
