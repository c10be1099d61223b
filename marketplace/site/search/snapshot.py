"""The index as one process sees it at one revision."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tantivy import Searcher

from marketplace.site.common.revision import RevisionId
from marketplace.site.search import keeping, storage, table_file
from marketplace.site.search.stock import Stock
from marketplace.site.search.table import Table

# The pages that tantivy has read stay mapped, and count as the process's memory, until the index
# is opened again. So it is, after this many searches.
SEARCHES_PER_OPENING = 400


@dataclass
class Snapshot:
    folder: Path
    record: storage.Record
    files: storage.Files  # by whole path
    searcher: Searcher
    table: Table
    stock: Stock
    table_file: list[int] | None  # its fingerprint, which changes when another process saves
    answers: dict[Hashable, Any] = field(default_factory=dict)
    searches: int = 0  # that have asked tantivy

    @classmethod
    def open(cls, folder: Path, previous: Self | None) -> Self:
        record, searcher = storage.Record.read(folder), storage.searcher(folder)
        path = folder / table_file.NAME
        is_same_build = previous and previous.record.build == record.build
        kept = previous._kept(path) if previous and is_same_build else keeping.loaded(path)
        table, stock = keeping.brought_up(kept, path, searcher, record.revision)
        if not kept or stock.shelf is not kept[1].shelf:  # building reads nearly every page
            searcher = storage.searcher(folder)
        files = {str(folder / name): it for name, it in storage.segment_files(folder).items()}
        return cls(folder, record, files, searcher, table, stock, _fingerprint(path))

    def serves(self, folder: Path, revision: RevisionId) -> bool:
        ours = (self.folder, self.record.epoch, self.record.revision)
        is_current = ours == (folder, revision.epoch, revision.number)
        return is_current and self.searches < SEARCHES_PER_OPENING

    def is_intact(self) -> bool:
        # RevisionId a mapped file that has been cut short would kill the process.
        try:
            is_whole = all(storage.fingerprint(path) == it for path, it in self.files.items())
        except OSError:
            return False
        return is_whole and not self.stock.shelf.is_damaged

    def _kept(self, path: Path) -> keeping.Kept | None:
        """What the next snapshot starts from."""
        if self.stock.shelf.is_damaged:
            return None
        if self.table_file != _fingerprint(path):
            return keeping.loaded(path)
        return self.table, self.stock


def _fingerprint(path: Path) -> list[int] | None:
    return storage.fingerprint(str(path)) if path.exists() else None
