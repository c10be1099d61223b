"""How many of the matches each filter would leave."""

import heapq
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from marketplace.site.search import schema
from marketplace.site.search.query import BEHAVIOURS, CHOICES
from marketplace.site.search.snapshot import Snapshot
from marketplace.site.search.table import Table, as_array

TOP_TAGS = 20

# Past this share of the catalogue, asking each big tag beats asking each match.
_BROAD = 0.15


def choice_counts(
    snapshot: Snapshot, matches: BitMap, chosen: dict[str, BitMap], prefix: str
) -> dict[str, dict[str, int]]:
    """Each choice is counted under all the others, which shows what switching it would give."""
    counts = {}
    for name, facet in CHOICES.items():
        others = [packages for other, packages in chosen.items() if other != name]
        among = matches.intersection(*others) if others else matches
        values = snapshot.filters.get(prefix + name, {}).items()
        counts[facet] = _in_order((it, among.intersection_cardinality(of)) for it, of in values)
    return counts


def without_counts(snapshot: Snapshot, matches: BitMap, prefix: str) -> dict[str, int]:
    """For each thing that some package does, how many of the matches never do it."""
    doing = snapshot.filters.get(prefix + "does", {})
    counts = ((it, matches.difference_cardinality(doing[it])) for it in BEHAVIOURS if it in doing)
    return {kind: count for kind, count in counts if count}


def top_tags(snapshot: Snapshot, matches: BitMap) -> dict[str, int]:
    table = snapshot.table
    if len(matches) == len(snapshot.listed):
        return tags_in_order(table, table.tag_sizes, 0, TOP_TAGS)
    if len(matches) > _BROAD * len(snapshot.listed) and (top := _among_big_tags(snapshot, matches)):
        return top
    counts = table.count_tags(table.tags.take(as_array(matches), axis=0))
    return tags_in_order(table, counts, 0, TOP_TAGS)


def tags_in_order(table: Table, counts: NDArray[np.intp], start: int, stop: int) -> dict[str, int]:
    """Those from place `start` up to `stop`, by count and then by name."""
    used = np.flatnonzero(counts)
    if start >= len(used):
        return {}
    sizes = counts[used]
    descending = np.sort(sizes)[::-1]
    most, least = descending[start], descending[:stop][-1]
    used = used[(sizes <= most) & (sizes >= least)]
    skipped = int(np.count_nonzero(sizes > most))
    names = map(table.tag_names.__getitem__, used.tolist())
    ordered = sorted(zip((-counts[used]).tolist(), names, strict=True))
    return {name: -count for count, name in ordered[start - skipped : stop - skipped]}


def _among_big_tags(snapshot: Snapshot, matches: BitMap) -> dict[str, int] | None:
    """Try tags from the biggest down, until one is too small to place. None if that is not seen."""
    counts: list[tuple[str, int]] = []
    best = [0] * TOP_TAGS
    for name, size in snapshot.table.biggest_tags:
        if size < max(best[0], 1):
            return _in_order(counts, TOP_TAGS)
        count = matches.intersection_cardinality(snapshot.holding(schema.TAG, name))
        counts.append((name, count))
        heapq.heappushpop(best, count)
    return None


def _in_order(counts: Iterable[tuple[str, int]], limit: int | None = None) -> dict[str, int]:
    return dict(sorted((it for it in counts if it[1]), key=lambda it: (-it[1], it[0]))[:limit])
