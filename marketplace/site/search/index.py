"""This host's search index: derived from the database, and caught up before every answer."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from filelock import FileLock
from tantivy import Index

from marketplace.site.catalog.models import Package
from marketplace.site.common.caching import current_revision, depends_on_catalogue, keep_no_copy
from marketplace.site.common.outages import Outage, outage_of
from marketplace.site.common.revision import Revision, RevisionId
from marketplace.site.indexing.models import Repository
from marketplace.site.search import schema, storage, writer
from marketplace.site.search.documents import documents
from marketplace.site.search.snapshot import Snapshot

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_snapshot: Snapshot | None = None
_threads = threading.Lock()


def ask(question: Callable[[Snapshot], Answer]) -> Answer:
    """Put a question to the index as of now."""
    depends_on_catalogue()
    snapshot = _snapshot
    if not snapshot or not snapshot.serves(_folder(), current_revision()):
        snapshot = catch_up()
    try:
        return question(snapshot)
    except BaseException as problem:
        if not _may_be_damage(problem):
            raise
    return question(catch_up(suspect=snapshot))


def catch_up(suspect: Snapshot | None = None) -> Snapshot:
    """Apply what has changed, or rebuild if the index is missing, damaged or of other data."""
    global _snapshot
    with _locked() as folder:
        # Read under the lock, or another process's newer index would look like a restored backup.
        revision = Revision.current()
        if _snapshot and (_snapshot is suspect or _snapshot.folder != folder):
            _snapshot = None
        if not _snapshot or not _snapshot.serves(folder, revision):
            try:
                _snapshot = _brought_up(folder, revision, _snapshot)
            except OSError as error:
                if outage_of(error) is not Outage.DISK:
                    raise
                logger.exception("The disk is full, so the search index cannot be written.")
                try:
                    _snapshot = _without_writing(folder, revision, _snapshot)
                except (OSError, ValueError):  # no older index either, so the answer is a 503
                    raise error from None
        return _snapshot


def rebuild() -> None:
    """Build the index afresh from the database."""
    global _snapshot
    with _locked() as folder:
        _snapshot = Snapshot.open(folder, storage.build(folder, Revision.current()))


def _brought_up(folder: Path, revision: RevisionId, previous: Snapshot | None) -> Snapshot:
    try:
        record = storage.catch_up(folder, revision, previous.record.build if previous else "")
        return Snapshot.open(folder, record, previous)
    except BaseException as problem:
        if outage_of(problem) or not _may_be_damage(problem):
            raise
        if folder.exists():
            logger.warning("Rebuilding the search index: %s", problem)
    return Snapshot.open(folder, storage.build(folder, revision))


def _without_writing(folder: Path, revision: RevisionId, previous: Snapshot | None) -> Snapshot:
    """A small catalogue is indexed in memory. A large one is searched as it was, and says so."""
    packages, repositories = Package.objects.listed(), Repository.objects.listed()
    if packages.count() + repositories.count() < storage.BULK_PACKAGES:
        index, record = Index(schema.SCHEMA), storage.Record.of_new_index(revision)
        writer.write(index, documents(packages, repositories, record.offset), revision.number)
        index.reload()
        return Snapshot(folder, record, index.searcher())
    keep_no_copy()
    if previous and previous.is_behind and previous.is_intact():
        return previous
    snapshot = Snapshot.open(folder, storage.Record.read(folder))
    snapshot.is_behind = True
    return snapshot


def _may_be_damage(problem: BaseException) -> bool:
    """Bad bytes make tantivy raise ValueError or panic, and a panic's class cannot be imported."""
    is_bad_data = isinstance(problem, OSError | ValueError | LookupError)
    return is_bad_data or type(problem).__name__ == "PanicException"


def _folder() -> Path:
    return _index_in(settings.DATA_DIR)


@lru_cache(maxsize=1)  # every search asks, and a new Path is slow to compare
def _index_in(data: Path) -> Path:
    return data / "index"


@contextmanager
def _locked() -> Iterator[Path]:
    folder = _folder()
    # Beside the folder, so that deleting the index does not break the lock.
    with _threads, FileLock(folder.with_suffix(".lock"), poll_interval=0.002):
        yield folder
