"""What the index holds for each package."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Func, OuterRef, QuerySet
from tantivy import Schema, SchemaBuilder

from marketplace.site.catalog.models import Package, Version
from marketplace.site.search import words

# Raise this with any change to what the index holds, or how: every host then rebuilds its own.
VERSION = 5

# Each zone holds all the text of the one before. The title is name and handle; the summary adds
# tags, description and roles; everything adds the README.
ZONES = TITLE, SUMMARY, EVERYTHING = "title", "summary", "everything"

ANALYZED = {f"{zone}_{form}": form for zone in ZONES for form in words.ANALYZERS}

# Neighbouring words run together, so that `autofix` finds `auto fix`.
COMPOUNDS = {TITLE: [f"{TITLE}_compounds"], SUMMARY: [f"{TITLE}_compounds", f"{SUMMARY}_compounds"]}
COMPOUNDS[EVERYTHING] = COMPOUNDS[SUMMARY]

# Prefixes this short would match nearly every README, and begin thousands of words. So they are
# terms of their own, taken from the summary alone.
START_LETTERS = 2
STARTS = {TITLE: f"{TITLE}_starts", SUMMARY: f"{SUMMARY}_starts", EVERYTHING: f"{SUMMARY}_starts"}

_LITERAL = ("handle", "slug", "name", "phrase", "author", "tag", STARTS[TITLE], STARTS[SUMMARY])

_PACKAGE_COLUMNS = (
    "pk",
    "is_listed",
    "kind",
    "handle",
    "installs",
    "created_at",
    "updated_at",
    "version_count",
    "deprecation",
)
_VERSION_COLUMNS = (
    "name",
    "number",
    "description",
    "tags",
    "providers",
    "sandboxes",
    "runs_on_host",
)
_TEXT_COLUMNS = ("roles", "readme_text")

Row = dict[str, Any]


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_integer_field("pk", stored=True, indexed=True, fast=True)
    for field, form in ANALYZED.items():
        detail = "freq" if form == "stems" else "basic"
        builder.add_text_field(field, tokenizer_name=form, index_option=detail)
    for field in COMPOUNDS[EVERYTHING]:
        builder.add_text_field(field, tokenizer_name="stems", index_option="basic")
    for field in _LITERAL:
        builder.add_text_field(field, field == "handle", tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _schema()


def rows(packages: QuerySet[Package], with_text: bool = True) -> Iterator[Row]:
    """A few at a time, since each may hold a long README."""
    of_version = _VERSION_COLUMNS + _TEXT_COLUMNS if with_text else _VERSION_COLUMNS
    unblocked = Version.objects.filter(package=OuterRef("pk"), blocked=False)
    counted = packages.annotate(version_count=unblocked.values(n=Func("pk", function="count")))
    columns = counted.values_list(*_PACKAGE_COLUMNS, *(f"latest__{it}" for it in of_version))
    for values in columns.iterator(chunk_size=200):
        yield dict(zip(_PACKAGE_COLUMNS + of_version, values, strict=True))


def document(row: Row) -> dict[str, Any]:
    return {"pk": row["pk"], **_fields(row)}


def terms(row: Row) -> dict[str, list[str]]:
    """The terms that the index makes of this package, by field."""
    fields = _fields(row)
    analyzed = {
        field: words.ANALYZERS[form].analyze(fields[field][0]) for field, form in ANALYZED.items()
    }
    return fields | analyzed


def literal(text: str) -> str:
    return " ".join(words.fold(text).split())


def phrase(text: str) -> str:
    """`Auto Fix`, `auto-fix` and `autofix` are one phrase."""
    return "".join(words.split(text))


def _fields(row: Row) -> dict[str, list[str]]:
    author, _, slug = row["handle"].removeprefix("@").partition("/")
    names = [row["name"], slug, author]
    about = [*row["tags"], row["description"], *row["roles"]]
    title = " ".join(map(words.indexable, names))
    summary = " ".join([title, *map(words.indexable, about)])
    everything = f"{summary} {words.indexable(row['readme_text'])}"
    return {
        "handle": [row["handle"]],
        "slug": [slug],
        "name": [literal(row["name"])],
        "phrase": [phrase(text) for text in (row["handle"], slug, row["name"])],
        "author": [author],
        "tag": row["tags"],
        f"{TITLE}_words": [title],
        f"{TITLE}_stems": [title],
        f"{TITLE}_starts": _starts(title),
        f"{TITLE}_compounds": [" ".join(map(words.compounds, names))],
        f"{SUMMARY}_words": [summary],
        f"{SUMMARY}_stems": [summary],
        f"{SUMMARY}_starts": _starts(summary),
        f"{SUMMARY}_compounds": [" ".join(map(words.compounds, about))],
        f"{EVERYTHING}_words": [everything],
        f"{EVERYTHING}_stems": [everything],
    }


def _starts(text: str) -> list[str]:
    found = words.ANALYZERS["words"].analyze(text)
    return list({word[: last + 1] for last in range(START_LETTERS) for word in found})
