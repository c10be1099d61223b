"""The files of a pinned version, from the cache or else from where its record says."""

import io

from marketplace.core.base import limits
from marketplace.core.base.archives import Allowance, pack, unpack, without_wrapper
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import FileSet
from marketplace.core.decks.manifest import Manifest
from marketplace.install.client.registry import Refused, fetch
from marketplace.install.decks.cache import Cache, checksum_of
from marketplace.install.decks.records import GIT, Record
from marketplace.install.decks.repositories import commit_files
from marketplace.install.decks.standing import (
    is_site_download,
    note_blocked,
    note_download,
    require_unblocked,
)

_ALLOWANCE = Allowance(
    limits.DECK_ARCHIVE_BYTES, limits.DECK_UNPACKED_BYTES, limits.DECK_FILES, skip_links=True
)


def download(record: Record, cache: Cache, *, offline: bool, whole: bool = False) -> FileSet:
    """`whole` asks a git repository for more than the manifest and src/."""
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


def is_cached(record: Record, cache: Cache) -> bool:
    return cache.has_archive(_checksum(record, cache, whole=False))


def _verified(record: Record, cache: Cache) -> bytes:
    plain = {"Accept-Encoding": "identity"}  # the checksum is of the compressed bytes
    try:
        reply = fetch("GET", record.url, headers=plain, limit=limits.DECK_ARCHIVE_BYTES)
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


def _checksum(record: Record, cache: Cache, whole: bool) -> str:
    return str(cache.note(_subject(record, whole))) if record.kind == GIT else record.checksum


def _subject(record: Record, whole: bool) -> str:
    return f"{'whole' if whole else 'modules'} {record.commit} {record.url}"
