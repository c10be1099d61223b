"""What earlier releases stored opens whole today.

Each folder of `earlier_releases/` was written by the commit that it is named for. Its site holds
two decks and three versions of a workflow, which differ only in a comment; the last is yanked.
Its lockfiles are those of a project that added acme/demo@1.0.0 and @acme/top from that site.
From d852c89 on, it also holds an approval, a trust, a report and an indexed repository.
"""

import gzip
import hashlib
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from marketplace.site.catalog.derived import DERIVED_FIELDS, code_version
from tests.services.sandmarket import Site
from tests.services.server import eventually

SAMPLES = sorted(Path(__file__).with_name("earlier_releases").iterdir())
DATABASE = "sandmarket.sqlite3"
# What an upgrade or a periodic task may rewrite. Nothing else may change.
DERIVED_TABLES = (
    *("artwork_", "operations_", "catalog_revision", "catalog_dependency", "django_"),
    *("popularity_pendinginstall", "popularity_restarred", "web_ratewindow", "sqlite_"),
    "publishing_draft",  # a preview ends within the hour, or at an upgrade
)
DERIVED_COLUMNS = {
    *DERIVED_FIELDS,
    *("derived_by", "text_hashes", "revision", "offer", "installs", "stars"),
}

every_release = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def query(folder, sql):
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        return database.execute(sql).fetchall()


def unpack(sample, folder):
    folder.mkdir(parents=True)
    (folder / DATABASE).write_bytes(gzip.decompress((sample / f"{DATABASE}.gz").read_bytes()))
    return folder


def assert_nothing_is_lost(old, new):
    for (table,) in query(old, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        if not table.startswith(DERIVED_TABLES):
            names = {row[1] for row in query(old, f"PRAGMA table_info({table})")} - DERIVED_COLUMNS
            select = f"SELECT {', '.join(f'[{name}]' for name in names)} FROM {table}"
            assert set(query(old, select)) <= set(query(new, select)), table


@every_release
def test_a_backup_restores_whole(sample, tmp_path):
    site = Site(tmp_path / "site")

    assert "5 versions and 1 accounts" in site.manage("restore", sample / "site.backup")

    assert_nothing_is_lost(unpack(sample, tmp_path / "old"), site.folder / "data")
    site.manage("verify")


@every_release
def test_a_database_opens_whole_and_serves_its_lockfiles(sample, tmp_path, cli, http):
    def sandmarket(*arguments):
        result = cli(*arguments, cwd=project)
        assert result.returncode == 0, result.stdout + result.stderr

    data, project = unpack(sample, tmp_path / "site" / "data"), tmp_path / "project"
    project.mkdir()
    with Site(data.parent) as site:
        marks = "SELECT derived_by FROM catalog_version UNION SELECT drawn_by FROM artwork_artwork"
        assert eventually(lambda: query(data, marks) == [(code_version(),)]), site.log
        assert_nothing_is_lost(unpack(sample, tmp_path / "old"), data)
        assert eventually(lambda: query(data, "SELECT installs FROM catalog_package") == [(1,)] * 3)
        stars = "SELECT id, stars FROM catalog_package WHERE stars"
        starred = "SELECT package_id, count(*) FROM popularity_star GROUP BY package_id"
        assert eventually(lambda: set(query(data, stars)) == set(query(data, starred)))
        assert "Café <em>au lait</em>" in http.get(f"{site.url}/w/acme/demo").text
        [(indexed,)] = query(data, "SELECT count(*) FROM indexing_repository")
        assert http.get(f"{site.url}/api/v1/search").json()["total"] == 3 + indexed

        locked = {
            name: re.sub(r"http://127\.0\.0\.1:\d+", site.url, (sample / name).read_text())
            for name in ("sandmarket.lock", "camcorder.lock", "deck.toml")
        }
        for name, text in locked.items():
            (project / name).write_text(text)
        sandmarket("install")
        sandmarket("deck", "install")

        assert {name: (project / name).read_text() for name in locked} == locked
        files = json.loads(locked["sandmarket.lock"])["workflows"]["acme/demo"]["files"]
        for path, file in files.items():
            assert hashlib.sha256((project / path).read_bytes()).hexdigest() == file["sha256"]
        assert sorted(path.name for path in project.glob("vendor/acme/*/*")) == ["low.j", "top.j"]

        sandmarket("update", "--yes")  # which refuses a version that may run anything new
        assert (project / ".sandcastle/main.ts").read_text().startswith("// Release 1.1.0")
