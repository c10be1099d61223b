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

from marketplace.site.common.caching import keep_no_copy
from marketplace.site.common.outages import Outage, outage_of
from marketplace.site.common.revision import Revision
from marketplace.site.search import heap, storage
from marketplace.site.search.lookup import Lookup
from marketplace.site.search.shelf import Damaged
from marketplace.site.search.snapshot import Snapshot

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_snapshot: Snapshot | None = None
_threads = threading.Lock()


def ask(question: Callable[[Lookup], Answer]) -> Answer:
    """Put a question to the index as of now."""
    snapshot = _snapshot
    if not snapshot or not snapshot.serves(_folder(), Revision.current()):
        snapshot = catch_up()
    try:
        return question(Lookup(snapshot))
    except Damaged:
        return question(Lookup(catch_up()))


def catch_up() -> Snapshot:
    """Apply what has changed, or rebuild if the index is missing, damaged or of other data."""
    global _snapshot
    with _locked() as folder:
        # Read under the lock, or another process's newer index would look like a restored backup.
        revision = Revision.current()
        if _snapshot and _snapshot.serves(folder, revision) and _snapshot.is_intact():
            return _snapshot  # another thread has just seen to it
        try:
            storage.catch_up(folder, revision)
            _snapshot = Snapshot.open(folder, _snapshot)
        except (OSError, ValueError) as error:
            if outage_of(error) is Outage.DISK:
                logger.exception("The disk is full, so search may lack the latest changes.")
                keep_no_copy()
            else:
                if folder.exists():
                    logger.warning("Rebuilding the search index: %s", error)
                _snapshot = None  # its memory is better spent on building
                storage.build(folder, revision)
            _snapshot = Snapshot.open(folder, _snapshot)
        return _snapshot


def rebuild() -> None:
    """Build the index afresh from the database."""
    global _snapshot
    with _locked() as folder:
        storage.build(folder, Revision.current())
        _snapshot = Snapshot.open(folder, None)


def forget_answers() -> None:
    if _snapshot:
        _snapshot.answers.clear()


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
    heap.trim()
