"""A package taken from a commit of a public git repository."""

import posixpath
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings

from marketplace.core.base import limits
from marketplace.core.base.archives import check_packed_size, pack
from marketplace.core.base.checked import CheckedPackage, refusal
from marketplace.core.base.findings import InvalidPackage, error, warning
from marketplace.core.base.git.remote import Remote, RemoteFolder
from marketplace.core.base.git.values import GitError
from marketplace.core.base.json_document import read_json
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import one_line, quoted
from marketplace.core.check import check_source
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.manifest.fields import plain_directory
from marketplace.site.accounts.models import User
from marketplace.site.common.refusals import TryLater
from marketplace.site.publishing.github import can_push
from marketplace.site.publishing.pipeline import Origin

_FOLDERS_NAMED = 10
_turns = threading.BoundedSemaphore(limits.GIT_FETCHES_AT_ONCE)


class Busy(TryLater):
    """This process is reading as many repositories as it may. Its other threads serve pages."""

    retry_after = 5

    def __init__(self) -> None:
        super().__init__("The site is busy reading other repositories.")


def check_repository(
    publisher: User, repository: str, ref: str = "", directory: str = ""
) -> tuple[CheckedPackage, Origin]:
    """Raises `InvalidPackage`, for trouble with the repository too, or `Busy`."""
    ref, directory = ref.strip(), _plain(directory)
    try:
        remote = Remote(repository, hosts=settings.GIT_HOSTS)
        with _turn(), remote:
            commit = remote.resolve(ref)
            checked, directory = _check_at(remote, commit, directory)
            verified = can_push(publisher, remote.url)
    except GitError as problem:
        raise refusal([error(problem.code, str(problem))]) from None
    check_packed_size(len(pack(checked.files)))
    origin = Origin(remote.url, commit, directory, one_line(ref), verified)
    return _noting_directory(checked, directory), origin


@contextmanager
def _turn() -> Iterator[None]:
    if not _turns.acquire(blocking=False):
        raise Busy
    try:
        yield
    finally:
        _turns.release()


def _plain(directory: str) -> str:
    plain = plain_directory(directory.strip()).strip("/")
    if plain and (problem := path_problem(plain)):
        raise refusal([error("unsafe-path", f"The directory {quoted(directory)} {problem}.")])
    return plain


def _check_at(remote: Remote, commit: str, directory: str) -> tuple[CheckedPackage, str]:
    """Where the publisher named no directory, a manifest's `repositoryDirectory` decides."""
    if not directory and (declared := _declared(remote, commit, "")):
        directory = declared if remote.read(commit, f"{declared}/{MANIFEST}") else ""
    try:
        return check_source(RemoteFolder(remote, commit, directory)), directory
    except InvalidPackage as problem:
        is_elsewhere = not directory and problem.findings[0].code == "missing-manifest"
        paths = remote.find(commit, [MANIFEST]) if is_elsewhere else []
        if not (folders := [posixpath.dirname(path) for path in paths if "/" in path]):
            raise
    if len(folders) == 1 and _declared(remote, commit, folders[0]) == folders[0]:
        return _check_at(remote, commit, folders[0])
    named = ", ".join(map(quoted, folders[:_FOLDERS_NAMED]))
    message = f"There is no {MANIFEST} at the repository's root. Give the directory: {named}."
    raise refusal([error("missing-manifest", message, MANIFEST)])


def _declared(remote: Remote, commit: str, folder: str) -> str:
    """Empty for a manifest that cannot be read, which the check then explains."""
    file = remote.read(commit, posixpath.join(folder, MANIFEST))
    try:
        value = file and read_json(MANIFEST, file.content).get("repositoryDirectory")
        return _plain(value) if isinstance(value, str) else ""
    except InvalidPackage:
        return ""


def _noting_directory(checked: CheckedPackage, directory: str) -> CheckedPackage:
    if checked.repository_directory in ("", directory):
        return checked
    message = (
        f'"repositoryDirectory" says {quoted(checked.repository_directory)}, but the package is '
        f"in {quoted(directory or '.')}, where its source links will lead. Correct the manifest."
    )
    noted = warning("wrong-repository-directory", message, MANIFEST)
    return replace(checked, warnings=(*checked.warnings, noted))
