"""Packages to offer unasked: near misses, similar ones, and the home page's selection."""

from collections import Counter
from functools import partial
from itertools import islice

from pyroaring import BitMap
from rapidfuzz import fuzz
from tantivy import Query

from marketplace.core.base import limits
from marketplace.site.catalog.kinds import WORKFLOW
from marketplace.site.catalog.models import Package
from marketplace.site.indexing.models import Repository
from marketplace.site.search import index, matching, ranking, schema, words
from marketplace.site.search.snapshot import Snapshot

_CANDIDATES = 50
_SLUG_LIKENESS = 60  # out of 100

_SIMILAR_COSINE = 0.4
_SIMILAR_WORDS = 12  # the rarest of a package's summary
_SIMILAR_SHARE = 0.15  # of the score that the package itself has for them

_FEATURED_CANDIDATES = 100
# What a tag or an author already on show costs a candidate, in doublings of its installs.
_REPEAT_COST = 1.5


def near_misses(wanted: str, limit: int = 5) -> list[Package]:
    """Listed packages that a mistyped handle or slug may have meant, likeliest first."""
    handle = words.literal(wanted[: limits.QUERY_CHARACTERS]).strip("/")
    return Package.objects.in_order(index.ask(partial(_near, handle))[:limit] if handle else [])


def similar(package: Package | Repository, limit: int = 6) -> list[int]:
    """Listed packages of the same kind that do much the same, and no two of them near copies."""
    return index.ask(partial(_similar, package, limit))


def featured(limit: int = 12) -> list[int]:
    """Approved, then popular packages, with no near copies, and few repeated tags and authors."""
    return index.ask(partial(_featured, limit))


def _near(handle: str, snapshot: Snapshot) -> list[int]:
    slug = handle.rpartition("/")[2]
    clues = [
        Query.boost_query(schema.near(schema.HANDLE, handle, 2), 100),
        Query.boost_query(schema.near(schema.SLUG, slug, 2), 20),
        Query.boost_query(schema.term(schema.SLUG, slug), 20),
        *(schema.near(schema.NAME, stem, 1) for stem in words.stems(handle)),
    ]
    candidates = Package.objects.filter(pk__in=snapshot.best(schema.any_of(clues), _CANDIDATES))
    likeness = {}
    for pk, other in candidates.values_list("pk", "handle"):
        of_slug = fuzz.ratio(slug, other.partition("/")[2])
        of_handle = fuzz.ratio(handle, other) if "/" in handle else 0
        if of_slug >= _SLUG_LIKENESS:
            likeness[pk] = of_slug + of_handle
    popular_first = ranking.in_order(snapshot, BitMap(likeness), "relevance", 0, len(likeness))
    return sorted(popular_first, key=lambda pk: -likeness[pk])


def _similar(package: Package | Repository, limit: int, snapshot: Snapshot) -> list[int]:
    table = snapshot.table
    if isinstance(package, Repository):
        own, kind = table.id_of(-package.pk), f"kind:{WORKFLOW.name}"
    else:
        own, kind = package.pk, f"kind:{package.kind}"
    if own not in snapshot.listed:
        return []
    vector = snapshot.vectors.of(own, table) if matching.current_model(snapshot) else None
    if vector is None:
        scores = _by_shared_words(snapshot, package, kind)
        least = _SIMILAR_SHARE * scores.get(own, 0)
    else:
        among = snapshot.holding(schema.FILTER, kind)
        scores, least = snapshot.vectors.nearest(vector, among, table, _CANDIDATES), _SIMILAR_COSINE
    near = [it for it, score in scores.items() if score >= least and it != own]
    copies = ranking.behind_approved(snapshot, BitMap(near))
    ranked = (it for it in near if it not in copies)
    distinct = ranking.one_per_family(table, ranked, table.in_families)
    return list(map(table.key_of, islice(distinct, limit)))


def _by_shared_words(
    snapshot: Snapshot, package: Package | Repository, kind: str
) -> dict[int, float]:
    version = package if isinstance(package, Repository) else package.current
    name = version.title if isinstance(version, Repository) else version.name
    texts = words.split(" ".join([name, version.description, *version.tags]))
    stems = {words.stem(text) for text in texts if not words.is_stop_word(text)}
    sizes = sorted((snapshot.searcher.doc_freq(schema.SUMMARY, stem), stem) for stem in stems)
    shared = [stem for size, stem in sizes if size > 1][:_SIMILAR_WORDS]
    any_word = schema.any_of(schema.term(schema.SUMMARY, stem) for stem in shared)
    return snapshot.best(schema.within(any_word, kind), _CANDIDATES)


def _featured(limit: int, snapshot: Snapshot) -> list[int]:
    table = snapshot.table
    distinct = snapshot.listed - ranking.behind_approved(snapshot, snapshot.listed)
    distinct -= ranking.behind_in_family(table, distinct, "installs")
    ids = ranking.in_order(snapshot, distinct, "relevance", 0, _FEATURED_CANDIDATES)
    rows = Package.objects.filter(pk__in=ids, deprecation="")
    installs, features = {}, {}
    for pk, author, count in rows.values_list("pk", "namespace_id", "installs"):
        installs[pk] = count
        features[pk] = [f"by {author}", *filter(None, table.tags[pk].tolist())]
    for it in ids:
        if table.key_of(it) < 0:  # indexed ones share an author, so that published ones lead
            installs[it], features[it] = 0, ["indexed", *filter(None, table.tags[it].tolist())]
    left = [it for it in ids if it in features]
    chosen: list[int] = []
    shown: Counter[str | int] = Counter()

    def merit(pk: int) -> tuple[bool, float]:
        repeats = sum(shown[it] for it in features[pk]) / len(features[pk])
        return pk in snapshot.approved, int(installs[pk]).bit_length() - _REPEAT_COST * repeats

    while left and len(chosen) < limit:
        chosen.append(best := max(left, key=merit))
        left.remove(best)
        shown.update(features[best])
    return list(map(table.key_of, chosen))
