"""The index's folder: tantivy's files, and a record of how far they have got.

Whoever writes here holds the host's lock.
"""

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tantivy import Document, Index, Searcher

from marketplace.core.base.limits import MIB
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common.revision import RevisionId
from marketplace.site.search import bulk, schema, words

_RECORD = "record.json"
_MAPPED = (".term", ".idx", ".fast", ".fieldnorm", ".del")
_WRITER_BYTES = 32 * MIB
# The writer queues documents by number, not size. Committing now and then bounds its memory.
_CHARACTERS_PER_COMMIT = 8 * MIB
# Every commit adds a segment, and every eighth segment sets off a slow merge. Writing the last
# few packages again each time empties their segment, so that merges come so much less often.
_REWRITTEN_PACKAGES = 8
BULK_PACKAGES = 2_000  # from so many on, building is worth a process of its own

# Each file's size and time of change, by name.
Files = dict[str, list[int]]


class Unusable(ValueError):
    """The folder holds no index that can be brought up to date."""


@dataclass(frozen=True)
class Record:
    schema: int
    epoch: str
    revision: int
    settled: int  # the revision after which packages are written again with each change
    build: str = field(default_factory=secrets.token_hex)
    # The newest version then published. A restored backup lacks it, whatever its revision.
    witness: tuple[int, str] | None = None
    files: Files = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls(**json.loads((folder / _RECORD).read_bytes()))
        except TypeError as error:
            raise Unusable("its record is malformed") from error

    def write(self, folder: Path) -> None:
        draft = folder / f"{_RECORD}.new"
        draft.write_text(json.dumps(vars(self)))
        draft.replace(folder / _RECORD)


def segment_files(folder: Path) -> Files:
    """Those files that tantivy writes once, and that searches read through a mapping."""
    return {it.name: fingerprint(str(it)) for it in folder.iterdir() if it.suffix in _MAPPED}


def fingerprint(path: str) -> list[int]:
    stat = os.stat(path)  # noqa: PTH116 (every search asks, and a Path takes twice as long)
    return [stat.st_size, stat.st_mtime_ns]


def catch_up(folder: Path, revision: RevisionId) -> None:
    record = Record.read(folder)
    _check(record, folder, revision)
    if record.revision == revision.number:
        return
    changed = Package.objects.filter(revision__gt=record.settled)
    settled = revision.number if changed.count() >= _REWRITTEN_PACKAGES else record.settled
    index = words.configured(Index.open(str(folder)))
    record = replace(record, revision=revision.number, settled=settled)
    with _naming_a_full_disk(folder):
        _write(index, schema.rows(changed))
    _close(folder, record)


def build(folder: Path, revision: RevisionId) -> None:
    """Build beside the old index, which goes on serving until the new one is whole."""
    draft = folder.with_name(f"{folder.name}.new")
    _remove(draft)
    draft.mkdir(parents=True)
    try:
        listed = Package.objects.listed()
        with _naming_a_full_disk(draft):
            index = words.configured(Index(schema.SCHEMA, str(draft)))
            if listed.count() >= BULK_PACKAGES:
                bulk.fill(draft, map(schema.document, schema.rows(listed)))
            else:
                _write(index, schema.rows(listed))
        _close(draft, Record(schema.VERSION, revision.epoch, revision.number, revision.number))
        _remove(folder)
        draft.rename(folder)
    finally:
        _remove(draft)


def searcher(folder: Path) -> Searcher:
    return words.configured(Index.open(str(folder))).searcher()


def _check(record: Record, folder: Path, revision: RevisionId) -> None:
    if record.schema != schema.VERSION:
        raise Unusable("another release built it")
    if record.epoch != revision.epoch:
        raise Unusable("it is of another database")
    if record.revision > revision.number or not _was_published(record.witness):
        raise Unusable("it holds changes that the database does not")
    # Files come and go where a writer was killed, but none is ever rewritten.
    files = segment_files(folder)
    if any(files.get(name, written) != written for name, written in record.files.items()):
        raise Unusable("its files were altered")


def _was_published(witness: tuple[int, str] | None) -> bool:
    return not witness or Version.objects.filter(pk=witness[0], created_at=witness[1]).exists()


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


def _write(index: Index, rows: Iterable[schema.Row]) -> None:
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    try:
        queued = 0
        for row in rows:
            writer.delete_documents_by_term("pk", row["pk"])
            if row["is_listed"]:
                writer.add_document(Document.from_dict(schema.document(row), schema.SCHEMA))
                queued += len(row["readme_text"]) + len(row["description"])
            if queued > _CHARACTERS_PER_COMMIT:
                writer.commit()
                queued = 0
        writer.commit()
    finally:
        writer.wait_merging_threads()  # which also releases it


def _close(folder: Path, record: Record) -> None:
    newest = Version.objects.order_by("-pk").values_list("pk", "created_at").first()
    witness = (newest[0], newest[1].isoformat()) if newest else None
    # Written last: after a crash the same changes are applied again, to the same effect.
    replace(record, witness=witness, files=segment_files(folder)).write(folder)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
