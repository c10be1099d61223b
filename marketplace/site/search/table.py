"""The part of the index that lives in memory: what makes broad searches as quick as narrow ones.

Walking 100,000 matches to count and sort them takes tantivy several milliseconds. So filters and
the biggest tags are also kept as bitmaps of packages, and sort keys and tags as arrays.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from tantivy import Searcher

from marketplace.site.search import postings, schema

# The filters of which a visitor picks one value. Each value has a bitmap.
CHOICES = ("kind", "provider", "sandbox", "host")
# The rows of `Table.keys`.
SORT_KEYS = INSTALLS, NEWEST, UPDATED = range(3)

_BIG_TAGS = 250
_LEADERS = 4_000
_TIME_BITS = 57

Sets = dict[str, dict[str, BitMap]]  # packages, by a field and its value


@dataclass(frozen=True)
class Table:
    """Never changed once made, so that threads can share it. Arrays are indexed by `pk`."""

    revision: int = 0
    chosen_among: int = 0  # how many packages there were when the commonest terms were picked
    sets: Sets = field(default_factory=lambda: {it: {} for it in CHOICES})
    keys: NDArray[np.int64] = field(default_factory=lambda: np.zeros((len(SORT_KEYS), 0), np.int64))
    # Each package's places in `tag_names`, padded with 0, which names no tag.
    tags: NDArray[np.int32] = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    tag_names: list[str] = field(default_factory=lambda: [""])

    @classmethod
    def build(cls, rows: Iterable[schema.Row], searcher: Searcher, revision: int) -> Self:
        table = cls(revision, searcher.num_docs).updated(rows, revision)
        big_tags = {
            tag: postings.matches(searcher, postings.term("tag", tag), size)
            for tag, size in searcher.terms_with_prefix("tag", "", limit=_BIG_TAGS)
        }
        return replace(table, sets=table.sets | {"tag": big_tags})

    def updated(self, rows: Iterable[schema.Row], revision: int) -> Self:
        """A copy in which these packages are as given."""
        keys, tags = self.keys.copy(), self.tags.copy()
        tag_places = {name: place for place, name in enumerate(self.tag_names)}
        changed = BitMap()
        added: Sets = {name: defaultdict(BitMap) for name in self.sets}
        for row in rows:
            pk = row["pk"]
            changed.add(pk)
            if pk >= len(tags):
                room = pk + pk // 8 + 1 - len(tags)
                keys, tags = np.pad(keys, ((0, 0), (0, room))), np.pad(tags, ((0, room), (0, 0)))
            keys[:, pk] = tags[pk] = 0
            if row["is_listed"]:
                keys[:, pk] = _sort_keys(row)
                places = [tag_places.setdefault(tag, len(tag_places)) for tag in set(row["tags"])]
                if len(places) > tags.shape[1]:
                    tags = np.pad(tags, ((0, 0), (0, len(places) - tags.shape[1])))
                tags[pk, : len(places)] = places
                for name, value in self._sets_of(row):
                    added[name][value].add(pk)
        sets = {name: merged(self.sets[name], changed, added[name]) for name in self.sets}
        return type(self)(revision, self.chosen_among, sets, keys, tags, list(tag_places))

    def _sets_of(self, row: schema.Row) -> list[tuple[str, str]]:
        sets = [("kind", row["kind"]), ("host", "yes" if row["runs_on_host"] else "no")]
        sets += [("provider", value) for value in row["providers"]]
        sets += [("sandbox", value) for value in row["sandboxes"]]
        sets += [("tag", tag) for tag in row["tags"] if tag in self.sets.get("tag", ())]
        return sets

    @cached_property
    def listed(self) -> BitMap:
        return BitMap().union(*self.sets["kind"].values())

    @cached_property
    def tag_sizes(self) -> NDArray[np.intp]:
        return self.count_tags(self.tags)

    @cached_property
    def biggest_tags(self) -> list[tuple[str, int]]:
        places = np.argsort(-self.tag_sizes)[:_BIG_TAGS]
        return [(self.tag_names[place], int(self.tag_sizes[place])) for place in places]

    @cached_property
    def leaders(self) -> list[BitMap]:
        """The first few thousand by each sort key, among whom most first pages lie."""
        last = max(0, len(self.tags) - _LEADERS)
        return [
            BitMap(np.flatnonzero(it >= np.partition(it, last)[last]).tolist()) for it in self.keys
        ]

    def count_tags(self, tags: NDArray[np.int32]) -> NDArray[np.intp]:
        counts = np.bincount(tags.ravel(), minlength=len(self.tag_names))
        counts[0] = 0
        return counts


def as_array(packages: BitMap) -> NDArray[np.intp]:
    return np.frombuffer(packages.to_array(), np.uint32).astype(np.intp)


def install_digits(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """The binary digits in each count of installs, given its sort key."""
    return keys >> _TIME_BITS


def merged(old: dict[str, BitMap], changed: BitMap, added: dict[str, BitMap]) -> dict[str, BitMap]:
    kept = old
    if changed:
        kept = {value: it - changed if it.intersect(changed) else it for value, it in old.items()}
    return kept | {value: kept.get(value, BitMap()) | it for value, it in added.items()}


def _sort_keys(row: schema.Row) -> tuple[int, int, int]:
    installs, updated = row["installs"], _microseconds(row["updated_at"])
    # One number that sorts by installs, then by as much of the time as the rest of it can hold.
    length = installs.bit_length()
    by_installs = length << _TIME_BITS | (installs << _TIME_BITS | updated << 4) >> length
    return by_installs, _microseconds(row["created_at"]), updated


def _microseconds(time: datetime) -> int:
    return round(time.timestamp() * 1e6)
