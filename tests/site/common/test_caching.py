import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.store import redraw
from marketplace.site.artwork.tasks import redraw_outdated
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common import response_cache
from marketplace.site.common.revision import Revision, new_epoch
from marketplace.site.moderation import actions
from marketplace.site.popularity.tasks import roll_up

JSON = "/api/v1/workflows/acme/demo"
OWN = [
    *(JSON, "/w/acme/demo.md", "/w/acme/demo/badge.svg", "/w/acme/demo/versions"),
    *("/w/acme/demo", "/w/acme/demo/1.0.0/card.png", "/w/acme/demo/1.0.0/diagram.svg"),
]
LISTS = ["/browse", "/api/v1/search?q=demo", "/feed.atom", "/sitemap.xml"]
DECKS = [
    *("/d/acme/top", "/d/acme/top.md", "/d/acme/top/1.0.0/diagram.svg", "/d/acme/low"),
    *("/d/acme/low.md", "/jennifer/v1/deck?name=@acme/top", "/api/v1/decks/acme/top"),
    "/jennifer/v1/resolve?name=@acme/low",
]


def count_install(client, handle):
    reply = client.post("/api/v1/installs", {"handle": handle}, "application/json")
    assert reply.status_code == 204
    roll_up()


def test_the_cache_agrees_with_the_views_after_every_change(
    visitor, client, publish, publish_deck, owner, admin_user
):
    actor = Actor(owner)
    demo, heir = publish(), publish(slug="heir")
    top = publish_deck("@acme/top", decks={"@acme/mid": "^1"})
    publish_deck("@acme/low")

    def stored(handle):
        return Package.objects.get(handle=handle)

    def redraw_differently():
        Version.objects.filter(pk=demo.pk).update(graph=top.graph)
        redraw(Version.objects.get(pk=demo.pk))

    changes = [
        lambda: publish(version="1.1.0", name="Renamed"),
        lambda: actions.yank(actor, stored("acme/demo").latest, "Broken"),
        lambda: actions.deprecate(actor, demo.package, "Old", heir.package),
        lambda: actions.set_blocked(admin_user, heir.package, True),
        lambda: count_install(client, "acme/demo"),
        redraw_differently,
        lambda: publish_deck("@acme/mid", decks={"@acme/low": "^1"}),
        lambda: publish_deck("@acme/low", "1.1.0", {"capabilities": ["exec"]}),
        lambda: publish_deck("@acme/top", "1.1.0", decks={"@acme/low": "^1"}),
        lambda: count_install(client, "@acme/top"),
        lambda: publish_deck("@acme/mid", "2.0.0"),
        lambda: publish_deck("@acme/low", "1.2.0") and redraw_outdated(10),
        lambda: actions.set_blocked(admin_user, demo.package, True),
    ]
    paths = [*OWN, *LISTS, *DECKS]
    for number, change in enumerate(changes):
        before = [reply.content for reply in visitor.get_at_once(paths)]
        change()
        after = [reply.content for reply in visitor.get_at_once(paths)]
        assert after != before, number
        for path, content in zip(paths, after, strict=True):
            assert content == client.get(path).content, (number, path)


@pytest.mark.both_databases
def test_another_packages_changes_leave_a_packages_responses_cached(
    visitor, client, publish, publish_deck
):
    publish()
    publish_deck("@acme/low")
    publish_deck("@acme/top", decks={"@acme/low": "^1"})
    paths = [*OWN, *DECKS]
    assert not any(map(visitor.is_cached, [*paths, *LISTS]))
    assert all(map(visitor.is_cached, [*paths, *LISTS]))

    publish(slug="other")
    publish_deck("@acme/other")
    count_install(client, "acme/other")

    assert [path for path in paths if not visitor.is_cached(path)] == []
    assert not any(map(visitor.is_cached, LISTS))


def test_a_similar_package_arrives_soon_and_leaves_at_once(
    visitor, publish, admin_user, monkeypatch
):
    publish()
    with monkeypatch.context() as patch:
        patch.setattr(response_cache, "SUGGESTION_SECONDS", -1)
        assert [visitor.is_cached("/w/acme/demo") for _ in range(2)] == [False, True]
    twin = publish(slug="twin")
    assert "/w/acme/twin" in visitor.get("/w/acme/demo").text
    actions.set_blocked(admin_user, twin.package, True)
    assert "/w/acme/twin" not in visitor.get("/w/acme/demo").text


def test_only_the_parameters_that_a_view_reads_count(visitor, publish):
    publish()
    for path in ("/w/acme/demo?", f"{JSON}?", "/browse?q=demo&", "/w/acme/demo/versions?"):
        assert "first" not in visitor.get(f"{path}utm_source=first").text
        assert visitor.is_cached(f"{path}other=2")
    assert "acme/demo" not in visitor.get("/browse?q=zebra").text
    assert "acme/demo" not in visitor.get("/browse?q=demo&tag=zebra").text
    assert visitor.get("/browse?" + "a=1&" * 1001).status_code == 400


@pytest.mark.parametrize("why", ["a restore", "too many changes"])
def test_the_cache_starts_afresh_where_it_cannot_follow(visitor, publish, monkeypatch, why):
    publish()
    assert [visitor.is_cached(JSON) for _ in range(2)] == [False, True]
    if why == "a restore":
        Revision.objects.update(epoch=new_epoch())
    else:
        monkeypatch.setattr(response_cache, "REMEMBERED_CHANGES", -1)
        publish(version="2.0.0")
    assert [visitor.is_cached(JSON) for _ in range(2)] == [False, True]


def test_nothing_cached_is_served_while_the_database_fails(visitor, publish):
    publish()
    visitor.get(JSON)
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE catalog_revision RENAME TO away")
        try:
            assert visitor.get(JSON).is_server_error
        finally:
            cursor.execute("ALTER TABLE away RENAME TO catalog_revision")
    assert visitor.is_cached(JSON)


def test_a_repeat_is_the_same_response(visitor, publish):
    publish()
    first, again = (visitor.get("/w/acme/demo") for _ in range(2))
    assert again.headers.pop("Cache-Status") == "Sandmarket; hit"
    assert (again.content, again.headers) == (first.content, first.headers)


def test_an_old_card_still_answers(visitor, publish, visit):
    publish()
    old_card = visit("/w/acme/demo").find(property="og:image")["content"]
    old_bytes = visitor.get(old_card).content
    publish(version="7.7.7", name="Renamed")
    assert visit("/w/acme/demo").find(property="og:image")["content"] != old_card
    assert visitor.get(old_card).content == old_bytes


def test_whoever_is_known_gets_no_cached_response(visitor, publish):
    publish()
    visitor.get("/w/acme/demo")
    for headers in ({"Cookie": "a=b; sessionid=c"}, {"Authorization": "Bearer d"}):
        assert not visitor.is_cached("/w/acme/demo", headers=headers)


def test_a_public_site_takes_no_notice_of_a_token_on_a_read(visitor, publish):
    publish()
    path, expired = "/api/v1/workflows/acme/demo", {"Authorization": "Bearer expired"}
    first, second = (visitor.get(path, headers=expired) for _ in range(2))
    assert first.content == second.content == visitor.get(path).content
    assert "Cache-Status" in second.headers
    assert second.headers["Cache-Control"] == "private, no-cache"
    assert visitor.get(path).headers["Cache-Control"].startswith("public")


def test_a_browser_revalidates(visitor, publish):
    publish()
    plain = {"Accept-Encoding": "identity"}
    known = plain | {"If-None-Match": visitor.get("/w/acme/demo", headers=plain).headers["ETag"]}
    assert visitor.get("/w/acme/demo", headers=known).status_code == 304
    publish(version="2.0.0")
    assert visitor.get("/w/acme/demo", headers=known).status_code == 200


def test_compressed_and_plain_answers_are_kept_apart(visitor, publish):
    publish()
    packed = visitor.get("/browse", headers={"Accept-Encoding": "gzip"})
    plain = visitor.get("/browse", headers={"Accept-Encoding": "identity"})
    assert (packed.headers["Content-Encoding"], packed.text) == ("gzip", plain.text)
    assert "Content-Encoding" not in plain.headers


def test_each_host_name_gets_its_own_links(visitor, publish):
    publish()
    for host in ("localhost:8000", "market.test"):
        assert f"add http://{host}/w/" in visitor.get("/w/acme/demo", headers={"Host": host}).text


@pytest.mark.both_databases
def test_among_many_readers_each_change_shows_at_once(visitor, publish):
    publish()
    published, done = [0], threading.Event()

    def write():
        try:
            for patch in range(1, 8):
                publish(version=f"1.0.{patch}")
                published.append(patch)
        finally:
            done.set()
            connection.close()

    with ThreadPoolExecutor(1) as writer:
        writing, is_last = writer.submit(write), False
        while not is_last:
            is_last, least = done.is_set(), published[-1]
            for reply in visitor.get_at_once([JSON] * 4):
                assert int(reply.json()["version"].rpartition(".")[2]) >= least
    writing.result()
