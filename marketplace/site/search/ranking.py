"""The order of matches."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from tantivy import Query

from marketplace.site.search import schema
from marketplace.site.search.matching import Match, Tier
from marketplace.site.search.snapshot import Snapshot
from marketplace.site.search.table import (
    BOOST,
    BOOST_UNIT,
    INSTALLS,
    NEWEST,
    UPDATED,
    Ids,
    Table,
    as_array,
    as_set,
)

KEYS = {"relevance": INSTALLS, "installs": INSTALLS, "newest": NEWEST, "updated": UPDATED}

# Later results go by installs within their tier, since to reach a place by score means handing
# over every match before it.
SCORED_RESULTS = 1_000

_FEW = 150  # are quicker sorted than sifted first
_MANY = 1_500  # are quicker looked for among the leaders
_NARROW = 0.05  # of the catalogue; see `schema.scored`
_RERANKED = 36  # at least so many of a tier's best by BM25 are ordered by meaning too
# For having every word, some of them only in prompts. It equals the best BM25, so that only a much
# nearer meaning outranks it.
_EVERY_WORD_BONUS = 1
# What the best BM25 adds to a cosine. The model says little of jargon, such as `gitea`.
_WORDS_WEIGHT, _JARGON_WEIGHT = 0.15, 0.45
# Among listings that read alike, a cosine tells only of their phrasing. So words gain up to this
# weight, as the cosine between the best by words and its nearest few rises through this range.
_ALIKE_WEIGHT, _ALIKE_COSINES, _NEIGHBOURS = 4, (0.55, 0.75), 3


def by_key(table: Table, packages: BitMap, sort: str, start: int, stop: int) -> list[int]:
    """Those from place `start` up to `stop`. A deep page costs no more than the second."""
    stop = min(stop, len(packages))
    if start >= stop:
        return []
    if len(packages) > _MANY:
        leading = list(islice(filter(packages.__contains__, table.leaders(KEYS[sort])), stop))
        if len(leading) == stop:
            return leading[start:]
    ids, skipped = as_array(packages), 0
    keys = table.columns[KEYS[sort]].take(ids)
    if len(ids) > _FEW:
        wanted = keys >= np.partition(keys, -stop)[-stop]
        if start:
            earlier = keys > np.partition(keys, -start - 1)[-start - 1]
            skipped, wanted = int(np.count_nonzero(earlier)), wanted & ~earlier
        ids, keys = ids[wanted], keys[wanted]
    return table.descending(ids, keys)[start - skipped : stop - skipped]


def in_order(snapshot: Snapshot, packages: BitMap, sort: str, start: int, stop: int) -> list[int]:
    """As `by_key`. For relevance all of these are equal, so the approved come first."""
    if sort != "relevance" or not (first := packages & snapshot.approved):
        return by_key(snapshot.table, packages, sort, start, stop)
    return _in_groups(snapshot.table, [first, packages - first], start, stop)


def _in_groups(table: Table, groups: list[BitMap], start: int, stop: int) -> list[int]:
    """One group after another, each by installs."""
    ids = []
    for group in groups:
        ids += by_key(table, group, "installs", max(0, start), stop)
        start, stop = start - len(group), stop - len(group)
    return ids


def behind_approved(snapshot: Snapshot, packages: BitMap) -> BitMap:
    """The unapproved near copies of the approved ones among these."""
    table = snapshot.table
    if not (leaders := snapshot.approved & packages & table.in_families):
        return BitMap()
    return _in_families_of(table, leaders, packages - leaders)


def _in_families_of(table: Table, members: BitMap, among: BitMap) -> BitMap:
    is_wanted, others = table.per_family(), as_array(among)
    is_wanted[table.families[as_array(members)]] = 1
    return as_set(others[is_wanted[table.families[others]] > 0])


def behind_in_family(table: Table, packages: BitMap, sort: str) -> BitMap:
    """Those that sort after a near copy of theirs."""
    if len(members := packages & table.in_families) < 2:
        return BitMap()

    def highest(ids: Ids, keys: NDArray[np.int64]) -> Ids:
        best, families = table.per_family(), table.families[ids]
        np.maximum.at(best, families, keys)
        return ids[keys == best[families]]  # type: ignore[no-any-return]

    ids = as_array(members)
    tied = highest(ids, table.columns[KEYS[sort], ids])
    return members - as_set(highest(tied, tied))


def one_per_family(table: Table, ranked: Iterable[int], foldable: BitMap) -> Iterator[int]:
    seen = set()
    for package in ranked:
        if package in foldable:
            if table.families[package] in seen:
                continue
            seen.add(table.families[package])
        yield package


def by_relevance(
    snapshot: Snapshot,
    match: Match,
    packages: BitMap,
    filters: Query | None,
    foldable: BitMap,
    start: int,
    stop: int,
) -> list[int]:
    """Exact names, then packages described by every word, then the rest; one of each family.

    `packages` are the matches that pass the filters.
    """
    table, wanted = snapshot.table, min(stop, SCORED_RESULTS)
    ranked = _each_once(snapshot, match, packages, filters, wanted)
    best = list(islice(one_per_family(table, ranked, foldable), wanted))
    if stop <= SCORED_RESULTS or len(best) < SCORED_RESULTS:
        return best[start:]
    rest = packages - BitMap(best) - _in_families_of(table, foldable & BitMap(best), foldable)
    rest -= behind_in_family(table, rest & foldable, "installs")
    groups = []
    for tier in (match.named, *(it.packages for it in match.complete), packages):
        groups.append(rest & tier)
        rest -= tier
    return best[start:] + _in_groups(table, groups, start - len(best), stop - len(best))


def _each_once(
    snapshot: Snapshot, match: Match, packages: BitMap, filters: Query | None, wanted: int
) -> Iterator[int]:
    """About `wanted` of them will be taken."""
    left = packages.copy()
    for package in _tiers(snapshot, match, packages, filters, wanted):
        if package in left:
            left.remove(package)
            yield package
            if not left:
                return


def _tiers(
    snapshot: Snapshot, match: Match, packages: BitMap, filters: Query | None, wanted: int
) -> Iterator[int]:
    # Only a handle cannot be copied. Any other name is the approved package's first.
    approved = [it & snapshot.approved for it in match.exact]
    for exact in (match.by_handle, *approved, *match.exact):
        yield from by_key(snapshot.table, exact & packages, "installs", 0, len(exact))

    def scored(tiers: list[Tier]) -> Query:
        condition = schema.any_of(it.query for it in tiers if it.packages)
        count = sum(packages.intersection_cardinality(it.packages) for it in tiers)
        condition = schema.all_of([condition, filters]) if filters else condition
        return schema.scored(condition, match.clauses, is_narrow=count < _NARROW * snapshot.size)

    # The first tier counts as such only where the catalogue has every word of the text.
    merged = match.complete[len(match.parsed.found) == len(match.parsed.words) :]
    rest = packages
    for tier in match.complete[: len(match.complete) - len(merged)]:
        yield from _ranked(
            snapshot, match, packages & tier.packages, partial(scored, [tier]), wanted
        )
        rest = packages - tier.packages
    yield from _ranked(snapshot, match, rest, partial(scored, merged), wanted)


def _ranked(
    snapshot: Snapshot, match: Match, packages: BitMap, query: Callable[[], Query], wanted: int
) -> Iterator[int]:
    """The query finds those of the packages that `match` has no score for."""
    related = {it: 0.0 for it in match.related if it in packages}
    scores = related | {it: score for it, score in match.best.items() if it in packages}
    if len(scores) < min(_RERANKED, len(packages)):
        scores |= snapshot.best(query(), 2 * _RERANKED)
    yield from _reranked(snapshot, match, scores)
    offset, limit = 0, wanted + 10 * _RERANKED
    unscored = packages - BitMap(scores)
    while unscored and (more := snapshot.best(query(), limit, offset)):
        yield from more
        offset, limit = offset + limit, 4 * limit


def _reranked(snapshot: Snapshot, match: Match, bm25: dict[int, float]) -> list[int]:
    if not bm25:
        return []
    ids, scores = np.fromiter(bm25, np.intp), np.fromiter(bm25.values(), float)
    scores /= scores.max() or 1
    if len(match.parsed.found) == len(match.parsed.words) > 1:
        scores += _EVERY_WORD_BONUS * np.array([it in match.with_every_word for it in bm25])
    if match.vector is not None:
        cosines = snapshot.vectors.similarity(match.vector, ids, snapshot.table)
        # One that awaits its embedding is taken to be as near as its words suggest.
        cosines = np.where(np.isnan(cosines), scores * np.nan_to_num(cosines).max(), cosines)
        weight = _JARGON_WEIGHT if match.has_jargon else _WORDS_WEIGHT
        weight += _ALIKE_WEIGHT * _likeness(snapshot, int(ids[scores.argmax()]), ids)
        scores = cosines.clip(0) * snapshot.table.columns[BOOST, ids] / BOOST_UNIT + weight * scores
    # Rounded, since the same sum comes out a little differently in each segment.
    return snapshot.table.descending(ids, scores.round(5))


def _likeness(snapshot: Snapshot, package: int, among: Ids) -> float:
    """From 0 for a listing that stands apart to 1 for one like others. Copies do not count."""
    vector, families = snapshot.vectors.of(package, snapshot.table), snapshot.table.families
    others = among[families[among] != families[package] if families[package] else among != package]
    if vector is None or not len(others):
        return 0
    cosines = snapshot.vectors.similarity(vector, others, snapshot.table)
    nearest = np.sort(np.nan_to_num(cosines))[-_NEIGHBOURS:]
    return float(np.interp(nearest.mean(), _ALIKE_COSINES, (0, 1)))
