"""Search, as the pages and the API see it. Every answer is of the catalogue as it is now."""

import math
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import and_
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import tantivy
from pyroaring import BitMap

from marketplace.site.search import facets, index, ranking, schema
from marketplace.site.search.matching import Match, match
from marketplace.site.search.query import CHOICES, Query
from marketplace.site.search.snapshot import Snapshot
from marketplace.site.search.table import Table, as_array, as_set

PAGE_SIZE = 24


class Traits(NamedTuple):
    """Read from the index, so that no list has to load an analysis."""

    stack: list[str]
    tasks: list[str]
    does: list[str]  # of `BEHAVIOURS`


@dataclass(frozen=True)
class Results:
    total: int  # of packages, folded ones included, as in `facets`
    ids: list[int]  # the page's packages, in order; an indexed repository's is negated
    pages: int  # at least one
    facets: dict[str, dict[str, int]]
    folded: dict[int, int]  # how many near copies a package of the page stands for
    traits: dict[int, Traits]
    corrected: str  # the text that was searched for instead, if any
    stems: list[set[str]]  # what stands for each word, the rarest word first; see `passages`
    with_every_word: set[int]  # of the page's packages
    described: set[int]  # those of them that have every word outside their prompts
    incomplete: bool  # a full disk has kept recent changes out of the index


@dataclass(frozen=True)
class Tags:
    total: int
    counts: dict[str, int]  # the page's tags, most used first
    pages: int


def search(query: Query, per_page: int = PAGE_SIZE) -> Results:
    return index.ask(partial(_search, query, per_page))


def traits(ids: list[int]) -> dict[int, Traits]:
    return index.ask(partial(_traits, ids))


def all_tags(page: int = 1, per_page: int = 200) -> Tags:
    table = index.ask(lambda snapshot: snapshot.table)
    counts = table.tags_in_order(table.tag_sizes, (page - 1) * per_page, page * per_page)
    total = int(np.count_nonzero(table.tag_sizes))
    return Tags(total, counts, _pages(total, per_page))


class _Selection(NamedTuple):
    """What a query finds, on all of its pages."""

    matches: BitMap
    foldable: BitMap
    copies: BitMap  # of approved packages
    hidden: BitMap  # those, and the rest that fold into another
    facets: dict[str, dict[str, int]]


# By sort order. Folding and counting everything is the same work for each page of it.
_whole_catalogue: WeakKeyDictionary[Snapshot, dict[str, _Selection]] = WeakKeyDictionary()


def _search(query: Query, per_page: int, snapshot: Snapshot) -> Results:
    table, filters = snapshot.table, _Filters(query)
    ranks_most = query.sort == "relevance" and not (query.tags or query.author)
    found = match(snapshot, query.text, ranks_most) if query.text else None
    is_whole = not found and filters.are_none and query.fold
    known = _whole_catalogue.setdefault(snapshot, {}) if is_whole else {}
    if query.sort not in known:
        known[query.sort] = _select(snapshot, query, filters, found)
    matches, foldable, copies, hidden, counts = known[query.sort]

    start, stop = (query.page - 1) * per_page, query.page * per_page
    shown = len(matches) - len(hidden)
    if start >= shown:
        ids = []
    elif found and query.sort == "relevance":
        kept = matches - copies
        ids = ranking.by_relevance(
            snapshot, found, kept, filters.query(), foldable & kept, start, stop
        )
    else:
        ids = ranking.in_order(snapshot, matches - hidden, query.sort, start, stop)
    key = table.key_of
    keys = list(map(key, ids))
    folded = _folded(table, [it for it in ids if it in foldable], hidden)
    return Results(
        total=len(matches),
        ids=keys,
        pages=_pages(shown, per_page),
        facets=counts,
        folded={key(it): count for it, count in folded.items()},
        traits=_traits(keys, snapshot, filters.prefix),
        corrected=found.parsed.corrected if found else "",
        stems=[it.stems for it in sorted(found.parsed.found, key=lambda it: it.size)]
        if found
        else [],
        with_every_word={key(it) for it in ids if found and it in found.with_every_word},
        described={
            key(it) for it in ids if found and found.complete and it in found.complete[0].packages
        },
        incomplete=snapshot.is_behind,
    )


class _Filters:
    """A query's filters as terms of the index, which give both sets and a query for tantivy."""

    def __init__(self, query: Query) -> None:
        # Of the filters' names, which says whether the latest or the last approved version counts.
        self.prefix = prefix = schema.OF_APPROVED if query.approved else ""
        choices = ((name, getattr(query, name)) for name in CHOICES)
        self.chosen = {name: (schema.FILTER, f"{prefix}{name}:{it}") for name, it in choices if it}
        self._required = [(schema.TAG, tag) for tag in query.tags]
        self._required += [(schema.AUTHOR, query.author)] if query.author else []
        self._required += [(schema.FILTER, schema.APPROVED)] if query.approved else []
        self._excluded = [(schema.FILTER, f"{prefix}does:{kind}") for kind in query.without]
        self._like = query.like
        self.are_none = not (self.chosen or self._required or self._excluded or self._like)

    def narrow(self, snapshot: Snapshot, packages: BitMap) -> BitMap:
        """By all but the choices, each of which is counted under the others."""
        for term in self._required:
            packages = packages & snapshot.holding(*term)
        for term in self._excluded:
            packages = packages - snapshot.holding(*term)
        return packages & _family(snapshot, self._like) if self._like else packages

    def query(self) -> tantivy.Query | None:
        required = [*self._required, *self.chosen.values()]
        if not required and not self._excluded:
            return None
        return schema.all_of(
            [schema.term(*it) for it in required] or [tantivy.Query.all_query()],
            but_none_of=[schema.term(*it) for it in self._excluded],
        )


def _select(snapshot: Snapshot, query: Query, filters: _Filters, found: Match | None) -> _Selection:
    table = snapshot.table
    candidates = found.packages if found else snapshot.listed
    unchosen = filters.narrow(snapshot, candidates)
    chosen = {name: snapshot.holding(*term) for name, term in filters.chosen.items()}
    matches = reduce(and_, chosen.values(), unchosen)

    # An author's own list shows all their packages, and a package asked for by name always shows.
    folds = query.fold and not query.like and not query.author
    named = found.named & matches if found else BitMap()
    foldable = (matches & table.in_families) - named if folds else BitMap()
    copies = ranking.behind_approved(snapshot, foldable)
    hidden = copies | ranking.behind_in_family(table, foldable - copies, query.sort)
    counts = {
        "tags": facets.top_tags(snapshot, matches),
        **facets.choice_counts(snapshot, unchosen, chosen, filters.prefix),
        "without": facets.without_counts(snapshot, matches, filters.prefix),
        "approved": _approved_count(snapshot, query, candidates),
    }
    return _Selection(matches, foldable, copies, hidden, counts)


def _approved_count(snapshot: Snapshot, query: Query, candidates: BitMap) -> dict[str, int]:
    """What choosing that filter gives, under which the others ask about other versions."""
    if not snapshot.approved:
        return {}
    filters = _Filters(replace(query, approved=True))
    chosen = (snapshot.holding(*term) for term in filters.chosen.values())
    count = len(reduce(and_, chosen, filters.narrow(snapshot, candidates & snapshot.approved)))
    return {"yes": count} if count else {}


def _family(snapshot: Snapshot, handle: str) -> BitMap:
    package, families = snapshot.holding(schema.HANDLE, handle), snapshot.table.families
    family = families[package.min()] if package else 0
    return as_set(np.flatnonzero(families == family)) if family else package


def _folded(table: Table, ids: list[int], hidden: BitMap) -> dict[int, int]:
    if not ids:
        return {}
    counts = np.bincount(table.families[as_array(hidden)], minlength=table.families[ids].max() + 1)
    return {it: count for it in ids if (count := int(counts[table.families[it]]))}


def _traits(keys: list[int], snapshot: Snapshot, prefix: str = "") -> dict[int, Traits]:
    table = snapshot.table
    found, page = {it: Traits([], [], []) for it in keys}, BitMap(map(table.id_of, keys))
    for place, name in enumerate(Traits._fields):
        for value, packages in sorted(snapshot.filters.get(prefix + name, {}).items()):
            for package in page & packages:
                found[table.key_of(package)][place].append(value)
    return found


def _pages(total: int, per_page: int) -> int:
    return max(1, math.ceil(total / per_page))
