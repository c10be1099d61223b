"""Fetching decks and apps: archives by checksum, and git repositories by tag and commit."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from marketplace.core.base import limits, versions
from marketplace.core.base.archives import ArchiveLimits, pack, unpack, without_wrapper
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Failure, InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.git.remote import Remote
from marketplace.core.base.git.values import GitLimits, Refs
from marketplace.core.base.text import quoted
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.protocol import GIT, REPORTS_HEADER
from marketplace.core.decks.reading import manifest_name, parse_manifest
from marketplace.install.client.registry import Refused, fetch_archive
from marketplace.install.decks.cache import Cache, checksum_of
from marketplace.install.decks.lockfile import DeckVersion
from marketplace.install.decks.status import (
    is_site_download,
    note_blocked,
    note_download,
    require_unblocked,
)

_ALLOWANCE = ArchiveLimits(
    limits.DECK_ARCHIVE_BYTES, limits.DECK_UNPACKED_BYTES, limits.DECK_FILES, skip_links=True
)
_BOUNDS = GitLimits(
    seconds=limits.DECK_GIT_SECONDS,
    fetched_bytes=limits.DECK_UNPACKED_BYTES,
    files=limits.DECK_FILES,
    file_bytes=limits.DECK_UNPACKED_BYTES,
)


def download(record: DeckVersion, cache: Cache, *, offline: bool, whole: bool = False) -> FileSet:
    """A version's files, through the cache. From git, only the manifest and src/ unless `whole`."""
    archive = cache.archive(_checksum(record, cache, whole))
    if archive is None and offline:
        raise Failure("It is not in the cache. Run the command once without --offline.")
    if archive is None and record.kind == GIT:
        archive = pack(commit_files(record.url, record.commit, whole=whole))
        cache.keep_note(_subject(record, whole), cache.keep_archive(archive))
    elif archive is None:
        archive = _verified(record, cache)
        cache.keep_archive(archive)
    files = unpack(io.BytesIO(archive), _ALLOWANCE, unwrap=False)
    # An archive may hold nothing but src/, which is then no wrapper.
    is_at_root = record.kind == GIT or Manifest(record.name).entrypoint in files
    return files if is_at_root else without_wrapper(files)


def is_cached(record: DeckVersion, cache: Cache) -> bool:
    return cache.has_archive(_checksum(record, cache, whole=False))


def _verified(record: DeckVersion, cache: Cache) -> bytes:
    headers = {"Accept-Encoding": "identity"}  # the checksum is of the compressed bytes
    if is_site_download(record):
        headers[REPORTS_HEADER] = "yes"  # `client/counting.py` tells the site of the install
    try:
        reply = fetch_archive(
            "GET", record.url, record.registry, headers=headers, limit=limits.DECK_ARCHIVE_BYTES
        )
    except Refused as refusal:
        if refusal.status == 410 and is_site_download(record):
            note_blocked(cache, record.registry, record.name, record.version)
            require_unblocked(cache, [record])
        raise
    if (found := checksum_of(reply.body)) != record.checksum:
        raise Failure(
            f"The download does not match its checksum, so it was not unpacked.\n"
            f"  from      {record.url}\n  expected  {record.checksum}\n  received  {found}"
        )
    note_download(cache, record, reply.headers)
    return reply.body


def _checksum(record: DeckVersion, cache: Cache, whole: bool) -> str:
    return str(cache.note(_subject(record, whole))) if record.kind == GIT else record.checksum


def _subject(record: DeckVersion, whole: bool) -> str:
    return f"exported {'whole' if whole else 'modules'} {record.commit} {record.url}"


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


def tagged_versions(name: str, url: str) -> list[DeckVersion]:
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
    """Prefix errors with the deck's name, or "deck.toml:3" would seem to be the project's."""
    try:
        yield
    except InvalidPackage as refusal:
        first = next(finding for finding in refusal.findings if finding.severity == "error")
        place = f"{first.place}: " if first.line else ""
        raise Failure(f"{subject}: {place}{first.message}") from None
    except Failure as failure:
        raise Failure(f"{subject}: {failure}") from None


def _tagged(remote: Remote, name: str, tag: str, commit: str) -> DeckVersion | None:
    with error_context(f"tag {tag}"):
        manifest = manifest_in(_manifest_file(remote, commit))
        if manifest is None or manifest.name != name:
            return None
        version = tag.removeprefix("v")
        if manifest.version.partition("+")[0] != version.partition("+")[0]:
            raise Failure(f"Its manifest gives another version, {quoted(manifest.version)}.")
    return DeckVersion(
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
