"""Asking a registry for a workflow, and believing only what can be checked."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from marketplace.core.base import versions
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.limits import KIB
from marketplace.core.base.shapes import misfit
from marketplace.core.base.text import one_line, quoted
from marketplace.core.workflows.changes import access_of
from marketplace.core.workflows.ranges import satisfying
from marketplace.core.workflows.summary import Json, Summary, summarise
from marketplace.install.client.registry import CONNECTIONS, Refused, Registry
from marketplace.install.workflows.records import Record, Records, records_problem
from marketplace.install.workflows.schema import RELEASE

Progress = Callable[[int], object]  # told of the bytes received


@dataclass(frozen=True)
class Notices:
    """What the author has said since publishing."""

    yank_reason: str | None = None  # of one version
    deprecation: str | None = None  # of the whole workflow
    successor: str | None = None

    def to_json(self) -> dict[str, str | None]:
        return {
            "yankReason": self.yank_reason,
            "deprecation": self.deprecation,
            "successor": self.successor,
        }


@dataclass(frozen=True)
class Release:
    registry: str
    handle: str
    version: str
    versions: list[str]
    yanked: list[str]
    manifest: Json
    analysis: Json
    files: Records
    notices: Notices

    def __str__(self) -> str:
        return f"{self.handle} {self.version}"

    @property
    def is_yanked(self) -> bool:
        return self.version in self.yanked

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.manifest, self.analysis)

    @property
    def runs(self) -> list[str]:
        """Kept in the lockfile, so that an update can tell what is new once this is blocked."""
        return access_of(self.summary)

    def best(self, npm_range: str | None) -> str | None:
        """The version of this workflow that a range gets today. Only a pin gets a yanked one."""
        if npm_range and versions.is_version(npm_range):
            return next((number for number in self.versions if _same(number, npm_range)), None)
        offered = [number for number in self.versions if number not in self.yanked]
        if npm_range:
            return max(satisfying(offered, npm_range), key=versions.precedence, default=None)
        return versions.latest(offered)


def resolve(registry: str, handle: str, npm_range: str | None) -> Release:
    if npm_range and versions.is_version(npm_range):
        return fetch_release(registry, handle, npm_range)
    latest = fetch_release(registry, handle)
    best = latest.best(npm_range)
    if best is None:
        newest = sorted(latest.versions, key=versions.precedence, reverse=True)[:5]
        listed = ", ".join(n + " (yanked)" * (n in latest.yanked) for n in newest)
        wanted = f"matches {quoted(npm_range)}" if npm_range else "is on offer"
        raise Failure(f"No version of {handle} {wanted}. The newest: {listed}.")
    return latest if best == latest.version else fetch_release(registry, handle, best)


def fetch_release(registry: str, handle: str, version: str | None = None) -> Release:
    path = f"/api/v1/workflows/{handle}" + (f"/{version}" if version else "")
    data = Registry(registry).get(path).json()
    distrusted = f"Refusing what {registry} sent for {handle}"
    if place := misfit(data, RELEASE):
        raise Failure(one_line(f"{distrusted}: {place} is missing or of the wrong type."))
    files = {f["path"]: Record(f["sha256"], f["size"], f["executable"]) for f in data["files"]}
    if problem := _problem(data, handle, version, files):
        raise Failure(f"{distrusted}: {problem}.")
    return Release(
        registry=registry,
        handle=handle,
        version=data["version"],
        versions=data["versions"],
        yanked=data.get("yanked", []),
        manifest=data["manifest"],
        analysis=data["analysis"],
        files=files,
        notices=Notices(data.get("yankReason"), data.get("deprecation"), data.get("successor")),
    )


def fetch_if_there(registry: str, handle: str, version: str | None) -> Release | None:
    """None where the registry has blocked that version, or no longer knows it."""
    try:
        return fetch_release(registry, handle, version)
    except Refused as refusal:
        if refusal.status in (404, 410):
            return None
        raise


def download(
    registry: str, handle: str, version: str, records: Records, progress: Progress
) -> FileSet:
    """Each file's bytes, checked against its record."""

    def fetch(path: str) -> File:
        record = records[path]
        url = f"/w/{handle}/{version}/raw/{quote(path)}"
        # The slack leaves room for an error page in place of a small file.
        reply = Registry(registry).get(url, limit=record.size + 64 * KIB, on_progress=progress)
        file = File(reply.body, record.executable)
        if (file.sha256, len(file.content)) != (record.sha256, record.size):
            raise Failure(
                f"{path} of {handle} {version} does not match its SHA-256 and size. "
                "Nothing was changed."
            )
        return file

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return dict(zip(records, pool.map(fetch, records), strict=True))


def count_install(release: Release) -> None:
    """Tell the registry, for its install counts. Whatever it does costs half a second at most."""

    def post() -> None:
        with suppress(Failure, OSError):
            Registry(release.registry).post("/api/v1/installs", json={"handle": release.handle})

    thread = threading.Thread(target=post, name="count-install", daemon=True)
    thread.start()
    thread.join(0.5)


def _problem(data: Json, handle: str, version: str | None, files: Records) -> str | None:
    if data["handle"] != handle:
        return f"it describes {quoted(data['handle'])}"
    if not all(map(versions.is_version, [data["version"], *data["versions"]])):
        return "it has a version that is not a semantic version"
    if version and not _same(data["version"], version):
        return f"it is version {data['version']}, not {version}"
    if not files or len(files) != len(data["files"]):
        return "it lists a file twice, or none at all"
    return records_problem(files)


def _same(one: str, other: str) -> bool:
    return versions.precedence(one) == versions.precedence(other)
