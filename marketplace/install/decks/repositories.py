"""Decks and apps in git: SemVer tags are their versions, and a commit pins each."""

from collections.abc import Iterator
from contextlib import contextmanager

from marketplace.core.base import limits, versions
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.git.remote import Remote
from marketplace.core.base.git.values import Bounds, Refs
from marketplace.core.base.text import quoted
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.reading import manifest_name, parse_manifest
from marketplace.install.decks.records import GIT, Record

_BOUNDS = Bounds(
    seconds=limits.DECK_GIT_SECONDS,
    fetched_bytes=limits.DECK_UNPACKED_BYTES,
    files=limits.DECK_FILES,
    file_bytes=limits.DECK_UNPACKED_BYTES,
)


def open_repository(url: str) -> Remote:
    return Remote(url, hosts=None, bounds=_BOUNDS)


def version_tags(refs: Refs) -> dict[str, str]:
    """Each tag that is a version, by that version."""
    tags: dict[bytes, str] = {}
    for tag in sorted(refs.tags):
        if versions.is_version(version := tag.removeprefix("v")):
            first = tags.setdefault(versions.precedence(version), tag)
            if refs.tags[first] != refs.tags[tag]:
                raise Failure(f"The tags {first} and {tag} are one version on different commits.")
    return {tag.removeprefix("v"): tag for tag in tags.values()}


def tagged_versions(name: str, url: str) -> list[Record]:
    with error_context(f"{name} from {without_credentials(url)}"), open_repository(url) as remote:
        refs = remote.refs()
        tags = version_tags(refs)
        remote.fetch([refs.tags[tag] for tag in tags.values()])
        found = (_tagged(remote, name, tag, refs.tags[tag]) for tag in tags.values())
        return [record for record in found if record]


def commit_files(url: str, commit: str, *, whole: bool) -> FileSet:
    """Unless `whole`, only the manifest and src/: nothing else can then stop an install."""
    with open_repository(url) as remote:
        if whole:
            return remote.files(commit, skip_links=True)
        source = remote.files(commit, "src", skip_links=True)
        return _manifest_file(remote, commit) | {f"src/{p}": file for p, file in source.items()}


def manifest_in(files: FileSet, *, check_entries: bool = False) -> Manifest | None:
    file = manifest_name(files)
    return parse_manifest(file, files[file].content, check_entries=check_entries) if file else None


@contextmanager
def error_context(subject: str) -> Iterator[None]:
    """Say whose fault it is: a bare "deck.toml:3" would pass for the project's own."""
    try:
        yield
    except InvalidPackage as refusal:
        first = next(finding for finding in refusal.findings if finding.severity == "error")
        place = f"{first.place}: " if first.line else ""
        raise Failure(f"{subject}: {place}{first.message}") from None
    except Failure as failure:
        raise Failure(f"{subject}: {failure}") from None


def _tagged(remote: Remote, name: str, tag: str, commit: str) -> Record | None:
    with error_context(f"tag {tag}"):
        manifest = manifest_in(_manifest_file(remote, commit))
        if manifest is None or manifest.name != name:
            return None
        version = tag.removeprefix("v")
        if manifest.version.partition("+")[0] != version.partition("+")[0]:
            raise Failure(f"Its manifest gives another version, {quoted(manifest.version)}.")
    return Record(
        name,
        version,
        remote.url,
        GIT,
        ref=tag,
        commit=commit,
        engines=manifest.engines,
        requires=manifest.decks,
        capabilities=manifest.capabilities,
        conflicts=manifest.conflicts,
        description=manifest.description,
    )


def _manifest_file(remote: Remote, commit: str) -> FileSet:
    name = manifest_name(remote.entries(commit))
    file = remote.read(commit, name) if name else None
    return {name: file} if name and file else {}
