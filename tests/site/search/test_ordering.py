"""Order and counts at a size where shortcuts apply, against plain sorting and counting."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyroaring import BitMap
from tantivy import Index

from marketplace.site.catalog.models import Package, Version
from marketplace.site.search.ranking import by_key
from marketplace.site.search.schema import SCHEMA
from marketplace.site.search.table import Table, columns_of
from marketplace.site.search.writer import write

SIZE = 6_000
COLUMNS = {"installs": "installs", "newest": "created_at", "updated": "updated_at"}


@pytest.fixture(scope="module")
def rows():
    chance = random.Random(1)

    def some_day():
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=chance.randrange(40))

    return [
        {
            "pk": pk,
            "installs": chance.getrandbits(chance.choice([0, 0, 3, 20, 45])),
            "created_at": some_day(),
            "updated_at": some_day(),
            "tags": list({f"tag{chance.getrandbits(bits)}" for bits in (2, 8, 16)}),
        }
        for pk in range(1, SIZE + 1)
    ]


@pytest.fixture(scope="module")
def table(rows):
    def document(tags, **fields):
        package = Package(**fields, latest=Version(pk=fields["pk"]))
        return {"id": package.pk, "tag": tags, **columns_of(package, boost=1)}

    index = Index(SCHEMA)
    write(index, (document(**row) for row in rows), revision=1)
    index.reload()
    return Table().updated(index.searcher(), since=0)


@given(sort=st.sampled_from(list(COLUMNS)), step=st.integers(1, 4), start=st.integers(0, SIZE))
def test_any_page_is_that_slice_of_the_whole_order(rows, table, sort, step, start):
    matches = rows[::step]
    matches.sort(key=lambda it: (it[COLUMNS[sort]], it["installs"], it["updated_at"], it["pk"]))
    expected = [row["pk"] for row in reversed(matches)]

    assert by_key(table, BitMap(expected), sort, start, start + 24) == expected[start : start + 24]


@given(start=st.integers(0, SIZE))
def test_any_page_of_tags_is_that_slice_of_them_all(rows, table, start):
    counts = Counter(tag for row in rows for tag in row["tags"])
    expected = sorted(counts.items(), key=lambda it: (-it[1], it[0]))[start : start + 50]

    assert list(table.tags_in_order(table.tag_sizes, start, start + 50).items()) == expected
