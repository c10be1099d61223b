from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from marketplace.core.base import limits
from marketplace.site.catalog.models import Package
from marketplace.site.common.revision import Revision
from marketplace.site.popularity.tasks import roll_up

PAGE = "/w/acme/demo"


def install(handle="acme/demo"):
    return Client().post("/api/v1/installs", {"handle": handle}, "application/json").status_code


@pytest.mark.both_databases
def test_installs_show_on_the_page_and_order_results(publish, client, visit):
    publish()
    publish(slug="newer", name="Newer")
    assert [install(), install(), install("acme/nothing")] == [204, 204, 404]
    roll_up()

    results = client.get("/api/v1/search?sort=installs").json()["results"]
    assert [(r["handle"], r["installs"]) for r in results] == [("acme/demo", 2), ("acme/newer", 0)]
    bars = visit(PAGE).select(".chart rect")
    assert (len(bars), bars[-1].title.text[-3:]) == (30, ": 2")


def test_a_quiet_minute_keeps_the_caches(publish):
    publish()
    install()
    roll_up()
    before = Revision.current().number
    roll_up()
    assert Revision.current().number == before


@pytest.mark.both_databases
def test_no_install_is_lost_among_threads_and_roll_ups(transactional_db, publish):
    publish()

    def work(n):
        try:
            install()
            if n % 5 == 0:
                roll_up()
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(30)))
    roll_up()
    assert Package.objects.get().installs == 30


@pytest.mark.both_databases
def test_a_person_stars_once_and_can_take_it_back(publish, client, visit, stranger):
    publish()
    assert "/accounts/login/" in client.post(f"{PAGE}/star", {"starred": "yes"})["Location"]

    client.force_login(stranger)
    for starred, count in [("yes", 1), ("yes", 1), ("no", 0)]:
        client.post(f"{PAGE}/star", {"starred": starred})
        assert visit(PAGE).select_one(".star")["aria-pressed"] == str(bool(count)).lower()
        roll_up()
        assert Package.objects.get().stars == count


def test_one_address_counts_only_so_often(publish, monkeypatch):
    monkeypatch.setattr(limits, "COUNTED_INSTALLS_PER_HOUR", 2)
    publish()
    assert [install() for _ in range(3)] == [204] * 3
    roll_up()
    assert Package.objects.get().installs == 2
