"""Commits and their files. Only `files` heeds .gitattributes: other reads give a blob as it is."""

import posixpath
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from dulwich.client import HTTPUnauthorized
from dulwich.errors import NotGitRepository
from dulwich.objects import Commit

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.git.exporting import Export
from marketplace.core.base.git.objects import Node, Objects
from marketplace.core.base.git.values import GitError, GitLimits, Refs
from marketplace.core.base.paths import check_paths
from marketplace.core.base.source import FolderEntry, not_a_regular_file
from marketplace.core.base.text import quoted, shortened

_COMMIT_ID = re.compile(r"[0-9a-f]{7,40}", re.I)

_Repository = tuple[str, tuple[str, ...] | None, Path, GitLimits]  # URL, hosts, scratch folder


def answer(repository: _Repository, method: str, arguments: tuple[Any, ...]) -> object:
    """Run a method of `Reader` in a `Remote`'s child process, and word its failure."""
    with worded_failures(*repository[:2]):
        return getattr(_reader(repository), method)(*arguments)


@contextmanager
def worded_failures(url: str, hosts: Collection[str] | None) -> Iterator[None]:
    """Whatever goes wrong in reading a repository becomes a `GitError`."""
    url = without_credentials(url)
    try:
        yield
    except (GitError, MemoryError):
        raise
    except InvalidPackage as refused:
        raise InvalidPackage(refused.findings[:1]) from None
    except (NotGitRepository, HTTPUnauthorized):
        message = f"There is no git repository at {url}, or it is private."
        if hosts is None and url.startswith("http"):
            message += " For a private one, check that `git ls-remote` reads it without asking."
        raise GitError(message, "repository-not-found") from None
    except Exception as problem:  # a server can send anything, and dulwich fails in many ways
        reason = without_credentials(str(problem) or type(problem).__name__)
        raise GitError(f"Cannot read {url}: {shortened(reason, 200)}") from problem


@cache
def _reader(repository: _Repository) -> "Reader":
    url, hosts, folder, bounds = repository
    return Reader(Objects(url, hosts, folder, bounds.fetched_bytes), bounds)


class Reader:
    """The work behind each method of `Remote`, which describes them."""

    def __init__(self, objects: Objects, bounds: GitLimits) -> None:
        self._objects = objects
        self._bounds = bounds
        self._trees: dict[str, dict[str, Node]] = {}
        self._fetched_ahead: set[Node] = set()

    def refs(self) -> Refs:
        return self._objects.refs

    def resolve(self, ref: str) -> str:
        refs = self.refs()
        if ref in ("", "HEAD"):
            if refs.head is None:
                raise GitError("The repository has no default branch. Name a ref.", "unknown-ref")
            ref = refs.head
        is_id = _COMMIT_ID.fullmatch(ref)
        # A whole id always means that commit, whatever a branch or a tag is called.
        found = set() if is_id and len(ref) == 40 else self._named(ref)
        if is_id and not found:
            found = self._reached(ref.lower())
        if len(found) > 1:
            how = "Write refs/tags/NAME, refs/heads/NAME or the commit's whole id"
            raise GitError(f"{quoted(ref)} names more than one commit. {how}.", "unknown-ref")
        if not found:
            what = "reaches the commit" if is_id else "is called"
            message = f"No branch or tag of the repository {what} {quoted(ref)}."
            raise GitError(message, "unknown-ref")
        return found.pop()

    def fetch(self, commits: Collection[str]) -> None:
        self._objects.fetch(map(self.resolve, commits), depth=1)

    def entries(self, commit: str, folder: str) -> dict[str, FolderEntry]:
        nodes = self._folder(commit, folder)
        self._fetch_ahead(nodes)
        self._fetch_blobs(nodes.values())
        return {name: self._entry(node) for name, node in nodes.items()}

    def read(self, commit: str, path: str) -> File | None:
        folder, _, name = path.rpartition("/")
        node = self._folder(commit, folder).get(name)
        if node is None or not stat.S_ISREG(node[0]):
            return None
        self._fetch_blobs([node])
        return self._contents({path: node})[path]

    def files(self, commit: str, directory: str, skip_links: bool) -> FileSet:
        walk = self._walk(self._folder(commit, directory))
        nodes = dict(islice(walk, self._bounds.files + 1))
        export, whole = Export(partial(self.read, commit)), partial(posixpath.join, directory)
        if len(nodes) > self._bounds.files:
            message = f"The folder is over the limit of {self._bounds.files:,} files."
            raise GitError(message, "too-many-files")
        nodes = {path: node for path, node in nodes.items() if not export.omits(whole(path))}
        regular = {path: node for path, node in nodes.items() if stat.S_ISREG(node[0])}
        links = [] if skip_links else [path for path in nodes if path not in regular]
        if findings := [*map(not_a_regular_file, links), *check_paths(regular)]:
            raise refusal(findings)
        self._fetch_blobs(regular.values())
        return {p: export.converted(whole(p), it) for p, it in self._contents(regular).items()}

    def find(self, commit: str, names: Collection[str]) -> list[str]:
        paths = (path for path, _ in self._walk(self._folder(commit, "")))
        return list(islice((p for p in paths if posixpath.basename(p) in names), limits.FILES))

    def _named(self, ref: str) -> set[str]:
        refs = self.refs()
        tag = refs.tags.get(ref.removeprefix("refs/tags/"))
        branch = refs.branches.get(ref.removeprefix("refs/heads/"))
        return {commit for commit in (tag, branch) if commit}

    def _reached(self, prefix: str) -> set[str]:
        """A forge serves a fork's commits under its parent's address too, so ancestry is proved."""
        if prefix in self._tips:
            return {prefix}
        return {commit for commit in self._history if commit.startswith(prefix)}

    @cached_property
    def _tips(self) -> set[str]:
        return {*self.refs().branches.values(), *self.refs().tags.values()}

    @cached_property
    def _history(self) -> set[str]:
        self._objects.fetch(self._tips, leave_out=b"tree:0")
        commits: set[str] = set()
        waiting = list(self._tips)
        while waiting:
            one = waiting.pop()
            # A shallow repository lacks its oldest commits' parents.
            found = self._objects[one] if one not in commits and one in self._objects else None
            if isinstance(found, Commit):
                commits.add(one)
                waiting += (parent.decode() for parent in found.parents)
        return commits

    def _root(self, commit: str) -> str:
        if commit not in self._objects or self._tree_of(commit) not in self._objects:
            self._objects.fetch([commit], depth=1, leave_out=b"blob:none")
        return self._tree_of(commit)

    def _tree_of(self, commit: str) -> str:
        found = self._objects[commit]
        if not isinstance(found, Commit):
            raise GitError("That tag does not point at a commit.", "unknown-ref")
        return str(found.tree, "ascii")

    def _folder(self, commit: str, folder: str) -> dict[str, Node]:
        nodes = self._tree(self._root(self.resolve(commit)))
        for name in folder.split("/") if folder else ():
            mode, tree = nodes.get(name, (0, ""))
            nodes = self._tree(tree) if stat.S_ISDIR(mode) else {}
        return nodes

    def _tree(self, tree_id: str) -> dict[str, Node]:
        if tree_id not in self._trees:
            self._trees[tree_id] = self._objects.listing(tree_id)
        return self._trees[tree_id]

    def _walk(self, nodes: dict[str, Node], prefix: str = "") -> Iterator[tuple[str, Node]]:
        for name, (mode, object_id) in nodes.items():
            if stat.S_ISDIR(mode):
                yield from self._walk(self._tree(object_id), f"{prefix}{name}/")
            else:
                yield prefix + name, (mode, object_id)

    def _fetch_ahead(self, nodes: dict[str, Node]) -> None:
        """The small files of all subfolders at once, since each fetch costs round trips."""
        folders = {name: node for name, node in nodes.items() if stat.S_ISDIR(node[0])}
        below = [node for _, node in islice(self._walk(folders), limits.FILES + 1)]
        lacking = (
            blob not in self._objects
            for mode, blob in set(below) - self._fetched_ahead
            if stat.S_ISREG(mode)
        )
        if len(below) <= limits.FILES and any(lacking):
            self._objects.fetch((tree for _, tree in folders.values()), leave_out=b"blob:limit=32k")
            self._fetched_ahead.update(below)

    def _fetch_blobs(self, nodes: Collection[Node]) -> None:
        blobs = (blob for mode, blob in nodes if stat.S_ISREG(mode))
        self._objects.fetch(blob for blob in blobs if blob not in self._objects)

    def _entry(self, node: Node) -> FolderEntry:
        mode, object_id = node
        if stat.S_ISREG(mode):
            is_here = object_id in self._objects  # a local partial clone lacks some
            return FolderEntry("file", self._objects[object_id].raw_length() if is_here else 0)
        return FolderEntry("folder" if stat.S_ISDIR(mode) else "special")

    def _contents(self, nodes: dict[str, Node]) -> FileSet:
        files, size, limit = {}, 0, self._bounds.file_bytes
        for path, node in nodes.items():
            files[path] = self._objects.file(node)
            if (size := size + len(files[path].content)) > limit:
                message = f"The files are over the limit of {limit // limits.MIB} MiB."
                raise GitError(message, "package-too-large")
        return files
