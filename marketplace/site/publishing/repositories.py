"""A package taken from a commit of a public git repository.

A child process runs `open_repository` and then `prepare_opened`, so this imports no Django.
"""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from marketplace.core.base.archives import check_packed_size, pack
from marketplace.core.base.checked import CheckedPackage, refusal
from marketplace.core.base.findings import error, warning
from marketplace.core.base.git.addresses import public_address, split_page
from marketplace.core.base.git.remote import Remote, RemoteFolder
from marketplace.core.base.git.values import GitError
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import one_line, quoted
from marketplace.core.check import check_source
from marketplace.core.decks.manifest import MANIFEST_NAMES
from marketplace.core.workflows.layout import FOLDER, MANIFEST
from marketplace.core.workflows.locating import package_directory
from marketplace.core.workflows.manifest.fields import plain_directory
from marketplace.site.publishing.preparing import Coordinates, Origin, Prepared, identify, prepare

# The child's state between its two calls. It serves one repository, and is then stopped.
_remotes = ExitStack()
_opened: list[tuple[RemoteFolder, Origin]] = []


@dataclass(frozen=True)
class GitSource:
    url: str
    ref: str
    directory: str
    hosts: tuple[str, ...]
    page: str = ""  # the ref and path of an address such as …/tree/main/sub

    @classmethod
    def parse(cls, repository: str, ref: str, directory: str, hosts: Collection[str]) -> Self:
        """Raises `InvalidPackage`, as the functions below do, for trouble with git too."""
        directory = _plain(directory)
        url, page = split_page(repository.strip())
        with _as_findings():
            url = public_address(url if page else repository, hosts)
        return cls(url, ref.strip(), directory, tuple(hosts), page)


def open_repository(source: GitSource, scratch: str) -> Coordinates | None:
    tempfile.tempdir = scratch
    with _as_findings():
        remote = _remotes.enter_context(Remote(source.url, hosts=source.hosts))
        if source.page:
            ref, path = remote.refs().split(source.page)
            path = f"/{path}/".partition(f"/{FOLDER}/")[0].removesuffix(f"/{MANIFEST}/")
            directory = source.directory or _plain(path.strip("/"))
            source = replace(source, ref=source.ref or ref, directory=directory)
        commit = remote.resolve(source.ref)
        if source.directory and not remote.entries(commit, source.directory):
            message = (
                f"There is no directory {quoted(source.directory)} at commit {commit[:7]}. "
                "Check its spelling and letter case, and the ref."
            )
            raise refusal([error("missing-manifest", message, MANIFEST)])
        directory = source.directory or _find_package(remote, commit)
        folder = RemoteFolder(remote, commit, directory)
        _opened.append((folder, Origin(remote.url, commit, directory, one_line(source.ref))))
        return identify(folder)


def prepare_opened() -> Prepared:
    folder, origin = _opened.pop()
    with _remotes, _as_findings():
        checked = check_source(folder)
    check_packed_size(len(pack(checked.files)))
    return prepare(_noting_directory(checked, origin.directory), origin)


@contextmanager
def _as_findings() -> Iterator[None]:
    try:
        yield
    except GitError as problem:
        raise refusal([error(problem.code, str(problem))]) from None


def _plain(directory: str) -> str:
    plain = plain_directory(directory.strip()).strip("/")
    if plain and (problem := path_problem(plain)):
        raise refusal([error("unsafe-path", f"The directory {quoted(directory)} {problem}.")])
    return plain


def _find_package(remote: Remote, commit: str) -> str:
    return package_directory(
        partial(remote.read, commit),
        any(name.lower() in (MANIFEST, *MANIFEST_NAMES) for name in remote.entries(commit)),
        partial(remote.find, commit, [MANIFEST]),
        "Give the directory",
    )


def _noting_directory(checked: CheckedPackage, directory: str) -> CheckedPackage:
    if checked.repository_directory in ("", directory):
        return checked
    message = (
        f'"repositoryDirectory" says {quoted(checked.repository_directory)}, but the package is '
        f"in {quoted(directory or '.')}, where its source links will lead. Correct the manifest."
    )
    noted = warning("wrong-repository-directory", message, MANIFEST)
    return replace(checked, warnings=(*checked.warnings, noted))
