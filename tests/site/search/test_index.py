import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.db import connection, transaction

from marketplace.site.catalog.models import Version
from marketplace.site.common.revision import Revision
from marketplace.site.search import index, storage
from marketplace.site.search.engine import search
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


KINDS = ("term", "idx", "pos", "store", "fast", "fieldnorm")
DAMAGE = {
    "deleted": shutil.rmtree,
    "now a file": replace_with_a_file,
    "emptied": each("*", lambda path: path.write_bytes(b"")),
    "postings zeroed": each("*.idx", lambda path: path.write_bytes(bytes(path.stat().st_size))),
    "terms cut short": each("*.term", lambda path: os.truncate(path, 10)),
    **{f"{kind} lost": each(f"*.{kind}", Path.unlink) for kind in KINDS},
    "segment lost": each("?" * 32 + ".*", Path.unlink),
    "list of files garbled": each(".managed.json", lambda path: path.write_text("{")),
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
    assert find() == ["first"]
    assert find("first") == ["first"]

    add("second")
    assert find() == ["second", "first"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("harm", [rot, Path.unlink])
def test_damage_is_found_at_the_next_start(add, find, folder, settings, kind, harm, caplog):
    add("first")
    find()
    settings.DATA_DIR = settings.DATA_DIR / "restarted"
    copy = shutil.copytree(folder, settings.DATA_DIR / "index")
    each(f"*.{kind}", harm)(copy)

    assert find("first") == ["first"]
    assert "Rebuilding" in caplog.text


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


def test_segments_do_not_pile_up(add, find, folder):
    for number in range(40):
        add(f"pkg{number}")
        assert find(f"pkg{number}")[0] == f"pkg{number}"
    index.catch_up()

    assert len(list(folder.glob("*.term"))) <= 10


@pytest.fixture
def fill_disk(folder):
    """Every write to the index fails from then on, until the function that it returns is called."""
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")

    def fill_disk():
        (folder / "record.json.new").symlink_to("/dev/full")
        return (folder / "record.json.new").unlink

    return fill_disk


def test_a_full_disk_omits_nothing_from_a_small_catalogue(add, find, fill_disk, caplog):
    add("first")
    find()
    make_room = fill_disk()
    add("second")

    assert find() == ["second", "first"]
    assert "disk is full" in caplog.text
    assert not search(Query()).incomplete

    make_room()
    add("third")
    assert find() == ["third", "second", "first"]


def test_a_large_catalogue_says_what_a_full_disk_left_out(
    add, find, fill_disk, client, monkeypatch
):
    add("first")
    find()
    make_room = fill_disk()
    add("second")
    with monkeypatch.context() as patch:
        patch.setattr(storage, "BULK_PACKAGES", 2)
        behind = client.get("/api/v1/search")
        assert "disk is full" in client.get("/browse").text
    assert behind.json()["incomplete"]
    assert "ETag" not in behind

    make_room()
    recovered = client.get("/api/v1/search")
    assert (recovered.json()["total"], recovered.json()["incomplete"]) == (2, False)
    assert "ETag" in recovered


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
