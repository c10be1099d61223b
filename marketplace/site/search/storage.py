"""The index's folder: tantivy's files, and a record of their revision and checksums.

Whoever writes here holds the host's lock.
"""

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from zlib import crc32

from django.db.models import Max, QuerySet
from tantivy import Index

from marketplace.core.base.limits import MIB
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common.revision import RevisionId
from marketplace.site.indexing.models import Repository
from marketplace.site.search import schema, writer
from marketplace.site.search.documents import documents

_RECORD, _META = "record.json", "meta.json"
_SEGMENT_SUFFIXES = (".term", ".idx", ".pos", ".store", ".fast", ".fieldnorm", ".del")
# Every commit adds a segment, and every eighth segment sets off a slow merge. Writing the last
# few packages again each time empties their segment, so that merges come so much less often.
_REWRITTEN_PACKAGES = 8
_SPARE_IDS = 1_000
BULK_PACKAGES = 2_000  # from so many on, writing is worth a process of its own


class Unusable(ValueError):
    """The folder holds no index that can be brought up to date."""


@dataclass(frozen=True)
class Record:
    schema: int
    epoch: str
    revision: int
    settled: int  # the revision after which packages are written again with each change
    offset: int  # as `Table.offset`
    build: str = field(default_factory=secrets.token_hex)
    # The newest version then published. A restored backup lacks it, whatever its revision.
    newest_version: tuple[int, str] | None = None
    files: dict[str, list[int]] = field(default_factory=dict)  # each one's `stat` and checksum

    @classmethod
    def of_new_index(cls, revision: RevisionId) -> Self:
        return cls(schema.VERSION, revision.epoch, revision.number, revision.number, _new_offset())

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls(**json.loads((folder / _RECORD).read_bytes()))
        except TypeError as error:
            raise Unusable("another release built it, or its record is malformed") from error

    def write(self, folder: Path) -> None:
        draft = folder / f"{_RECORD}.new"
        draft.write_text(json.dumps(vars(self)))
        draft.replace(folder / _RECORD)


def stat(path: str | Path) -> list[int]:
    found = os.stat(path)  # noqa: PTH116 (every search asks, and a Path takes twice as long)
    return [found.st_size, found.st_mtime_ns]


def catch_up(folder: Path, revision: RevisionId, checked_build: str) -> Record:
    """Unless it is the build already checked, every file is compared with its checksum."""
    record = Record.read(folder)
    _check_source(record, revision)
    _check_files(record, folder, revision, read_all=record.build != checked_build)
    if record.revision == revision.number:
        return record
    if Package.objects.filter(pk__gte=record.offset).exists():
        if Repository.objects.filter(revision__gt=0).exists():
            raise Unusable("packages have used up the ids below the repositories'")
        record = replace(record, offset=_new_offset())
    packages = Package.objects.filter(revision__gt=record.settled)
    repositories = Repository.objects.filter(revision__gt=record.settled)
    if any(it.filter(revision__gt=record.revision).exists() for it in (packages, repositories)):
        _write(folder, packages, repositories, record.offset, revision)
    changed = packages.count() + repositories.count()
    settled = revision.number if changed >= _REWRITTEN_PACKAGES else record.settled
    return _close(folder, replace(record, revision=revision.number, settled=settled))


def build(folder: Path, revision: RevisionId) -> Record:
    """Build beside the old index, which goes on serving until the new one is whole."""
    draft = folder.with_name(f"{folder.name}.new")
    _remove(draft)
    draft.mkdir(parents=True)
    try:
        with _naming_a_full_disk(draft):
            Index(schema.SCHEMA, str(draft)).config_reader(reload_policy="manual")
        record = Record.of_new_index(revision)
        listed = Package.objects.listed(), Repository.objects.listed()
        _write(draft, *listed, record.offset, revision)
        record = _close(draft, record)
        _remove(folder)
        draft.rename(folder)
    finally:
        _remove(draft)
    return record


def opened(folder: Path) -> Index:
    index = Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    return index


def _new_offset() -> int:
    """Ids must be dense, since arrays are indexed by them. This leaves room for half as many."""
    last: int = Package.objects.aggregate(last=Max("pk"))["last"] or 0
    return last + last // 2 + _SPARE_IDS


def _check_source(record: Record, revision: RevisionId) -> None:
    if record.schema != schema.VERSION:
        raise Unusable("another release built it")
    if record.epoch != revision.epoch:
        raise Unusable("it is of another database")
    if record.revision > revision.number or not _was_published(record.newest_version):
        raise Unusable("it holds changes that the database does not")


def _was_published(version: tuple[int, str] | None) -> bool:
    return not version or Version.objects.filter(pk=version[0], created_at=version[1]).exists()


def _check_files(record: Record, folder: Path, revision: RevisionId, read_all: bool) -> None:
    """A writer that was killed may have committed and merged, but never alters a segment."""
    present = {path.name: path for path in _files(folder)}
    segments = {path.stem for path in present.values()}
    for name, (*written, checksum) in record.files.items():
        path = folder / name
        if name == _META and record.revision < revision.number:
            continue
        if name not in present:
            if path.stem in segments:
                raise Unusable(f"{name} is missing")
        elif stat(path) != written or (read_all and _checksum(path) != checksum):
            raise Unusable(f"{name} was altered")


def _files(folder: Path) -> list[Path]:
    return [it for it in folder.iterdir() if it.suffix in _SEGMENT_SUFFIXES or it.name == _META]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(MIB):
            checksum = crc32(block, checksum)
    return checksum


def _write(
    folder: Path,
    packages: QuerySet[Package],
    repositories: QuerySet[Repository],
    offset: int,
    revision: RevisionId,
) -> None:
    written = documents(packages, repositories, offset)
    with _naming_a_full_disk(folder):
        if packages.count() + repositories.count() >= BULK_PACKAGES:
            writer.write_in_child(folder, written, revision.number)
        else:
            writer.write(opened(folder), written, revision.number)


@contextmanager
def _naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Tantivy raises ValueError for everything, and at times says only that a thread failed."""
    try:
        yield
    except ValueError as error:
        message = os.strerror(errno.ENOSPC)
        if message in str(error) or shutil.disk_usage(folder).free < MIB:
            raise OSError(errno.ENOSPC, message) from error
        raise


def _close(folder: Path, record: Record) -> Record:
    newest = Version.objects.order_by("-pk").values_list("pk", "created_at").first()
    known = {name: it for name, it in record.files.items() if name != _META}
    record = replace(
        record,
        newest_version=(newest[0], newest[1].isoformat()) if newest else None,
        files={it.name: known.get(it.name) or [*stat(it), _checksum(it)] for it in _files(folder)},
    )
    # Written last: after a crash the same changes are applied again, to the same effect.
    record.write(folder)
    return record


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
