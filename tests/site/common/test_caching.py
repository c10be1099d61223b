import gzip
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

SURFACES = [
    "/w/acme/demo",
    "/w/acme/demo/badge.svg",
    "/api/v1/search?q=demo",
    "/api/v1/workflows/acme/demo",
    "/feed.atom",
]


def test_every_surface_follows_a_publish_at_once(publish, client, visit):
    publish()
    old_card = visit("/w/acme/demo").find(property="og:image")["content"]
    old_bytes = client.get(old_card).content
    assert not any("7.7.7" in client.get(path).text for path in SURFACES)
    assert "Renamed" not in client.get("/browse").text

    publish(version="7.7.7", name="Renamed")

    assert all("7.7.7" in client.get(path).text for path in SURFACES)
    assert "Renamed" in client.get("/browse").text
    assert visit("/w/acme/demo").find(property="og:image")["content"] != old_card
    assert client.get(old_card).content == old_bytes


@pytest.mark.parametrize("path", SURFACES)
def test_a_repeat_costs_one_query(publish, client, django_assert_num_queries, path):
    publish()
    first = client.get(path)
    with django_assert_num_queries(1):
        again = client.get(path)
    assert (again.content, again.headers) == (first.content, first.headers)


def test_a_browser_revalidates(publish, client):
    publish()
    known = {"If-None-Match": client.get("/w/acme/demo")["ETag"]}
    assert client.get("/w/acme/demo", headers=known).status_code == 304
    publish(version="2.0.0")
    assert client.get("/w/acme/demo", headers=known).status_code == 200


def test_compressed_and_plain_answers_are_kept_apart(publish, client):
    publish()
    packed = client.get("/browse", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.content) == client.get("/browse").content


def test_each_host_name_gets_its_own_links(publish, client):
    publish()
    for host in ("localhost:8000", "market.test"):
        assert f"add http://{host}/w/" in client.get("/w/acme/demo", headers={"Host": host}).text


def test_among_many_readers_a_publisher_sees_each_change_at_once(transactional_db, publish):
    publish()
    path, done = "/api/v1/workflows/acme/demo", threading.Event()

    def read():
        while not done.is_set():
            Client().get(path)
        connection.close()

    with ThreadPoolExecutor(3) as readers:
        reading = [readers.submit(read) for _ in range(3)]
        try:
            for patch in range(1, 4):
                publish(version=f"1.0.{patch}")
                assert Client().get(path).json()["version"] == f"1.0.{patch}"
        finally:
            done.set()
    assert not any(reader.exception() for reader in reading)
