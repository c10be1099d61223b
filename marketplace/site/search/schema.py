"""The index's fields, and the queries on them. No visitor's text is ever parsed as syntax."""

from collections.abc import Iterable, Sequence
from typing import Any

from tantivy import FieldType, Occur, Query, Schema, SchemaBuilder

# Raise this with any change to what the index holds, or how: every host then rebuilds its own.
VERSION = 9

# Stemmed text. Each of the first three holds the one before.
NAME = "name"  # with the slug and the author
SUMMARY = "summary"  # adds tags, description and roles
DESCRIBED = "described"  # adds the README
DETAILS = "details"  # prompts, code, commands and traits
COMPOUNDS = "compounds"  # the summary's neighbours run together, so `autofix` finds `auto fix`

WORDS = "words"  # all the text, not stemmed: the dictionary for completions and corrections

# Whole values.
HANDLE, SLUG, TITLE, PHRASE = "handle", "slug", "title", "phrase"
TAG, AUTHOR = "tag", "author"
FILTER = "filter"  # `name:value`, such as `stack:rust`; also the two marks below
LISTED, ANY = "listed", "any"  # an unlisted package keeps an empty document, to record the change
# A package with an approved version has this filter, and that version's own under the prefix.
APPROVED, OF_APPROVED = "approved:yes", "approved."
BAND = "band"  # see `duplicates`

# Numbers that `table` holds in memory. `written` is the revision at which the document was.
COLUMNS = ("installs", "newest", "updated", "version", "boost", "family", "written")

_FEW_TERMS = 60  # are quicker looked up one by one: a set query takes 0.25 ms to set up
_DEEPEST_NESTING = 60  # each level copies the query inside it

Document = dict[str, Any]


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    for field in COLUMNS:
        builder.add_integer_field(
            field, stored=field == "family", indexed=field == "written", fast=True
        )
    builder.add_float_field("weight", fast=True)  # what tantivy multiplies a score by
    for field in (NAME, SUMMARY, DESCRIBED, DETAILS, COMPOUNDS):
        builder.add_text_field(field, tokenizer_name="stems", index_option="freq")
    builder.add_text_field(WORDS, tokenizer_name="words", index_option="basic")
    for field in (HANDLE, SLUG, TITLE, PHRASE, TAG, AUTHOR, FILTER):
        builder.add_text_field(
            field, stored=field == TAG, tokenizer_name="raw", index_option="basic"
        )
    builder.add_integer_field(BAND, indexed=True)
    builder.add_bytes_field("signature", stored=True)
    return builder.build()


SCHEMA = _schema()


def term(field: str, value: str | int) -> Query:
    return Query.term_query(SCHEMA, field, value, "freq")


def one_of(field: str, values: Sequence[str | int]) -> Query:
    if len(values) == 1:
        return term(field, values[0])
    if len(values) <= _FEW_TERMS:
        return any_of(term(field, it) for it in values)
    return Query.term_set_query(SCHEMA, field, list(values))


def within(query: Query, filter_value: str) -> Query:
    """The query's matches that have that filter, with their scores unchanged."""
    return all_of([query, Query.const_score_query(term(FILTER, filter_value), 0)])


def scored(condition: Query, clauses: Sequence[Query], is_narrow: bool) -> Query:
    """The condition's matches, each with the sum of the clauses' scores.

    Tantivy scores a group of clauses for every document, but a lone one only for the matches.
    """
    query = Query.const_score_query(condition, 0)
    is_nested = is_narrow and len(clauses) <= _DEEPEST_NESTING
    for group in [[it] for it in clauses] if is_nested else [clauses]:
        query = Query.boolean_query([(Occur.Must, query), *((Occur.Should, it) for it in group)])
    return query


def near(field: str, value: str, typos: int) -> Query:
    return Query.fuzzy_term_query(SCHEMA, field, value, distance=typos)


def written_after(revision: int) -> Query:
    return Query.range_query(
        SCHEMA, "written", FieldType.Integer, revision + 1, 2**62, use_inverted_index=True
    )


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query], but_none_of: Iterable[Query] = ()) -> Query:
    clauses = [(Occur.Must, query) for query in queries]
    return Query.boolean_query(clauses + [(Occur.MustNot, query) for query in but_none_of])
