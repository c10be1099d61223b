"""The bulky part of what is kept beside tantivy, which stays on disk until a search wants it.

It holds each package's row, and a bitmap of packages for each common term: that loads in
microseconds, where walking 100,000 matches takes tantivy several milliseconds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

from pyroaring import BitMap
from tantivy import Searcher

from marketplace.site.search import postings, rows, schema
from marketplace.site.search.shelf import Shelf
from marketplace.site.search.table import Sets, merged

_FIELDS = (*schema.ANALYZED, *dict.fromkeys(schema.STARTS.values()), "tag", "author")
# Of a field's terms, the commonest are stocked, and others where enough packages hold them.
_COMMONEST, _MOST = 2_500, 12_000
_ENOUGH_PACKAGES = 20

Term = tuple[str, str, BitMap]  # a field, a value, and the packages that hold it


@dataclass(frozen=True)
class Stock:
    """Never changed once made. On the shelf, a package's row has its `pk` for a number."""

    shelf: Shelf
    numbers: dict[str, dict[str, int]]  # of each field's terms on the shelf, the commonest first
    commonest: dict[tuple[str, int], list[str]]  # words, by field and length
    # What has changed since the shelf was written.
    changed: BitMap = field(default_factory=BitMap)
    new_rows: dict[int, bytes] = field(default_factory=dict)
    new_holders: Sets = field(default_factory=dict)

    @classmethod
    def on(cls, shelf: Shelf, numbers: dict[str, dict[str, int]]) -> Self:
        commonest = defaultdict(list)
        for name in (f"{zone}_words" for zone in schema.ZONES):
            for word in islice(numbers.get(name, ()), _COMMONEST):
                commonest[name, len(word)].append(word)
        return cls(shelf, numbers, dict(commonest))

    def holding(self, field: str, value: str) -> BitMap | None:
        """None where the term is not common."""
        number = self.numbers.get(field, {}).get(value)
        if number is None:
            return None
        packages = BitMap.deserialize(self.shelf[number])
        if self.changed:
            packages -= self.changed
            packages |= self.new_holders[field].get(value, BitMap())
        return packages

    def rows(self, pks: Sequence[int]) -> list[bytes]:
        shelved = iter(self.shelf.read([pk for pk in pks if pk not in self.new_rows]))
        return [self.new_rows.get(pk) or next(shelved) for pk in pks]

    def terms(self) -> Iterator[Term]:
        for name, values in self.numbers.items():
            for value in values:
                yield name, value, self.holding(name, value) or BitMap()

    def updated(self, packages: Iterable[schema.Row]) -> Self:
        """A copy in which these packages are as given."""
        changed, new_rows = BitMap(), self.new_rows.copy()
        added: Sets = {name: defaultdict(BitMap) for name in self.numbers}
        for package in packages:
            changed.add(pk := package["pk"])
            if package["is_listed"]:
                new_rows[pk], terms = rows.packed(package), schema.terms(package)
                for name, common in self.numbers.items():
                    for value in common.keys() & terms[name]:
                        added[name][value].add(pk)
        again = changed & self.changed
        holders = {it: merged(self.new_holders.get(it, {}), again, added[it]) for it in added}
        return replace(self, changed=self.changed | changed, new_rows=new_rows, new_holders=holders)


def common_terms(searcher: Searcher) -> Iterator[Term]:
    for name in _FIELDS:
        for rank, (value, size) in enumerate(searcher.terms_with_prefix(name, "", limit=_MOST)):
            if rank < _COMMONEST or size >= _ENOUGH_PACKAGES:
                yield name, value, postings.matches(searcher, postings.term(name, value), size)
