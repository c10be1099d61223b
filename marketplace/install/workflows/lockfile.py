"""sandmarket.lock: which workflows a project holds, and their files as they were installed."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, structs, to_builtins

from marketplace.core.base import limits, wire
from marketplace.core.base.diff import plain
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import source_problem
from marketplace.core.base.lockfiles import Format
from marketplace.core.base.paths import collisions, path_problem
from marketplace.core.base.text import quoted
from marketplace.core.base.versions import is_version
from marketplace.core.workflows.layout import (
    FOLDER,
    is_folder_name,
    listed_path_problem,
    published_path,
)
from marketplace.install.client.addresses import base_url
from marketplace.install.workflows import schema
from marketplace.install.workflows.spec import HANDLE

NAME = "sandmarket.lock"
CHOSEN_SCRIPT = "chosenScript"  # a key of `manifest`, which older releases write back unchanged
SHORT_COMMIT = 7  # the digits of a commit that stand for its version

_FORMAT = Format(
    NAME,
    version=3,
    when_damaged="Mend it, or restore it from git.",
    when_conflicted="Keep each workflow's entry from the side whose files you kept, "
    "and delete the merge-conflict markers.",
)


class Pin(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What identifies one file, as it is before any edit of the user's."""

    sha256: str
    size: int
    executable: bool = False
    plain_sha256: str | None = None  # where the published file itself has CRLF or a BOM
    # A file that relocation rewrote is the published one with this text added, by byte offset.
    # Recording that keeps it the base for merging, however a later release would rewrite it.
    published: "Pin | None" = None
    insertions: dict[str, str] = {}

    def matches(self, file: File) -> bool:
        """Whether this is that file, however git or an editor has re-saved it."""
        return file.sha256 == self.sha256 or plain(file).sha256 == self.text_hash

    @property
    def text_hash(self) -> str:
        return self.plain_sha256 or self.sha256

    def with_text_hash(self, file: File) -> "Pin":
        """A registry gives only the hash of the bytes, so the other comes from the download."""
        digest = plain(file).sha256
        return structs.replace(self, plain_sha256=digest if digest != self.sha256 else None)


Pins = dict[str, Pin]  # by path


class Installed(Struct, frozen=True, kw_only=True):
    registry: str  # or git+URL
    range: str | None = None  # or a git ref. None follows the latest
    version: str
    commit: str | None = None  # set where it came from git
    directory: str = ""  # of the repository
    folder: str = FOLDER
    image: str | None = None  # the name that relocation gave it
    manifest: dict[str, Any] = {}  # its `sandcastle` and `env`, for use with no registry
    runs: list[str] = []
    files: Pins  # by their paths in the project

    @property
    def entrypoint(self) -> str | None:
        """None in an entry that an older release wrote."""
        found: str | None = self.manifest.get("sandcastle", {}).get("entrypoint")
        return found

    @property
    def chosen_script(self) -> str | None:
        """The `--entrypoint` that it was added with, as a path in its repository."""
        found = self.manifest.get(CHOSEN_SCRIPT)
        return found if isinstance(found, str) else None

    @property
    def published_files(self) -> Pins:
        return {
            published_path(path, self.folder): pin.published or pin
            for path, pin in self.files.items()
        }


Lock = dict[str, Installed]  # by handle


class _Document(Struct, rename="camel"):
    lockfile_version: int
    workflows: dict[str, object]  # checked one at a time, so that an error can name the handle


def loads(file: File) -> Lock:
    try:
        workflows = wire.convert(_FORMAT.read(file.content), _Document).workflows
        return {handle: _installed(handle, entry) for handle, entry in workflows.items()}
    except wire.SchemaError as problem:
        raise _FORMAT.damaged(str(problem)) from None


def dumps(lock: Lock) -> File:
    """The same lock always gives the same bytes."""
    workflows = {handle: _entry(installed) for handle, installed in sorted(lock.items())}
    # The oldest format that can hold these workflows, so that teammates need not upgrade.
    needed = (3 if it.commit else 1 if it.folder == FOLDER else 2 for it in lock.values())
    version = max(needed, default=1)
    return File(_FORMAT.write({"workflows": workflows}, version))


def hashes(pins: Pins) -> dict[str, str]:
    """What must agree between a lockfile and a registry: each path, and its hash."""
    return {path: pin.sha256 for path, pin in pins.items()}


def _entry(installed: Installed) -> dict[str, Any]:
    entry = to_builtins(structs.replace(installed, files=dict(sorted(installed.files.items()))))
    defaults: dict[str, object] = {"folder": FOLDER, "image": None, "manifest": {}}
    defaults |= {"commit": None, "directory": ""}
    return {key: value for key, value in entry.items() if (key, value) not in defaults.items()}


def _installed(handle: str, entry: object) -> Installed:
    installed = wire.convert(entry, Installed, at=f"workflows.{handle}")
    if not HANDLE.fullmatch(handle) or not (installed.commit or is_version(installed.version)):
        raise _FORMAT.damaged(
            f"{quoted(handle)} at {quoted(installed.version)} is no handle and version"
        )
    wire.convert(installed.manifest, schema.Manifest, at=f"workflows.{handle}.manifest")
    if problem := pins_problem(installed.files) or _folder_problem(installed):
        raise _FORMAT.damaged(problem)
    if installed.commit:
        if problem := _git_problem(installed):
            raise _FORMAT.damaged(f"{handle} {problem}")
        return installed
    try:
        return structs.replace(installed, registry=base_url(installed.registry))
    except Failure:
        raise _FORMAT.damaged(f"{quoted(installed.registry)} is not a registry's address") from None


def _git_problem(installed: Installed) -> str | None:
    commit, url = installed.commit or "", installed.registry.removeprefix("git+")
    if not re.fullmatch("[0-9a-f]{40}", commit) or installed.version != commit[:SHORT_COMMIT]:
        return "has no whole commit id that starts with its version"
    if url == installed.registry or source_problem(url):
        return "has a commit, but no git+URL"
    if installed.directory and path_problem(installed.directory):
        return "has no valid directory"
    return None


def _folder_problem(installed: Installed) -> str | None:
    folder = installed.folder
    parent, _, name = folder.partition("/")
    if folder != FOLDER and not (parent == FOLDER and is_folder_name(name)):
        return f"{quoted(folder)} is no folder for a workflow"
    for path, pin in installed.files.items():
        if not path.startswith(f"{folder}/"):
            return f"{quoted(path)} is not in {folder}/"
        if not all(re.fullmatch("[0-9]{1,9}", offset) for offset in pin.insertions):
            return f"{quoted(path)} has an insertion with no offset"
    return pins_problem(installed.published_files)


def pins_problem(pins: Pins) -> str | None:
    """Why a lockfile's or a registry's files must not be written, worded to follow a colon."""
    if len(pins) > limits.FILES:
        return f"it lists more than the limit of {limits.FILES:,} files"
    for path, pin in pins.items():
        if problem := path_problem(path) or listed_path_problem(path):
            return f"{quoted(path)} {_without_advice(problem)}"
        if not re.fullmatch("[0-9a-f]{64}", pin.sha256) or pin.size < 0:
            return f"{quoted(path)} has no valid SHA-256 and size"
    if sum(pin.size for pin in pins.values()) > limits.UNPACKED_BYTES:
        return f"its files are over the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
    return next((_without_advice(message) for _, message in collisions(pins)), None)


def _without_advice(message: str) -> str:
    """A path check's last sentence is advice for the author, of no use to an installer."""
    return message.rpartition(". ")[0] or message


def clashes(lock: Lock, handle: str, files: Pins) -> dict[str, str]:
    """Each other workflow that cannot be installed beside these files, with a path both want."""
    found = {}
    for other, installed in lock.items():
        theirs = installed.files
        contested = [p for p in files if p in theirs and files[p].text_hash != theirs[p].text_hash]
        contested += [path for path, _ in collisions({**theirs, **files})]
        if other != handle and contested:
            found[other] = contested[0]
    return found


def require_installed(handles: Iterable[str], lock: Lock) -> None:
    for handle in handles:
        if handle not in lock:
            others = f"This project has {', '.join(sorted(lock))}." if lock else "No workflow is."
            raise Failure(f"{handle} is not installed here. {others}")
