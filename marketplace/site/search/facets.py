"""How many of the matches each filter would leave."""

import heapq
from operator import itemgetter

from pyroaring import BitMap

from marketplace.site.search import schema
from marketplace.site.search.query import BEHAVIOURS, CHOICES
from marketplace.site.search.snapshot import Snapshot
from marketplace.site.search.table import as_array

TOP_TAGS = 20

# Past this share of the catalogue, asking each big tag beats asking each match.
_BROAD = 0.15
_COUNT = itemgetter(1)


def choice_counts(
    snapshot: Snapshot, matches: BitMap, chosen: dict[str, BitMap], prefix: str
) -> dict[str, dict[str, int]]:
    """Each choice is counted under all the others, which shows what switching it would give."""
    counts = {}
    for name, facet in CHOICES.items():
        others = [packages for other, packages in chosen.items() if other != name]
        among = matches.intersection(*others) if others else matches
        values = snapshot.filters.get(prefix + name, {}).items()
        count = len if among is snapshot.listed else among.intersection_cardinality
        counts[facet] = _in_order([(value, count(packages)) for value, packages in values])
    return counts


def without_counts(snapshot: Snapshot, matches: BitMap, prefix: str) -> dict[str, int]:
    """For each thing that some package does, how many of the matches never do it."""
    doing = snapshot.filters.get(prefix + "does", {})
    counts = ((it, matches.difference_cardinality(doing[it])) for it in BEHAVIOURS if it in doing)
    return {kind: count for kind, count in counts if count}


def top_tags(snapshot: Snapshot, matches: BitMap) -> dict[str, int]:
    table = snapshot.table
    if len(matches) == len(snapshot.listed):
        return dict(table.biggest_tags[:TOP_TAGS])
    if len(matches) > _BROAD * len(snapshot.listed) and (top := _among_big_tags(snapshot, matches)):
        return top
    counts = table.count_tags(table.tags.take(as_array(matches), axis=0))
    return table.tags_in_order(counts, 0, TOP_TAGS)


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


def _in_order(counts: list[tuple[str, int]], limit: int | None = None) -> dict[str, int]:
    """By count and then by name."""
    ordered = sorted(sorted(filter(_COUNT, counts)), key=_COUNT, reverse=True)
    return dict(ordered[:limit])
