from datetime import timedelta
from urllib.parse import parse_qsl

import pytest
from allauth.socialaccount.models import SocialToken
from django.utils import timezone

from marketplace import resources
from marketplace.core.base import limits
from marketplace.site.catalog.models import Package
from marketplace.site.indexing import actions
from marketplace.site.indexing.models import FormerPath
from marketplace.site.moderation.models import Report
from marketplace.site.publishing.github import can_push
from marketplace.site.search import storage
from tests.services.github import CLIENT_SECRET, Handler

PAGE = "/g/github.com/acme/tools"
HANDLE = "github:acme/tools"
MIT = {"LICENSE": (resources.ROOT / "LICENSE").read_text()}
NOTES = {".sandcastle/notes.md": "Always feed the axolotl first.\n"}


def results(client, **parameters):
    return client.get("/api/v1/search", parameters).json()["results"]


def handles(client, **parameters):
    return [it["handle"] for it in results(client, **parameters)]


def test_without_a_licence_every_link_leads_to_the_forge(indexed, visit, client):
    commit = indexed(files=NOTES).commit
    page, forge = visit(PAGE), f"https://github.com/acme/tools/blob/{commit}/"

    assert commit[:7] in page.select_one("#Indexed").text
    assert page.select_one(f'[data-copy="sandmarket add {HANDLE}"]')
    links = [it["href"] for it in page.select("#Agents a, #Files a, .diagram-scroll a")]
    assert {link[: len(forge)] for link in links} == {forge}
    assert client.get(f"{PAGE}/files/.sandcastle/notes.md").url.startswith(forge)
    assert client.get(f"{PAGE}/card.png").content.startswith(b"\x89PNG")
    assert b"<svg" in client.get(f"{PAGE}/diagram.svg").content
    assert handles(client, q="axolotl") == []


def test_with_a_licence_its_files_are_shown_and_searched(indexed, visit, client):
    indexed(files=MIT | NOTES)

    link = visit(PAGE).select_one('#Files a[href$="notes.md"]')["href"]
    assert "axolotl" in visit(link).select_one("#L1").text
    [found] = results(client, q="axolotl")
    assert (found["handle"], found["origin"]) == (HANDLE, "indexed")
    assert found["url"].endswith(PAGE)
    assert "axolotl" in found["passage"]["text"]


def test_a_licence_at_the_top_links_to_the_top(indexed, visit):
    forge = f"https://github.com/acme/tools/blob/{indexed(files=MIT).commit}"
    assert visit(f"{PAGE}/files/.sandcastle/LICENSE").select_one(f'a[href="{forge}/LICENSE"]')
    forge = indexed(files={".sandcastle/LICENSE": MIT["LICENSE"]}).commit
    link = f'a[href$="{forge}/.sandcastle/LICENSE"]'
    assert visit(f"{PAGE}/files/.sandcastle/LICENSE").select_one(link)


def test_it_has_a_markdown_twin_that_hides_no_other_repository(indexed, client):
    commit = indexed(files=NOTES).commit
    twin = client.get(f"{PAGE}.md").text
    for part in (commit, f"`sandmarket add {HANDLE}`", "## What it runs", "no licence"):
        assert part in twin
    assert "axolotl" not in twin
    assert f"{PAGE}</loc>" in client.get("/sitemap.xml").text

    indexed("github.com/acme/tools.md")
    assert client.get(f"{PAGE}.md")["Content-Type"].startswith("text/html")
    assert f"{HANDLE}.md" in client.get(f"{PAGE}.md.md").text


def test_a_report_blocks_it_until_the_report_is_dismissed(indexed, client, admin_client):
    def decide(action):
        chosen = {"action": action, "_selected_action": Report.objects.get().pk}
        assert PAGE in admin_client.post("/admin/moderation/report/", chosen, follow=True).text
        return {client.get(path).status_code for path in (PAGE, f"{PAGE}.md")}

    indexed()
    assert f'href="{PAGE}/report"' in client.get(PAGE).text
    assert client.get(f"{PAGE}/report").status_code == 200
    client.post(f"{PAGE}/report", {"reason": "rights", "details": "It is mine"})
    for block in ("block_version", "block_package"):
        assert (decide(block), decide("dismiss")) == ({410}, {200})


def test_it_ranks_after_a_published_one_and_can_be_filtered(indexed, publish, client, visit):
    found = indexed()
    publish(name=found.title, slug="tools", description=found.description, tags=found.tags or ["a"])

    assert handles(client, fold="no") == ["acme/tools", HANDLE]
    assert handles(client, fold="no", q=found.title) == ["acme/tools", HANDLE]
    assert handles(client, origin="indexed") == handles(client, q=HANDLE)[:1] == [HANDLE]
    assert handles(client, origin="published") == handles(client, author="acme") == ["acme/tools"]
    for path in ("/", "/browse?fold=no", "/w/acme/tools"):
        assert visit(path).select_one(f'a[href="{PAGE}"]'), path


def test_near_copies_of_a_template_fold_whatever_their_files(indexed, client):
    for name, lines in (("one", 0), ("two", 5), ("three", 50)):
        with actions.changing(indexed(f"github.com/acme/{name}", {".sandcastle/n": name})) as it:
            change = {"file": "n", "change": "added", "linesAdded": lines, "linesRemoved": 0}
            it.analysis |= {"basedOn": "simple-loop", "templateChanges": [change | {"line": 1}]}

    folded = {it["handle"]: it["folded"] for it in results(client)}
    assert folded == {"github:acme/two": 1, "github:acme/three": 0}


def test_packages_can_outgrow_the_ids_left_for_them(indexed, publish, client, monkeypatch):
    monkeypatch.setattr(storage, "_SPARE_IDS", 1)
    indexed()
    for count, slug in enumerate(("one", "two", "three"), 1):
        publish(slug=slug)
        assert handles(client, fold="no")[count:] == [HANDLE]


def test_a_former_address_redirects(indexed, client):
    FormerPath.objects.create(key="github.com/acme/old", repository=indexed())
    assert client.get("/g/github.com/acme/old").url == PAGE
    assert client.get("/g/github.com/ACME/old/card.png").url == f"{PAGE}/card.png"


def test_a_blocked_listing_leaves_cached_pages_at_once(visitor, indexed, publish):
    found = indexed()
    publish(name=found.title, description=found.description)
    paths = ("/", "/w/acme/demo", "/api/v1/search", PAGE)
    assert all(HANDLE in visitor.get(path).text for path in paths)

    actions.set_blocked(found, True, None)

    assert not any(HANDLE in visitor.get(path).text for path in paths)
    assert {visitor.get(it).status_code for it in (PAGE, f"{PAGE}/card.png")} == {410}


def test_submitting_is_checked_and_limited(signed_in, stranger, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSIONS_PER_HOUR", 2)
    browser = signed_in(stranger)
    pasted = ("github.com/acme", "https://github.com/acme/tools/tree/main", "github:acme/more")
    replies = [browser.post("/submit", {"repository": it}) for it in pasted]
    assert [it.status_code for it in replies] == [400, 200, 429]
    assert PAGE in replies[1].text


def test_a_claim_takes_effect_when_its_preview_is_confirmed(owned_listing, signed_in, owner):
    browser, page = signed_in(owner), owned_listing.get_absolute_url()
    preview = browser.post(f"{page}/owner", {"action": "claim"}).url
    assert browser.get(preview).status_code == browser.get(page).status_code == 200

    browser.post(preview)

    assert browser.get(page).url == Package.objects.get().get_absolute_url()
    assert handles(browser, origin="indexed") == []


@pytest.mark.parametrize(("forge_id", "statuses"), [(1000, (302, 404)), (5, (403, 200))])
def test_only_the_same_repositorys_owner_removes_it(
    owned_listing, signed_in, owner, forge_id, statuses
):
    owned_listing.forge_id = forge_id
    owned_listing.save()
    browser, page = signed_in(owner), owned_listing.get_absolute_url()
    removal = browser.post(f"{page}/owner", {"action": "remove"})
    assert (removal.status_code, browser.get(page).status_code) == statuses


def test_an_expired_github_token_is_renewed(owned_listing, github, owner):
    unused = {"first"}

    class Renewing(Handler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            if form["refresh_token"] not in unused or form["client_secret"] != CLIENT_SECRET:
                return self.answer(200, {"error": "bad_refresh_token"})
            unused.clear()
            renewed = {"refresh_token": "second", "expires_in": 28_800}
            return self.answer(200, renewed | {"access_token": github.new_token(71)})

    github.RequestHandlerClass = Renewing
    linked = SocialToken.objects.filter(account__user=owner)
    expired = {"token": "expired", "expires_at": timezone.now() - timedelta(hours=1)}
    linked.update(token_secret="first", **expired)

    assert can_push(owner, owned_listing.address.url)
    assert linked.get().token_secret == "second"
    assert linked.get().expires_at > timezone.now() + timedelta(hours=7)

    linked.update(**expired)
    assert not can_push(owner, owned_listing.address.url)
