"""Fetching a workflow's versions and files from a registry, and checking what it sends."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from marketplace.core.base import changelog, limits, versions, wire
from marketplace.core.base.files import File, FileSet, with_insertions
from marketplace.core.base.findings import Failure
from marketplace.core.base.status import Status, last_approved
from marketplace.core.base.text import quoted
from marketplace.core.workflows.layout import FOLDER, published_path
from marketplace.core.workflows.ranges import satisfying
from marketplace.core.workflows.summary import Json, Summary, summarise
from marketplace.install.client.registry import Refused, Registry, in_parallel
from marketplace.install.policy import Policy, passed_over, require
from marketplace.install.workflows import schema
from marketplace.install.workflows.lockfile import Installed, Pin, Pins, pins_problem

Progress = Callable[[int], object]  # told of the bytes received


@dataclass(frozen=True)
class Release:
    """One version of a workflow, as a registry describes it."""

    registry: str
    handle: str
    version: str
    versions: list[str]
    yanked: list[str]
    manifest: Json
    analysis: Json
    files: Pins
    status: Status
    changelog_file: Pins  # its CHANGELOG.md, if it has one, installed or not
    approved: list[str] = field(default_factory=list)  # those of `versions`
    # In a relocated copy, the manifest, the analysis and the files have the paths of this folder.
    folder: str = FOLDER
    image: str | None = None
    # Of a workflow from git.
    commit: str | None = None
    directory: str = ""
    chosen_script: str | None = None
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.handle} {self.version}"

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.manifest, self.analysis)

    def download(self, progress: Progress, pins: Pins | None = None) -> FileSet:
        """These files, or else all."""
        wanted = self.files if pins is None else pins
        return download(self.registry, self.handle, self.version, wanted, progress)

    def notes_since(self, version: str, progress: Progress) -> list[changelog.Entry]:
        found = download(self.registry, self.handle, self.version, self.changelog_file, progress)
        texts = (file.text for file in found.values())
        return [
            it for text in texts for it in changelog.entries_between(text, version, self.version)
        ]

    def best(self, npm_range: str | None, approved_only: bool = False) -> str | None:
        """The version of this workflow that a range gets today. Only a pin gets a yanked one."""
        if npm_range and versions.is_version(npm_range):
            return next((number for number in self.versions if _same(number, npm_range)), None)
        offered = [number for number in self.versions if number not in self.yanked]
        if approved_only:
            offered = [number for number in offered if number in self.approved]
        if npm_range:
            return max(satisfying(offered, npm_range), key=versions.precedence, default=None)
        return versions.latest(offered)

    def passed_over(self, npm_range: str | None, policy: Policy) -> list[str]:
        """Why this version was chosen over a newer one in the range, where the policy is why."""
        best = self.best(npm_range)
        if not policy.approved_only or not best or best in self.approved:
            return []
        is_newer = versions.precedence(best) > versions.precedence(self.version)
        return [passed_over(self.handle, best)] if is_newer else []


def resolve(registry: str, handle: str, npm_range: str | None, policy: Policy) -> Release:
    """The best version in the range that the policy's `registries` and `approved-only` allow."""
    require(policy.source_breaches(handle, registry), handle)
    release = _best_release(registry, handle, npm_range, policy.approved_only)
    require(policy.approval_breaches(release.status), str(release))
    return release


def _best_release(
    registry: str, handle: str, npm_range: str | None, approved_first: bool
) -> Release:
    if npm_range and versions.is_version(npm_range):
        return fetch_release(registry, handle, npm_range)
    latest = fetch_release(registry, handle)
    best = latest.best(npm_range, approved_first) or latest.best(npm_range)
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
    try:
        info = wire.convert(data, wire.VersionInfo)
        wire.convert(info.manifest, schema.Manifest, at="manifest")
        wire.convert(info.analysis, schema.Analysis, at="analysis")
    except wire.SchemaError as invalid:
        raise Failure(f"{distrusted}: {invalid}.") from None
    files = {file.path: Pin(file.sha256, file.size, file.executable) for file in info.files}
    if problem := _problem(info, handle, version, files):
        raise Failure(f"{distrusted}: {problem}.")
    approved = [number for number in info.versions if number in info.approvedVersions]
    return Release(
        registry=registry,
        handle=handle,
        version=info.version,
        versions=info.versions,
        yanked=info.yanked,
        approved=approved,
        manifest=info.manifest,
        analysis=info.analysis,
        files=files,
        changelog_file=_changelog(info.changelog),
        status=Status(
            handle,
            info.version,
            yanked=info.version in info.yanked,
            yank_reason=info.yankReason,
            deprecation=info.deprecation,
            successor=info.successor,
            approved=info.approved,
            last_approved=last_approved(approved, info.yanked),
        ),
    )


def fetch_if_there(registry: str, handle: str, version: str | None) -> Release | None:
    """None where the registry has blocked that version, or no longer knows it."""
    try:
        return fetch_release(registry, handle, version)
    except Refused as refusal:
        if refusal.status in (404, 410):
            return None
        raise


def download(registry: str, handle: str, version: str, pins: Pins, progress: Progress) -> FileSet:
    """Each file's bytes, checked against its pin."""

    def fetch(path: str) -> File:
        pin = pins[path]
        url = f"/w/{handle}/{version}/raw/{quote(path)}"
        # The slack leaves room for an error page in place of a small file.
        reply = Registry(registry).get(url, limit=pin.size + 64 * limits.KIB, on_progress=progress)
        return verified(reply.body, pin, f"{path} of {handle} {version}")

    return dict(zip(pins, in_parallel(fetch, pins), strict=True))


def verified(content: bytes, pin: Pin, name: str) -> File:
    file = File(content, pin.executable)
    if (file.sha256, len(content)) != (pin.sha256, pin.size):
        raise Failure(f"{name} does not match its SHA-256 and size. Nothing was changed.")
    return file


def download_installed(
    installed: Installed, paths: Iterable[str], fetch: Callable[[Pins], FileSet]
) -> FileSet:
    """Some files of an installed workflow, as they were written then."""
    sources = {path: published_path(path, installed.folder) for path in paths}
    pins = installed.published_files
    wanted = {source: pins[source] for source in sources.values()}
    published, files = fetch(wanted), {}
    for path, source in sources.items():
        pin = installed.files[path]
        insertions = {int(offset): text for offset, text in pin.insertions.items()}
        files[path] = with_insertions(published[source], insertions)
        if files[path].sha256 != pin.sha256:
            raise Failure(
                f"The lockfile's insertions for {path} do not give its SHA-256. "
                "Restore the lockfile from git."
            )
    return files


def _problem(info: wire.VersionInfo, handle: str, version: str | None, files: Pins) -> str | None:
    if info.handle != handle:
        return f"it describes {quoted(info.handle)}"
    if not all(map(versions.is_version, [info.version, *info.versions])):
        return "it has a version that is not a semantic version"
    if version and not _same(info.version, version):
        return f"it is version {info.version}, not {version}"
    if not files or len(files) != len(info.files):
        return "it lists a file twice, or none at all"
    return pins_problem(files)


def _changelog(file: wire.FileInfo | None) -> Pins:
    if file and changelog.path_among([file.path]) and 0 <= file.size <= limits.README_BYTES:
        return {file.path: Pin(file.sha256, file.size)}
    return {}


def _same(one: str, other: str) -> bool:
    return versions.precedence(one) == versions.precedence(other)
