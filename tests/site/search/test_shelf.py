from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marketplace.site.search.shelf import Damaged, Shelf, Writer

ENTRIES = st.lists(st.binary(max_size=20), min_size=1, max_size=6)


def written(entries):
    writer = Writer(file := BytesIO())
    assert [writer.add(entry) for entry in entries] == list(range(len(entries)))
    writer.finish()
    return file.getvalue()


def read(stored):
    shelf = Shelf(BytesIO(stored))
    return [shelf[number] for number in range(len(shelf))]


@given(ENTRIES)
def test_entries_come_back_as_they_were_written(entries):
    assert read(written(entries)) == entries


@given(ENTRIES)
def test_a_changed_bit_or_a_lost_end_is_always_noticed(entries):
    stored = written(entries)
    for place in range(len(stored)):
        flipped = stored[:place] + bytes([stored[place] ^ 1]) + stored[place + 1 :]
        for damaged in (flipped, stored[:place], bytes(place)):
            with pytest.raises(Damaged):
                read(damaged)
