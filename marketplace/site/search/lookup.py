"""Which packages hold a term: from the stock where it is common, otherwise from tantivy."""

from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from typing import TypeVar

from pyroaring import BitMap
from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query, Searcher

from marketplace.site.search import postings
from marketplace.site.search.schema import SCHEMA
from marketplace.site.search.shelf import Damaged
from marketplace.site.search.snapshot import Snapshot

# Up to so many terms are quicker to look up one by one than as a set.
_FEW_TERMS = 32
_REMEMBERED_ANSWERS = 1_000
_NONE = BitMap()

T = TypeVar("T")


class Lookup:
    """For one search. It remembers what it has found, and nobody may alter that."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.table, self.stock = snapshot.table, snapshot.stock
        self._held: dict[tuple[str, str], BitMap] = {}

    @cached_property
    def searcher(self) -> Searcher:
        """Many searches need the table alone, and are spared the check."""
        if not self._snapshot.is_intact():
            raise Damaged("its files were altered")
        self._snapshot.searches += 1
        return self._snapshot.searcher

    def remembered(self, key: Hashable, work: Callable[["Lookup"], T]) -> T:
        """What `work` gives, kept until the catalogue changes."""
        answers = self._snapshot.answers
        answer: T | None = answers.get(key)
        if answer is None:
            if len(answers) >= _REMEMBERED_ANSWERS:
                answers.clear()
            answer = answers[key] = work(self)
        return answer

    def holding(self, field: str, value: str) -> BitMap:
        if (field, value) not in self._held:
            found = self.table.sets.get(field, {}).get(value)
            if found is None:
                found = self.stock.holding(field, value)
            if found is None:
                size = self.searcher.doc_freq(field, value)
                found = self._read(field, {value: size}) if size else _NONE
            self._held[field, value] = found
        return self._held[field, value]

    def completing(self, field: str, prefix: str) -> BitMap:
        """Those that hold a longer term which starts so."""
        longer = dict(self.searcher.terms_with_prefix(field, prefix))
        longer.pop(prefix, None)
        common = self.stock.numbers.get(field, {})
        known = [self.holding(field, word) for word in longer if word in common]
        rare = {word: size for word, size in longer.items() if word not in common}
        return (self._read(field, rare) if rare else _NONE).union(*known)

    def spellings(self, field: str, value: str, typos: int) -> list[str]:
        """The terms within so many typos of this that begin as it does."""
        alike = [word for word, _ in self.searcher.terms_with_prefix(field, value[:2])]
        # The dictionary still has the words of replaced versions.
        return [word for word in _close(value, alike, typos) if self.holding(field, word)]

    def common_near(self, field: str, value: str, typos: int) -> BitMap:
        """Those that hold one of the commonest terms within so many typos of this."""
        known = self._commonest_near(field, value, typos)
        return _NONE.union(*(self.holding(field, word) for word in known))

    def near(self, field: str, value: str, typos: int, prefix: bool = False) -> BitMap:
        """Those that hold a term within so many typos of this, or one that starts so."""
        known = self._commonest_near(field, value, typos)
        query = postings.near(field, value, typos, prefix)
        if known:
            query = query.and_must_not_match(*(postings.term(field, word) for word in known))
        rare = postings.matches(self.searcher, query, self.searcher.num_docs + 1)
        return rare.union(*(self.holding(field, word) for word in known))

    def _commonest_near(self, field: str, value: str, typos: int) -> list[str]:
        lengths = range(len(value) - typos, len(value) + typos + 1)
        alike = (self.stock.commonest.get((field, length), ()) for length in lengths)
        return [word for words in alike for word in _close(value, words, typos)]

    def _read(self, field: str, sizes: dict[str, int]) -> BitMap:
        if len(sizes) <= _FEW_TERMS:
            query = postings.any_of(postings.term(field, value) for value in sizes)
        else:
            query = Query.term_set_query(SCHEMA, field, list(sizes))
        return postings.matches(self.searcher, query, sum(sizes.values()))


def _close(value: str, choices: Collection[str], typos: int) -> list[str]:
    close = process.extract(value, choices, scorer=OSA.distance, score_cutoff=typos, limit=None)
    return [word for word, _, _ in close]
