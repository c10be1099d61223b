"""The order of matches. Ties go to the approved, the most installed, then the latest updated."""

from collections.abc import Iterator

import numpy as np
from pyroaring import BitMap
from tantivy import Occur, Query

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

_FEW = 150  # are quicker sorted than sifted first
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
    leading = packages & table.leaders[KEYS[sort]]
    ids = as_array(leading if len(leading) >= stop else packages)
    skipped = 0
    if len(ids) > _FEW:
        keys = table.columns[KEYS[sort]].take(ids)
        wanted = keys >= np.partition(keys, -stop)[-stop]
        if start:
            earlier = keys > np.partition(keys, -start - 1)[-start - 1]
            skipped, wanted = int(np.count_nonzero(earlier)), wanted & ~earlier
        ids = ids[wanted]
    columns = table.columns[: UPDATED + 1].take(ids, axis=1)
    ascending = np.lexsort((ids, columns[UPDATED], columns[INSTALLS], columns[KEYS[sort]]))
    return ids[ascending[::-1][start - skipped : stop - skipped]].tolist()  # type: ignore[no-any-return]


def in_order(snapshot: Snapshot, packages: BitMap, sort: str, start: int, stop: int) -> list[int]:
    """As `by_key`. For relevance all of these are equal, so the approved come first."""
    table = snapshot.table
    if sort != "relevance" or not (first := packages & snapshot.approved):
        return by_key(table, packages, sort, start, stop)
    start_after, stop_after = max(0, start - len(first)), stop - len(first)
    rest = by_key(table, packages - first, sort, start_after, stop_after) if stop_after > 0 else []
    return by_key(table, first, sort, start, stop) + rest


def behind_approved(snapshot: Snapshot, packages: BitMap) -> BitMap:
    """The unapproved near copies of the approved ones among these."""
    table = snapshot.table
    if not (leaders := snapshot.approved & packages & table.in_families):
        return BitMap()
    is_led = np.zeros(len(table.families), bool)
    is_led[table.families[as_array(leaders)]] = True
    others = as_array(packages - leaders)
    return as_set(others[is_led[table.families[others]]])


def behind_in_family(table: Table, packages: BitMap, sort: str) -> BitMap:
    """Those that sort after a near copy of theirs."""
    ids = members = as_array(packages & table.in_families)
    if not len(members):
        return BitMap()
    for key in (table.columns[KEYS[sort]], np.arange(len(table.families))):
        best = np.zeros(len(table.families), np.int64)
        np.maximum.at(best, table.families[ids], key[ids])
        ids = ids[key[ids] == best[table.families[ids]]]
    return as_set(members) - as_set(ids)


def by_relevance(
    snapshot: Snapshot, match: Match, packages: BitMap, filters: Query | None, wanted: int
) -> Iterator[int]:
    """Exact names, then packages described by every word, then the rest; each once.

    `packages` are the matches that pass the filters. About `wanted` of them will be taken.
    """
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

    def scored(tier: Tier) -> Query:
        condition = schema.all_of([tier.query, filters]) if filters else tier.query
        clauses = [(Occur.Should, clause) for clause in match.clauses]
        return Query.boolean_query([(Occur.Must, Query.const_score_query(condition, 0)), *clauses])

    # The first tier counts as such only where the catalogue has every word of the text.
    merged = match.complete[len(match.parsed.found) == len(match.parsed.words) :]
    rest = packages
    for tier in match.complete[: len(match.complete) - len(merged)]:
        yield from _ranked(snapshot, match, packages & tier.packages, [scored(tier)], wanted)
        rest = packages - tier.packages
    yield from _ranked(snapshot, match, rest, [scored(it) for it in merged if it.packages], wanted)


def _ranked(
    snapshot: Snapshot, match: Match, packages: BitMap, queries: list[Query], wanted: int
) -> Iterator[int]:
    """The queries find those of the packages that `match` has no score for."""
    related = {it: 0.0 for it in match.related if it in packages}
    scores = related | {it: score for it, score in match.best.items() if it in packages}
    query = schema.any_of(queries) if len(queries) != 1 else queries[0]
    if len(scores) < min(_RERANKED, len(packages)):
        scores |= snapshot.best(query, 2 * _RERANKED)
    yield from _reranked(snapshot, match, scores)
    offset, limit = 0, wanted + 10 * _RERANKED
    unscored = packages - BitMap(scores)
    while unscored and (more := snapshot.best(query, limit, offset)):
        yield from more
        offset, limit = offset + limit, 4 * limit


def _reranked(snapshot: Snapshot, match: Match, bm25: dict[int, float]) -> list[int]:
    if not bm25:
        return []
    ids, scores = np.fromiter(bm25, np.intp), np.fromiter(bm25.values(), float)
    scores /= scores.max() or 1
    if len(match.parsed.found) == len(match.parsed.words) > 1:
        scores += _EVERY_WORD_BONUS * np.array([it in match.with_every_word for it in bm25])
    columns = snapshot.table.columns[:, ids]
    if match.vector is not None:
        cosines = snapshot.vectors.similarity(match.vector, ids, snapshot.table)
        # One that awaits its embedding is taken to be as near as its words suggest.
        cosines = np.where(np.isnan(cosines), scores * np.nan_to_num(cosines).max(), cosines)
        weight = _JARGON_WEIGHT if match.has_jargon else _WORDS_WEIGHT
        weight += _ALIKE_WEIGHT * _likeness(snapshot, int(ids[scores.argmax()]), ids)
        scores = cosines.clip(0) * columns[BOOST] / BOOST_UNIT + weight * scores
    # Rounded, since the same sum comes out a little differently in each segment.
    ascending = np.lexsort((ids, columns[UPDATED], columns[INSTALLS], scores.round(5)))
    return ids[ascending[::-1]].tolist()  # type: ignore[no-any-return]


def _likeness(snapshot: Snapshot, package: int, among: Ids) -> float:
    """From 0 for a listing that stands apart to 1 for one like others. Copies do not count."""
    vector, families = snapshot.vectors.of(package, snapshot.table), snapshot.table.families
    others = among[families[among] != families[package] if families[package] else among != package]
    if vector is None or not len(others):
        return 0
    cosines = snapshot.vectors.similarity(vector, others, snapshot.table)
    nearest = np.sort(np.nan_to_num(cosines))[-_NEIGHBOURS:]
    return float(np.interp(nearest.mean(), _ALIKE_COSINES, (0, 1)))
