"""Faults of the default site, on SQLite. Starting it is slow, so they are stages of one test."""

import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import httpx
import pytest

from tests.faults.disk import filled, small_disk
from tests.faults.wholeness import Wholeness
from tests.services.cluster import web_processes
from tests.services.console import console
from tests.services.publishers import Publishers
from tests.services.sandmarket import Site
from tests.services.server import PATIENCE, eventually
from tests.services.traffic import NO_ANSWER, Traffic

PUBLISHERS = 20
READING = {"read": 0.02, "install": 0.2}
LARGE_FILE = ".sandcastle/large.bin"


@pytest.fixture
def site_and_console(folder):
    site = Site(folder)
    with small_disk(folder / "data"), console(site) as manage, site:
        yield site, manage


def test_the_embedded_site_loses_nothing_to_any_fault(site_and_console, http):
    site, manage = site_and_console
    publishers = Publishers(manage, http)
    shelf = [publishers.publish(site, author="shelf", kind="workflow") for _ in range(2)]
    traffic = Traffic([site], publishers, http, shelf)
    whole = Wholeness([site], partial(connect, site), manage, publishers, http)

    publish_all_at_once(site, traffic)
    whole.check()
    kill_mid_publish(site, traffic, whole)
    whole.check()
    fill_the_disk(site, traffic, whole, http)
    whole.check()

    site.stop()
    site.command += ["--workers", "2"]
    site.start()
    assert eventually(lambda: len(web_processes(site)) == 2)
    publish_all_at_once(site, traffic)
    whole.check()


def publish_all_at_once(site, traffic):
    """Two by two, they also race to create the same package."""
    publishers, together = traffic.publishers, threading.Barrier(PUBLISHERS)

    def send(release):
        together.wait()
        return publishers.send(release, site).status_code

    releases = [publishers.draft() for _ in range(PUBLISHERS)]
    with traffic.running(pauses=READING), ThreadPoolExecutor(PUBLISHERS) as threads:
        assert list(threads.map(send, releases)) == [201] * PUBLISHERS
        traffic.goes_on(READING)
    assert "locked" not in site.log


def kill_mid_publish(site, traffic, whole):
    """A trigger holds the transaction open. Its file overflows SQLite's cache into the journal."""
    publishers, journal = traffic.publishers, site.folder / "data/sandmarket.sqlite3-wal"
    content = b"\0" + random.Random(1).randbytes(4_000_000)  # compression leaves it as it is
    mark = content[100_000:100_016]
    release = publishers.draft(kind="workflow", files={LARGE_FILE: content})
    for_ever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    execute(
        site,
        "CREATE TRIGGER stall AFTER INSERT ON catalog_storedfile "
        f"WHEN NEW.path = '{LARGE_FILE}' BEGIN SELECT ({for_ever}); END",
    )
    with traffic.running(tolerating=[NO_ANSWER]), ThreadPoolExecutor(1) as meanwhile:
        traffic.goes_on()
        answer = meanwhile.submit(publishers.send, release, site)
        assert eventually(lambda: mark in journal.read_bytes())
        traffic.goes_on(["read"])
        site.kill()
        assert isinstance(answer.exception(), httpx.TransportError)
    site.start()
    execute(site, "DROP TRIGGER stall")
    assert str(release) not in whole.stored()
    assert publishers.send(release, site).status_code == 201
    with traffic.running():
        traffic.goes_on()


def fill_the_disk(site, traffic, whole, http):
    publishers = traffic.publishers
    undrawn = publishers.publish(site, kind="workflow")
    assert eventually(lambda: not whole.undrawn())
    # Otherwise the journal would have room to spare, from the largest that it has been.
    assert eventually(lambda: execute(site, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)])
    with traffic.running(tolerating=[503, 507]):
        traffic.goes_on()
        # As if the disk had filled between a publish and its drawing.
        its_id = f"SELECT latest_id FROM catalog_package WHERE handle = '{undrawn.handle}'"
        execute(site, f"DELETE FROM artwork_artwork WHERE version_id = ({its_id})")
        with filled(site) as refusal:
            # To refuse an empty package takes the smallest of writes, which counts the attempt.
            empty = replace(undrawn, files={})
            assert eventually(lambda: publishers.send(empty, site).status_code == refusal)
            refused = publishers.draft()
            assert publishers.send(refused, site).status_code == refusal
            traffic.goes_on(READING)
            listing = f"/browse?author={undrawn.author}"
            for path in ("/readyz", listing, undrawn.page, f"{undrawn.page}/card.png"):
                assert http.get(site.url + path).status_code == 200, path
        assert publishers.send(refused, site).status_code == 201
        traffic.goes_on()
    assert set(traffic.failures()) <= {("publish", refusal)}


def connect(site):
    file = site.folder / "data/sandmarket.sqlite3"
    return sqlite3.connect(file, timeout=PATIENCE, isolation_level=None)


def execute(site, statement):
    with closing(connect(site)) as database:
        return database.execute(statement).fetchall()
