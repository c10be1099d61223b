"""Asking tantivy. Queries are built term by term, so no text is ever syntax."""

from array import array
from collections.abc import Iterable
from operator import itemgetter

from pyroaring import BitMap
from tantivy import Occur, Order, Query, Searcher

from marketplace.site.search.schema import SCHEMA


def term(field: str, value: str) -> Query:
    return Query.term_query(SCHEMA, field, value, "freq")


def near(field: str, value: str, typos: int, prefix: bool = False) -> Query:
    return Query.fuzzy_term_query(SCHEMA, field, value, distance=typos, prefix=prefix)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def matches(searcher: Searcher, query: Query, at_most: int) -> BitMap:
    """A close bound saves time, since each segment makes room for that many."""
    hits = searcher.search(query, at_most, count=False, order_by_field="pk", order=Order.Asc).hits
    return BitMap(array("I", map(itemgetter(0), hits)), optimize=False)


def scores(searcher: Searcher, query: Query, limit: int) -> dict[int, float]:
    hits = searcher.search(query, limit, count=False).hits
    pks = searcher.fast_field_values("pk", [address for _, address in hits])
    return {int(pk or 0): score for pk, (score, _) in zip(pks, hits, strict=True)}
