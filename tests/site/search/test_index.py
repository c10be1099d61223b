import json
import os
import shutil
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.db import connection, transaction

from marketplace.site.catalog.models import Version
from marketplace.site.common.revision import Revision
from marketplace.site.search import index, snapshot, storage
from marketplace.site.search.engine import search, search_with_rows
from marketplace.site.search.query import Query


@pytest.fixture
def folder(settings):
    return settings.DATA_DIR / "index"


def each(pattern, harm):
    def damage(folder):
        paths = list(folder.glob(pattern))
        assert paths
        for path in paths:
            harm(path)

    return damage


def replace_with_a_file(folder):
    shutil.rmtree(folder)
    folder.write_text("junk")


def rot(path):
    """Zeros in the first half, with the size and the time as they were."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(bytes(before.st_size // 2))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "deleted": shutil.rmtree,
    "now a file": replace_with_a_file,
    "emptied": each("*", lambda path: path.write_bytes(b"")),
    "postings zeroed": each("*.idx", lambda path: path.write_bytes(bytes(path.stat().st_size))),
    "terms cut short": each("*.term", lambda path: os.truncate(path, 10)),
    "a file lost": each("*.fast", lambda path: path.unlink()),
    "table cut short": each("table.bin", lambda path: os.truncate(path, 10)),
    "table lost": each("table.bin", lambda path: path.unlink()),
    "table rotted": each("table.bin", rot),
    "meta garbled": each("meta.json", lambda path: path.write_text("{")),
    "record garbled": each("record.json", lambda path: path.write_text("[1]")),
    "record lost": each("record.json", lambda path: path.unlink()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_mends_itself_while_running(add, find, folder, damage):
    add("first")
    assert find() == ["first"]

    # Opening an index starts a thread that reads it once more, and would die of a cut-off file.
    time.sleep(0.2)
    DAMAGE[damage](folder)
    assert [row.handle for row in search_with_rows(Query())[1]] == ["acme/first"]
    assert find("first") == ["first"]

    add("second")
    assert find() == ["second", "first"]


def rename_unseen(name):
    """A change that only a rebuild can find, since it stamps nothing."""
    Version.objects.update(name=name)


def test_catching_up_reads_only_what_changed_and_rebuild_reads_all(add, find):
    add("first")
    find()
    rename_unseen("Zebra")
    add("second")
    assert find("zebra") == []

    index.rebuild()

    assert find("zebra") == ["first"]


def test_another_schema_is_rebuilt(add, find, folder):
    add("first")
    find()
    rename_unseen("Zebra")
    record = json.loads((folder / "record.json").read_text())
    (folder / "record.json").write_text(json.dumps({**record, "schema": 0}))
    add("second")

    assert find("zebra") == ["first"]


def test_another_database_at_the_same_revision_is_rebuilt(add, find):
    add("first")
    find()
    rename_unseen("Zebra")
    Revision.objects.update(epoch="another")

    assert find("zebra") == ["first"]


@pytest.mark.parametrize("published_since", [0, 1, 3])
def test_a_restored_backup_is_rebuilt(add, find, published_since):
    add("kept")
    with transaction.atomic():
        add("lost-1")
        add("lost-2")
        assert find("lost") == ["lost-2", "lost-1"]
        transaction.set_rollback(True)
    since = [add(f"new-{number}").package.slug for number in range(published_since)]

    assert search(Query("lost")).total == 0
    assert find() == [*reversed(since), "kept"]


def test_a_much_searched_index_is_let_go_and_opened_again(add, find, monkeypatch):
    monkeypatch.setattr(snapshot, "SEARCHES_PER_OPENING", 2)
    add("first")
    opened = weakref.ref(index.catch_up())
    rename_unseen("Zebra")
    assert find("first") == find("untitled") == ["first"]
    assert opened()

    assert find("zebra") == []  # it was not rebuilt
    assert not opened()


def test_segments_do_not_pile_up(add, find, folder):
    for number in range(40):
        add(f"pkg{number}")
        assert find(f"pkg{number}")[0] == f"pkg{number}"
    index.catch_up()

    assert len(list(folder.glob("*.term"))) <= 10


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_keeps_the_index_and_search_recovers(add, find, folder, caplog):
    add("first")
    find()
    (folder / "record.json.new").symlink_to("/dev/full")
    add("second")

    assert find("first") == ["first"]
    assert "disk is full" in caplog.text

    (folder / "record.json.new").unlink()
    assert find() == ["second", "first"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_an_answer_that_a_full_disk_left_behind_is_not_cached(add, find, folder, client):
    add("first")
    find()
    (folder / "record.json.new").symlink_to("/dev/full")
    add("second")
    assert "ETag" not in client.get("/api/v1/search")

    (folder / "record.json.new").unlink()
    recovered = client.get("/api/v1/search")
    assert recovered.json()["total"] == 2
    assert "ETag" in recovered


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_table_that_cannot_be_saved_is_searched_all_the_same(add, find, folder, caplog):
    add("first")
    find()
    (folder / "table.new").symlink_to("/dev/full")
    add("second")  # the catalogue has doubled, so the table is built afresh

    assert [row.handle for row in search_with_rows(Query("second"))[1]] == ["acme/second"]
    assert "No space left" in caplog.text


@pytest.mark.django_db(transaction=True)
def test_threads_each_find_what_they_just_published(add):
    add("first")

    def publish_and_search(number):
        try:
            package = add(f"pkg{number}").package_id
            if number % 5 == 0:
                index.rebuild()
            return search(Query(f"pkg{number}")).ids[0] == package
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(publish_and_search, range(16)))
    assert search(Query()).total == 17


def test_a_bulk_build_finds_the_same_and_can_be_caught_up(publish, monkeypatch):
    publish(slug="auto-fix", name="Café 代码审查", tags=["c++"])
    publish(slug="reviewer", files={".sandcastle/README.md": "Reads \\ and \u2028 lines"})
    queries = [Query(text) for text in ("", "autofix", "cafe", "代码", "c++", "revewer", "line")]
    expected = [search(query) for query in queries]
    assert all(results.total for results in expected)

    monkeypatch.setattr(storage, "BULK_PACKAGES", 1)
    index.rebuild()
    assert [search(query) for query in queries] == expected
    publish(slug="auto-fix", version="2.0.0", name="Renamed")
    assert (search(Query("cafe")).total, search(Query("renamed")).total) == (0, 1)
