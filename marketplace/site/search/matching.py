"""Which packages a text finds. No filter changes that, so the counts of filters always add up."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from math import prod
from operator import and_, or_

from pyroaring import BitMap
from tantivy import Query

from marketplace.site.common.caching import keep_no_copy
from marketplace.site.search import encoder, parsing, schema, words
from marketplace.site.search.snapshot import Snapshot, query_for

# A package that lacks a word is found if it is among so many best, with such a share of a good
# score. The first few need no share.
_BEST, _PARTIAL_SHARE = 100, 0.4
_ALWAYS_PARTIAL = 3
_BEST_APPROVED = 24  # that may take the place of others among those best
# One is found by meaning if it is among so many nearest, with such a cosine and share of the best.
_MOST_RELATED, _LEAST_COSINE, _RELATED_SHARE = 12, 0.25, 0.75
# So few matches are quicker taken from tantivy than worked out from each word's whole set.
_FEW = 8_000
_COMMON_WORDS = 150

# The model and tantivy both release the GIL, so a text is embedded while its words are looked up.
_embedding = ThreadPoolExecutor(thread_name_prefix="embedding")


@dataclass(frozen=True)
class Tier:
    packages: BitMap
    query: Query  # which finds the same


@dataclass(frozen=True)
class Match:
    parsed: parsing.Parsed
    packages: BitMap
    by_handle: BitMap
    exact: list[BitMap]  # by handle, slug, name and phrase
    # Those with every word that the catalogue has: outside their prompts, and then anywhere.
    # Long prompts hold nearly every word, so they do not lift a package into the first.
    complete: list[Tier]
    clauses: list[Query]  # whose scores add up to BM25
    best: dict[int, float]  # by BM25 for any word, matches or not
    related: list[int]  # by meaning
    vector: encoder.Vector | None
    has_jargon: bool  # a word that the catalogue has, and the model does not know

    @cached_property
    def named(self) -> BitMap:
        return BitMap().union(*self.exact)

    @cached_property
    def with_every_word(self) -> BitMap:
        return BitMap().union(*(tier.packages for tier in self.complete))


def match(snapshot: Snapshot, text: str, ranks_most: bool) -> Match:
    """Unless most matches are to be ranked by relevance, the best of them all are of little use."""
    model, exact = current_model(snapshot), _exact(snapshot, text)
    parsed = parsing.parse(snapshot, text, model, may_correct=not exact)
    meaning = None
    if model and _can_read(model, parsed):
        meaning = _embedding.submit(_meaning, snapshot, model, parsed.corrected or text)
    # Where most words are unknown, the rest tell little, and count only in a summary.
    is_mostly_known = bool(parsed.found) and 2 * len(parsed.found) >= len(parsed.words)
    clauses = parsing.scoring(snapshot, parsed, summary_only=not is_mostly_known)
    may_be_partial = len(parsed.words) > 1 or parsed.pairs
    needs_best = clauses and (ranks_most or may_be_partial)
    best = _best(snapshot, schema.any_of(clauses)) if needs_best else {}
    complete = _complete(snapshot, parsed.found) if is_mostly_known else []
    packages = BitMap().union(*exact, *(tier.packages for tier in complete))
    packages.update(_partial(snapshot, parsed.found, best, packages))
    vector, related = meaning.result() if meaning else (None, [])
    packages.update(related)
    has_jargon = bool(model and not all(model.knows(word.text) for word in parsed.found))
    by_handle = snapshot.holding(schema.HANDLE, words.literal(text)) if exact else BitMap()
    return Match(
        parsed, packages, by_handle, exact, complete, clauses, best, related, vector, has_jargon
    )


def read_common_words(snapshot: Snapshot) -> None:
    """Their sets take longest to read, and a sentence may need several."""
    for field in (schema.DESCRIBED, schema.DETAILS) if snapshot.size > _FEW else ():
        for stem, size in snapshot.searcher.terms_with_prefix(field, "", limit=_COMMON_WORDS):
            if size > _FEW and not words.is_stop_word(stem):
                snapshot.holding(field, stem)


def current_model(snapshot: Snapshot) -> encoder.Encoder | None:
    model = encoder.current()
    if model:
        snapshot.vectors.catch_up(model, snapshot.table, snapshot.record.revision)
    elif encoder.is_loading():
        keep_no_copy()
    return model


def _best(snapshot: Snapshot, query: Query) -> dict[int, float]:
    """BM25 alone picks these, so a crowd of copies could keep an approved package out."""
    best = snapshot.roughly_best(query, _BEST)
    if not snapshot.approved:
        return best
    if len(best) == _BEST:
        best |= snapshot.roughly_best(schema.within(query, schema.APPROVED), _BEST_APPROVED)
    return dict(sorted(best.items(), key=lambda it: -it[1])[:_BEST])


def _exact(snapshot: Snapshot, text: str) -> list[BitMap]:
    names = dict.fromkeys((schema.HANDLE, schema.SLUG, schema.TITLE), words.literal(text))
    names[schema.PHRASE] = words.phrase(text)
    held = (it for it in names.items() if it[1] and snapshot.searcher.doc_freq(*it))
    return [packages for it in held if (packages := snapshot.holding(*it))]


def _complete(snapshot: Snapshot, found: list[parsing.Word]) -> list[Tier]:
    described = [word.terms(with_details=False) for word in found]
    details = [word.terms_in(schema.DETAILS) for word in found]
    first = schema.all_of(map(query_for, described))
    # Its first condition follows from the others, but lets tantivy skip ahead.
    needed = [tuple(chain(*details)), *(word.terms() for word in found)]
    second = schema.all_of(map(query_for, needed), but_none_of=[first])
    rarest = min(found, key=lambda word: word.size)
    # Words go together more often than by chance, so that many need no counting.
    by_chance = snapshot.size * prod(word.size / snapshot.size for word in found)
    packages = others = None
    if len(found) > 1 and by_chance < _FEW:
        most = min(snapshot.at_most(rarest.terms()), _FEW)
        if (packages := snapshot.few_matching(first, most)) is not None:
            others = snapshot.few_matching(second, most) if any(details) else BitMap()
    if packages is None or others is None:
        sets = [snapshot.holding_any(terms) for terms in described]
        packages = reduce(and_, sets)
        others = reduce(and_, map(or_, sets, map(snapshot.holding_any, details))) - packages
    return [Tier(packages, first), Tier(others, second)]


def _partial(
    snapshot: Snapshot, found: list[parsing.Word], best: dict[int, float], strong: BitMap
) -> list[int]:
    """Beside stronger matches, a good score is that of every word in a summary."""
    every_word = sum(parsing.idf(snapshot, word.size) for word in found)
    least = _PARTIAL_SHARE * (every_word if strong else max(best.values(), default=0))
    rest = [package for package in best if package not in strong]
    return [it for place, it in enumerate(rest) if best[it] >= least or place < _ALWAYS_PARTIAL]


def _can_read(model: encoder.Encoder, parsed: parsing.Parsed) -> bool:
    """A model cannot read nonsense, jargon, or a language that it lacks."""
    meaningful = [word.text for word in parsed.words if not words.is_stop_word(word.text)]
    return bool(meaningful) and 2 * sum(map(model.knows, meaningful)) >= len(meaningful)


def _meaning(
    snapshot: Snapshot, model: encoder.Encoder, text: str
) -> tuple[encoder.Vector, list[int]]:
    """The text's vector, and the packages that are near it."""
    vector = model.embed(text)
    cosines = snapshot.vectors.nearest(vector, snapshot.listed, snapshot.table, _MOST_RELATED)
    least = max(_LEAST_COSINE, _RELATED_SHARE * max(cosines.values(), default=0))
    return vector, [package for package, cosine in cosines.items() if cosine >= least]
