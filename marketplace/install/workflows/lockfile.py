"""sandmarket.lock: which workflows a project holds, and their files as they were published."""

from dataclasses import dataclass
from typing import Any

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.lockfiles import Format
from marketplace.core.base.shapes import misfit
from marketplace.core.base.text import quoted
from marketplace.core.base.versions import is_version
from marketplace.install.client.addresses import base_url
from marketplace.install.workflows.records import Record, Records, records_problem
from marketplace.install.workflows.wanted import HANDLE

NAME = "sandmarket.lock"

_FORMAT = Format(
    NAME,
    version=1,
    when_damaged="Mend it, or restore it from git.",
    when_conflicted="Keep each workflow's entry from the side whose files you kept, "
    "and delete the merge-conflict markers.",
)
_FILE = {"sha256": str, "size": int, "executable?": bool, "plainSha256?": str}
_WORKFLOW = {
    "registry": str,
    "range?": (str, None),
    "version": str,
    "runs?": [str],
    "files": {"*": _FILE},
}


@dataclass(frozen=True)
class Installed:
    registry: str
    range: str | None  # None follows the latest
    version: str
    runs: list[str]
    files: Records


Lock = dict[str, Installed]  # by handle


def loads(file: File) -> Lock:
    data = _FORMAT.read(file.content)
    if place := misfit(data, {"lockfileVersion": int, "workflows": {"*": _WORKFLOW}}):
        raise _FORMAT.damaged(f"{place} is missing or of the wrong type")
    return {handle: _installed(handle, entry) for handle, entry in data["workflows"].items()}


def dumps(lock: Lock) -> File:
    """The same lock always gives the same bytes."""
    workflows = {
        handle: {
            "registry": installed.registry,
            "range": installed.range,
            "version": installed.version,
            "runs": installed.runs,
            "files": {path: _file(record) for path, record in sorted(installed.files.items())},
        }
        for handle, installed in sorted(lock.items())
    }
    return File(_FORMAT.write({"workflows": workflows}))


def _installed(handle: str, entry: dict[str, Any]) -> Installed:
    files = {
        path: Record(f["sha256"], f["size"], f.get("executable", False), f.get("plainSha256"))
        for path, f in sorted(entry["files"].items())
    }
    if not HANDLE.fullmatch(handle) or not is_version(entry["version"]):
        raise _FORMAT.damaged(
            f"{quoted(handle)} at {quoted(entry['version'])} is no handle and version"
        )
    if problem := records_problem(files):
        raise _FORMAT.damaged(problem)
    try:
        registry = base_url(entry["registry"])
    except Failure:
        raise _FORMAT.damaged(f"{quoted(entry['registry'])} is not a registry's address") from None
    return Installed(registry, entry.get("range"), entry["version"], entry.get("runs", []), files)


def _file(record: Record) -> dict[str, object]:
    extras = {"executable": record.executable, "plainSha256": record.plain_sha256}
    return {"sha256": record.sha256, "size": record.size} | {k: v for k, v in extras.items() if v}
