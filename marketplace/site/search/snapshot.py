"""The index as one process sees it at one revision."""

import threading
from array import array
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Self, cast

from cachetools import LRUCache
from pyroaring import BitMap
from tantivy import DocAddress, Order, Query, Searcher, SearchResult

from marketplace.core.base.limits import KIB, MIB
from marketplace.site.common.revision import RevisionId
from marketplace.site.search import schema, storage
from marketplace.site.search.table import BOOST, BOOST_UNIT, Table
from marketplace.site.search.vectors import Vectors

# Fields, each with values. A package that holds any one of them matches.
Terms = tuple[tuple[str, tuple[str, ...]], ...]

_CACHE_BYTES = 16 * MIB
_cache_lock = threading.Lock()


class Snapshot:
    def __init__(
        self, folder: Path, record: storage.Record, searcher: Searcher, previous: Self | None = None
    ) -> None:
        """`previous` is an earlier snapshot of the same build, whose work is carried forward."""
        self.folder, self.record, self.searcher = folder, record, searcher
        self.is_behind = False  # the database has changes that could not be written
        self._files = {str(folder / name): it[:-1] for name, it in record.files.items()}
        since = previous.record.revision if previous else -1
        table = previous.table if previous else Table()
        if table.offset != record.offset:
            table = replace(table, offset=record.offset)
        self.table: Table = table.updated(searcher, since)
        self.vectors: Vectors = previous.vectors if previous else Vectors()
        # Handing over 100,000 matches takes tantivy 25 ms, so the sets in use are kept.
        self._cache: LRUCache[Terms, tuple[int, BitMap]] = (
            previous._cache if previous else LRUCache(_CACHE_BYTES, _bytes_of)
        )

    @classmethod
    def open(cls, folder: Path, record: storage.Record, previous: Self | None = None) -> Self:
        same_build = previous if previous and previous.record.build == record.build else None
        return cls(folder, record, storage.opened(folder).searcher(), same_build)

    def serves(self, folder: Path, revision: RevisionId) -> bool:
        ours = (self.folder, self.record.epoch, self.record.revision)
        return ours == (folder, revision.epoch, revision.number) and self.is_intact()

    def is_intact(self) -> bool:
        # Reading a mapped file that has been cut short would kill the process.
        try:
            return all(storage.stat(path) == it for path, it in self._files.items())
        except OSError:
            return False

    @cached_property
    def size(self) -> int:
        """How many documents BM25 reckons with, replaced ones included."""
        return self.searcher.doc_freq(schema.FILTER, schema.ANY)

    @cached_property
    def listed(self) -> BitMap:
        return self.table.listed

    @cached_property
    def approved(self) -> BitMap:
        """The packages that have an approved version, which need not be their latest."""
        return self.holding(schema.FILTER, schema.APPROVED)

    @cached_property
    def filters(self) -> dict[str, dict[str, BitMap]]:
        """The packages for each value of each filter."""
        filters: dict[str, dict[str, BitMap]] = {}
        for term, _ in self.searcher.terms_with_prefix(schema.FILTER, ""):
            name, _, value = term.partition(":")
            if value and (packages := self.holding(schema.FILTER, term)):
                filters.setdefault(name, {})[value] = packages
        return filters

    def holding(self, field: str, value: str) -> BitMap:
        """The set is shared: do not alter it."""
        return self._kept(((field, (value,)),))

    def holding_any(self, terms: Terms) -> BitMap:
        """Each field's set is kept apart, so that a word's serves wherever the word stands."""
        return BitMap().union(*(self._kept((it,)) for it in terms))

    def _kept(self, terms: Terms) -> BitMap:
        revision = self.record.revision
        with _cache_lock:
            read_at, packages = self._cache.get(terms, (None, None))
        if packages is not None and read_at == revision:
            return packages
        if packages is not None and read_at is not None and read_at < revision:
            changes = schema.all_of([query_for(terms), schema.written_after(read_at)])
            changed = self.table.written_after(read_at)
            packages = (packages - changed) | self.matching(changes, len(changed))
        else:
            packages = self._all_holding(terms)
        with _cache_lock:
            self._cache[terms] = revision, packages
        return packages

    def _all_holding(self, terms: Terms) -> BitMap:
        """Each match costs time, so where most packages match, ask for those that do not."""
        query, count = query_for(terms), self.at_most(terms)
        if 2 * count > len(self.listed) and 2 * (count := self.total(query)) > len(self.listed):
            others = schema.all_of([schema.term(schema.FILTER, schema.LISTED)], but_none_of=[query])
            return self.listed - self.matching(others, len(self.listed) - count)
        return self.matching(query, count)

    def count(self, field: str, value: str) -> int:
        """How many documents BM25 takes to hold the term, or 0 if all of those are gone."""
        size = self.searcher.doc_freq(field, value)
        if not size or size > self.size - self.searcher.num_docs:
            return size
        return size if self.searcher.search(schema.term(field, value), 1, False).hits else 0

    def total(self, query: Query) -> int:
        return int(self.searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def at_most(self, terms: Terms) -> int:
        return sum(self.searcher.doc_freq(field, it) for field, values in terms for it in values)

    def matching(self, query: Query, at_most: int) -> BitMap:
        """A close bound saves time, since each segment makes room for that many."""
        if not at_most:
            return BitMap()
        return _as_set(self._by_id(query, min(at_most, self.size), count=False))

    def few_matching(self, query: Query, at_most: int) -> BitMap | None:
        """None if there are more. Finding matches is quick; it is handing them over that is not."""
        found = self._by_id(query, max(at_most, 1), count=True)
        return _as_set(found) if found.count <= at_most else None  # type: ignore[attr-defined]

    def _by_id(self, query: Query, limit: int, count: bool) -> SearchResult:
        return self.searcher.search(query, limit, count, order_by_field="id", order=Order.Asc)

    def best(self, query: Query, limit: int, offset: int = 0) -> dict[int, float]:
        """Packages by descending score, which counts their installs too."""
        found = self.searcher.search(query, limit, False, offset=offset, weight_by_field="weight")
        return dict(zip(self._ids(found.hits), map(itemgetter(0), found.hits), strict=True))

    def roughly_best(self, query: Query, limit: int) -> dict[int, float]:
        """Picked by BM25 alone, which lets tantivy skip most matches, and then scored alike."""
        hits = self.searcher.search(query, limit, False).hits
        if len(hits) == limit and hits[limit // 4][0] == hits[-1][0]:  # only installs can pick
            return self.best(query, limit)
        ids = self._ids(hits)
        scores = self.table.columns[BOOST, ids] / BOOST_UNIT * [score for score, _ in hits]
        return dict(zip(ids, scores.tolist(), strict=True))

    def _ids(self, hits: list[tuple[float, DocAddress]]) -> list[int]:
        return cast(list[int], self.searcher.fast_field_values("id", [it for _, it in hits]))


def query_for(terms: Terms) -> Query:
    queries = [schema.one_of(field, values) for field, values in terms]
    return queries[0] if len(queries) == 1 else schema.any_of(queries)


def _as_set(found: SearchResult) -> BitMap:
    return BitMap(array("I", map(itemgetter(0), found.hits)), optimize=False)


def _bytes_of(entry: tuple[int, BitMap]) -> int:
    """Two for each package, or one bit for each id if that is less."""
    packages = entry[1]
    return KIB + (min(2 * len(packages), packages.max() // 8) if packages else 0)
