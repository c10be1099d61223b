"""Columns of the index, held in memory: tantivy takes 7 ms to count 100,000 packages' tags."""

import sys
from array import array
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from tantivy import Order, Searcher

from marketplace.site.catalog.models import Package
from marketplace.site.indexing.models import Repository
from marketplace.site.search import schema

# The rows of `Table.columns`. The first three are sort keys.
INSTALLS, NEWEST, UPDATED, VERSION, BOOST, FAMILY, WRITTEN = range(len(schema.COLUMNS))
BOOST_UNIT = 10**9

_BIG_TAGS = 250
_LEADERS = 4_000
_TIME_BITS = 57

Ids = NDArray[np.intp]


def columns_of(package: Package, boost: float) -> schema.Document:
    installs, updated = package.installs, _microseconds(package.updated_at)
    length = installs.bit_length()
    tie_break = bool(package.last_approved) << _TIME_BITS - 1 | updated << 4
    return {
        # One number that sorts by installs, by approval, then by as much of the time as fits.
        "installs": length << _TIME_BITS | (installs << _TIME_BITS | tie_break) >> length,
        "newest": _microseconds(package.created_at),
        "updated": updated,
        "version": package.latest_id,
        "boost": round(boost * BOOST_UNIT),
    }


def repository_columns(repository: Repository, boost: float) -> schema.Document:
    return {
        # By stars and then time, and less than any package's.
        "installs": min(repository.stars, 2**20) << 32 | int(repository.updated_at.timestamp()),
        "newest": _microseconds(repository.created_at),
        "updated": _microseconds(repository.updated_at),
        "version": repository.revision,
        "boost": round(boost * BOOST_UNIT),
    }


@dataclass(frozen=True)
class Table:
    """Never changed once made, so that threads can share it. Arrays are indexed by package id."""

    columns: NDArray[np.int64] = field(
        default_factory=lambda: np.zeros((len(schema.COLUMNS), 1), np.int64)
    )
    # Each package's places in `tag_names`, padded with 0, which names no tag.
    tags: NDArray[np.int32] = field(default_factory=lambda: np.zeros((1, 0), np.int32))
    tag_names: list[str] = field(default_factory=lambda: [""])
    # An indexed repository's id here is its own plus this, which exceeds every package's.
    offset: int = sys.maxsize
    _changes: dict[int, BitMap] = field(default_factory=dict)
    _leaders: dict[int, list[int]] = field(default_factory=dict)

    def key_of(self, id_: int) -> int:
        """What callers know a result by: a package's primary key, or minus a repository's."""
        return id_ if id_ < self.offset else self.offset - id_

    def id_of(self, key: int) -> int:
        return key if key > 0 else self.offset - key

    def updated(self, searcher: Searcher, since: int) -> Self:
        """With the documents that were written after that revision."""
        query = schema.written_after(since)
        count = searcher.search(query, 1).count  # type: ignore[attr-defined]
        if not count:
            return self
        hits = searcher.search(query, count, False, order_by_field="id", order=Order.Asc).hits
        ids, addresses = [it for it, _ in hits], [it for _, it in hits]
        room = max(0, ids[-1] + 1 - len(self.tags))
        columns = np.pad(self.columns, ((0, 0), (0, room)))
        for column, name in zip(columns, schema.COLUMNS, strict=True):
            column[ids] = searcher.fast_field_values(name, addresses)

        places = {name: place for place, name in enumerate(self.tag_names)}
        lengths, held = [], array("i")
        for address in addresses:
            names = searcher.doc(address).get_all(schema.TAG)
            lengths.append(len(names))
            held.extend([places.setdefault(name, len(places)) for name in names])
        tags = np.pad(self.tags, ((0, room), (0, max(0, max(lengths) - self.tags.shape[1]))))
        rows = np.zeros((count, tags.shape[1]), np.int32)
        rows[np.arange(tags.shape[1]) < np.array(lengths)[:, None]] = held
        tags[ids] = rows
        return type(self)(columns, tags, list(places), self.offset)

    def written_after(self, revision: int) -> BitMap:
        if revision not in self._changes:
            self._changes[revision] = as_set(np.flatnonzero(self.columns[WRITTEN] > revision))
        return self._changes[revision]

    @cached_property
    def listed(self) -> BitMap:
        """An unlisted package's document is empty, and has no boost."""
        return as_set(np.flatnonzero(self.columns[BOOST]))

    @cached_property
    def families(self) -> Ids:
        """Each package's family, numbered from 1. It is 0 for a package with no near copy."""
        names, places, sizes = np.unique(
            self.columns[FAMILY], return_inverse=True, return_counts=True
        )
        is_family = (sizes > 1) & (names > 0)
        return np.where(is_family, is_family.cumsum(), 0)[places]

    @cached_property
    def family_count(self) -> int:
        return int(self.families.max())

    def per_family(self) -> NDArray[np.int64]:
        """Zeros, to be indexed by family."""
        return np.zeros(self.family_count + 1, np.int64)

    @cached_property
    def in_families(self) -> BitMap:
        return as_set(np.flatnonzero(self.families))

    @cached_property
    def tag_sizes(self) -> Ids:
        return self.count_tags(self.tags)

    @cached_property
    def biggest_tags(self) -> list[tuple[str, int]]:
        return list(self.tags_in_order(self.tag_sizes, 0, _BIG_TAGS).items())

    def leaders(self, key: int) -> list[int]:
        """The first few thousand by that sort key, in order. Most pages lie among them."""
        if key not in self._leaders:
            keys, last = self.columns[key], max(0, len(self.tags) - _LEADERS)
            ids = np.flatnonzero(keys > np.partition(keys, last)[last])
            self._leaders[key] = self.descending(ids, self.columns[key, ids])
        return self._leaders[key]

    def descending(self, ids: Ids, keys: NDArray[Any]) -> list[int]:
        """Ties go to the approved, the most installed, then the latest updated."""
        ties = self.columns[: UPDATED + 1].take(ids, axis=1)
        return ids[np.lexsort((ids, ties[UPDATED], ties[INSTALLS], keys))[::-1]].tolist()  # type: ignore[no-any-return]

    def count_tags(self, tags: NDArray[np.int32]) -> Ids:
        counts = np.bincount(tags.ravel(), minlength=len(self.tag_names))
        counts[0] = 0
        return counts

    def tags_in_order(self, counts: Ids, start: int, stop: int) -> dict[str, int]:
        """Those from place `start` up to `stop`, by count and then by name."""
        if start >= len(counts):
            return {}
        descending = np.sort(counts)[::-1]
        wanted, skipped = counts >= max(descending[:stop][-1], 1), 0
        if start:
            earlier = counts > descending[start]
            wanted, skipped = wanted & ~earlier, int(np.count_nonzero(earlier))
        used = wanted.nonzero()[0]
        names = map(self.tag_names.__getitem__, used.tolist())
        ordered = sorted(zip((-counts[used]).tolist(), names, strict=True))
        return {name: -count for count, name in ordered[start - skipped : stop - skipped]}


def as_array(packages: BitMap) -> Ids:
    return np.frombuffer(packages.to_array(), np.uint32).astype(np.intp)


def as_set(ids: Ids) -> BitMap:
    return BitMap(array("I", ids.astype(np.uint32).tobytes()))


def _microseconds(time: datetime) -> int:
    return round(time.timestamp() * 1e6)
