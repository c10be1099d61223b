"""Each state of a package, crossed with each surface that shows it, for both kinds.

A package has 1.0.0 and 1.1.0. A project installed 1.1.0 before anything happened to it.
"""

import json
import re
import shlex
from contextlib import chdir

import pytest
from bs4 import BeautifulSoup

from marketplace.site.accounts.rights import Actor
from marketplace.site.moderation import actions, approval

STATES = ["healthy", "deprecated", "1.1.0 yanked", "all yanked", "1.1.0 blocked", "all blocked"]
DEPRECATION, YANK_REASON = "No longer kept up", "It loses commits"

# What a surface says in each of the states, in order, by what the surface is about.
NOTHING, ABSENT = "", "absent"
EXPECTED = {
    "version": [NOTHING, "deprecated", "yanked", "yanked", "blocked", "blocked"],
    "latest": [NOTHING, "deprecated", NOTHING, "yanked", NOTHING, "blocked"],
    "listing": [NOTHING, "deprecated", NOTHING, ABSENT, NOTHING, ABSENT],
    # These leave a blocked version out.
    "offer": [NOTHING, "deprecated", "yanked", "yanked", NOTHING, "blocked"],
}


def sentences(text):
    """The states that a text states in full, reason included."""
    said = {
        "blocked": "was blocked by a moderator.",
        "yanked": f"was yanked by its author: {YANK_REASON}.",
        "deprecated": f"is deprecated: {DEPRECATION}.",
    }
    return " ".join(state for state, words in said.items() if words in " ".join(text.split()))


def words(text):
    return " ".join(sorted(set(re.findall("blocked|yanked|deprecated", text))))


def fields(yank_reason, deprecation):
    found = {"yanked": yank_reason == YANK_REASON, "deprecated": deprecation == DEPRECATION}
    return " ".join(state for state, holds in found.items() if holds)


class Subject:
    """One package, and the ways to look at it."""

    def __init__(self, package, client, project):
        self.handle, self.path = package.handle, package.get_absolute_url()
        self.api = f"/api/v1/{package.kind}s/{package.author}/{package.slug}"
        self.client, self.project = client, project

    def get(self, path, read):
        response = self.client.get(path.format(**vars(self)))
        if response.status_code == 410:
            return sentences(response.text)
        return read(response)

    def page(self, path, selector="main", read=sentences):
        def select(response):
            found = BeautifulSoup(response.content, "html.parser").select(selector)
            return read(" ".join(each.get_text(" ") for each in found)) if found else ABSENT

        return self.get(path, select)

    def text(self, path, read=sentences):
        return self.get(path, lambda response: read(response.text))

    def json(self, path, read):
        return self.get(path, lambda response: read(response.json()))

    def line(self, path, start, end, read):
        """What the first entry for this package in a list says."""
        pattern = rf"(?s){start}((?!{end}).)*?{re.escape(self.path)}.*?{end}"
        entry = re.search(pattern, self.client.get(path).text)
        return read(entry[0]) if entry else ABSENT

    def results(self, path):
        def read(reply):
            for result in reply["results"]:
                assert result["deprecated"] is bool(result["deprecation"])
                return fields(None, result["deprecation"])
            return ABSENT

        return self.json(path, read)

    def run(self, command):
        done = self.project.sandmarket(*command.format(**vars(self)).split())
        return done.out + done.err

    def cli(self, command, read=sentences):
        return read(self.run(command))


def record(reply):
    return fields(reply["yankReason"], reply["deprecation"])


def deck_listing(reply):
    return fields(reply["versions"].get("1.1.0", {}).get("yankReason"), reply.get("deprecation"))


def resolution(reply):
    return words(reply["error"]) if "error" in reply else fields(None, reply.get("deprecation"))


def graph_resolution(reply):
    return resolution(reply["resolved"][0] if reply["ok"] else reply)


def found_by_search(output):
    return ABSENT if "0 packages" in output else sentences(output)


def shadcn_docs(item):
    assert words(item["title"]) == sentences(item["docs"])
    return sentences(item["docs"])


# Each row: what the surface is about, and how to look at it.
BOTH_KINDS = {
    "page": ("latest", Subject.page, "{path}"),
    "page's title": ("latest", Subject.page, "{path}", "head title", words),
    "version's page": ("version", Subject.page, "{path}/1.1.0"),
    "version's title": ("version", Subject.page, "{path}/1.1.0", "head title", words),
    "version's heading": ("version", Subject.page, "{path}/1.1.0", ".identity", words),
    "versions": ("version", Subject.page, "{path}/versions", "main", words),
    "compare, to it": ("version", Subject.page, "{path}/compare/1.0.0...1.1.0"),
    "compare, from it": ("version", Subject.page, "{path}/compare/1.1.0...1.0.0"),
    "file": ("version", Subject.page, "{path}/1.1.0/files/README.md"),
    "badge": ("latest", Subject.text, "{path}/badge.svg", words),
    "markdown": ("latest", Subject.text, "{path}.md"),
    "version's markdown": ("version", Subject.text, "{path}/1.1.0/index.md"),
    "api": ("latest", Subject.json, "{api}", record),
    "version's api": ("version", Subject.json, "{api}/1.1.0", record),
    "browse": ("listing", Subject.page, "/browse", ".package-card", words),
    "author": ("listing", Subject.page, "/u/acme", ".package-card", words),
    "feed": ("listing", Subject.line, "/feed.atom", "<entry>", "</entry>", sentences),
    "llms.txt": ("listing", Subject.line, "/llms.txt", r"\n- ", r"\n", words),
    "search api": ("listing", Subject.results, "/api/v1/search"),
    "search": ("listing", Subject.cli, "search", found_by_search),
}
ROOTS = "%7B%22{handle}%22:%22*%22%7D"
SURFACES = {
    "workflow": {
        **BOTH_KINDS,
        "shadcn": ("latest", Subject.json, "/r/acme/demo.json", shadcn_docs),
        "version's shadcn": ("version", Subject.json, "/r/acme/demo/1.1.0.json", shadcn_docs),
        "add": ("latest", Subject.cli, "add {handle} --dry-run", words),
        "add, pinned": ("version", Subject.cli, "add {handle}@1.1.0 --dry-run"),
        "list": ("version", Subject.cli, "list"),
        "install": ("version", Subject.cli, "install"),
        "update": ("version", Subject.cli, "update --dry-run", words),
    },
    "deck": {
        **BOTH_KINDS,
        "/deck": ("offer", Subject.json, "/jennifer/v1/deck?name={handle}", deck_listing),
        "/resolve": ("latest", Subject.json, "/jennifer/v1/resolve?name={handle}", resolution),
        "/resolve-graph": (
            *("latest", Subject.json),
            *(f"/jennifer/v1/resolve-graph?roots={ROOTS}", graph_resolution),
        ),
        "/search": ("listing", Subject.results, "/jennifer/v1/search"),
        # The first of these has only the cache and the lockfile to go by.
        "deck install": ("version", Subject.cli, "deck install"),
        "deck install --offline": ("version", Subject.cli, "deck install --offline"),
        "deck list": ("version", Subject.cli, "deck list"),
        "deck check": ("version", Subject.cli, "deck check"),
        "deck query": ("latest", Subject.cli, "deck query {handle}", words),
        "add": ("version", Subject.cli, "add {handle} --dry-run"),
        "deck update": ("version", Subject.cli, "deck update"),
    },
}


@pytest.fixture
def project(live_server, deck_project, monkeypatch):
    monkeypatch.setenv("SANDMARKET_REGISTRY", live_server.url)
    return deck_project


@pytest.fixture(params=list(SURFACES))
def releases(request, project, publish, publish_deck, owner):
    files = {"README.md": "Read me.\n"}
    publishing = publish if request.param == "workflow" else publish_deck
    return [publishing(version=number, files=files) for number in ("1.0.0", "1.1.0")]


@pytest.fixture
def bring_about(releases, owner, admin_user):
    def bring_about(state):
        new = releases[-1]
        if state == "deprecated":
            actions.deprecate(Actor(owner), new.package, DEPRECATION, None)
        elif state.endswith("yanked"):
            for version in releases if state == "all yanked" else [new]:
                actions.yank(Actor(owner), version, YANK_REASON)
        elif state.endswith("blocked"):
            actions.set_blocked(admin_user, new.package if state == "all blocked" else new, True)

    return bring_about


@pytest.mark.parametrize("state", STATES)
def test_every_surface_shows_the_state(state, releases, bring_about, client, project):
    package = releases[0].package
    subject, surfaces = Subject(package, client, project), SURFACES[package.kind]
    assert project.sandmarket("add", package.handle, "--yes").code == 0

    bring_about(state)

    shown = {name: look(subject, *how) for name, (_, look, *how) in surfaces.items()}
    column = STATES.index(state)
    assert shown == {name: EXPECTED[about][column] for name, (about, *_) in surfaces.items()}


# What a surface says of approval, after each of these steps in turn.
STEPS = ["nothing", "approve 1.0.0", "approve 1.1.0", "withdraw 1.1.0", "yank 1.0.0"]
APPROVED, POINTS_BACK = "approved", "last approved 1.0.0"
EXPECTED_APPROVAL = {
    "1.1.0, in full": [NOTHING, POINTS_BACK, APPROVED, POINTS_BACK, NOTHING],
    "1.1.0": [NOTHING, NOTHING, APPROVED, NOTHING, NOTHING],
    "1.0.0": [NOTHING, APPROVED, APPROVED, APPROVED, APPROVED],
    "last approved": [ABSENT, "1.0.0", "1.1.0", "1.0.0", ABSENT],
}


def mark(text):
    text = " ".join(text.split())
    if re.search(r"last approved(:| version is) 1\.0\.0", text):
        return POINTS_BACK
    return APPROVED if re.search(r"(?<!not )approved", text) else NOTHING


def flag(reply):
    return APPROVED if reply["approved"] else NOTHING


def flag_or_pointer(reply):
    [result] = reply["results"]
    return flag(result) or (POINTS_BACK if result["approvedVersion"] == "1.0.0" else NOTHING)


def listed_as_approved(reply):
    return APPROVED if "1.0.0" in reply["approvedVersions"] else NOTHING


def approved_result(reply):
    for result in reply["results"]:
        assert result["approved"]
        assert result["url"].endswith("/1.0.0") == (result["version"] == "1.0.0")
        return result["version"]
    return ABSENT


def approved_card(response):
    for card in BeautifulSoup(response.content, "html.parser").select(".package-card"):
        assert mark(card.get_text(" ")) == APPROVED
        path = card.select_one("h3 a")["href"]
        assert card.select_one("[data-copy]")["data-copy"].endswith(path)
        return "1.0.0" if path.endswith("/1.0.0") else "1.1.0"
    return ABSENT


def approved_line(output):
    return found[1] if (found := re.search(r"(\S+)  approved", output)) else ABSENT


ROW = ".version-list li:nth-child({})"
APPROVAL_OF_BOTH_KINDS = {
    "page": ("1.1.0, in full", Subject.page, "{path}", "main > .notice, h1", mark),
    "page's heading": ("1.1.0", Subject.page, "{path}", ".identity", mark),
    "page's title": ("1.1.0", Subject.page, "{path}", "head title", mark),
    "older page": ("1.0.0", Subject.page, "{path}/1.0.0", ".identity", mark),
    "versions, new": ("1.1.0", Subject.page, "{path}/versions", ROW.format(1), mark),
    "versions, old": ("1.0.0", Subject.page, "{path}/versions", ROW.format(2), mark),
    "compare": ("1.1.0, in full", Subject.page, "{path}/compare/1.1.0...1.1.0", "main", mark),
    "file": ("1.1.0, in full", Subject.page, "{path}/1.1.0/files/README.md", "main", mark),
    "badge": ("1.1.0", Subject.text, "{path}/badge.svg", mark),
    "markdown": ("1.1.0, in full", Subject.text, "{path}.md", mark),
    "older markdown": ("1.0.0", Subject.text, "{path}/1.0.0/index.md", mark),
    "api": ("1.1.0", Subject.json, "{api}", flag),
    "api's list": ("1.0.0", Subject.json, "{api}", listed_as_approved),
    "older api": ("1.0.0", Subject.json, "{api}/1.0.0", flag),
    "browse": ("1.1.0, in full", Subject.page, "/browse", ".package-card", mark),
    "browse, filtered": ("last approved", Subject.get, "/browse?approved=yes", approved_card),
    "feed": ("1.1.0", Subject.line, "/feed.atom", "<entry>", "</entry>", mark),
    "llms.txt": ("1.1.0", Subject.line, "/llms.txt", r"\n- ", r"\n", mark),
    "search api": ("1.1.0, in full", Subject.json, "/api/v1/search", flag_or_pointer),
    "search api, filtered": (
        *("last approved", Subject.json),
        *("/api/v1/search?approved=yes", approved_result),
    ),
    "search": ("1.1.0, in full", Subject.cli, "search", mark),
    "search --approved": ("last approved", Subject.cli, "search --approved", approved_line),
}
APPROVAL_SURFACES = {
    "workflow": {
        **APPROVAL_OF_BOTH_KINDS,
        "shadcn": ("1.1.0", Subject.json, "/r/acme/demo.json", lambda item: mark(item["title"])),
        "add": ("1.0.0", Subject.cli, "add {handle}@1.0.0 --dry-run", mark),
        "list": ("1.1.0", Subject.cli, "list", mark),
    },
    "deck": {
        **APPROVAL_OF_BOTH_KINDS,
        "/deck": (
            *("1.0.0", Subject.json, "/jennifer/v1/deck?name={handle}"),
            lambda reply: flag(reply["versions"]["1.0.0"]),
        ),
        "/resolve": ("1.1.0", Subject.json, "/jennifer/v1/resolve?name={handle}", flag),
        "/search": ("1.1.0, in full", Subject.json, "/jennifer/v1/search", flag_or_pointer),
        "deck query": ("1.1.0", Subject.cli, "deck query {handle}", mark),
    },
}


def test_every_surface_follows_approval_at_once(releases, client, project, owner, admin_user):
    old, new = releases
    subject, surfaces = Subject(old.package, client, project), APPROVAL_SURFACES[old.package.kind]
    assert project.sandmarket("add", old.package.handle, "--yes").code == 0
    steps = [
        lambda: None,
        lambda: approval.approve(admin_user, old),
        lambda: approval.approve(admin_user, new),
        lambda: approval.withhold(admin_user, new),
        lambda: actions.yank(Actor(owner), old, YANK_REASON),
    ]

    for column, step in enumerate(steps):
        step()
        shown = {name: look(subject, *how) for name, (_, look, *how) in surfaces.items()}
        wanted = {name: EXPECTED_APPROVAL[about][column] for name, (about, *_) in surfaces.items()}
        assert shown == wanted, STEPS[column]


@pytest.mark.parametrize("state", ["1.1.0 yanked", "all yanked"])
def test_every_command_on_offer_works(state, releases, bring_about, project, client, live_server):
    bring_about(state)
    package, host = releases[0].package, live_server.url.removeprefix("http://")
    offered = set()
    for tail in ("", ".md", "/1.0.0", "/1.1.0", "/1.1.0/index.md"):
        text = client.get(package.get_absolute_url() + tail, headers={"Host": host}).text
        offered |= set(re.findall(r"sandmarket add http[\w:/.]+", text))

    assert bool(offered) == (package.kind == "workflow" or state != "all yanked")
    for number, command in enumerate(offered):
        (folder := project.root / str(number)).mkdir()
        with chdir(folder):
            assert project.sandmarket(*shlex.split(command)[1:], "--yes").code == 0, command


@pytest.mark.parametrize("releases", ["deck"], indirect=True)
@pytest.mark.parametrize("state", ["1.1.0 blocked", "all blocked"])
@pytest.mark.parametrize("first", ["check", "install", "install with no cache"])
def test_a_blocked_deck_is_refused_until_it_is_unblocked(
    first, state, releases, bring_about, project, publish_deck, admin_user
):
    publish_deck("@acme/top", decks={"@acme/tool": "^1"})
    project.sandmarket("add", "@acme/top")
    project.delete("vendor")
    bring_about(state)

    if first == "install with no cache":
        project.empty_the_cache()
    assert sentences(project.refused(first.split()[0])) == "blocked"
    checked = project.sandmarket("deck", "check", "--json", "--offline")
    verdict = json.loads(checked.out)
    assert (checked.code, verdict["ok"], verdict["blocked"]) == (1, False, ["@acme/tool 1.1.0"])
    assert "valid" not in project.sandmarket("deck", "check").out

    for subject in (releases[1], releases[1].package):
        actions.set_blocked(admin_user, subject, False)
    assert "warning" not in project.run("install").err
    assert "is valid" in project.run("check", "--offline").out


def test_a_cached_deck_installs_with_a_warning_where_its_site_is_down(deck_project, deck_registry):
    path = "/jennifer/v1/files/a/low/1.0.0.tar.gz"
    deck_registry.publish("@a/low", record={"url": deck_registry.url + path})
    deck_registry.replies[path] = deck_registry.replies["/files/@a/low/1.0.0"]
    deck_project.needs({"@a/low": "^1"})
    deck_project.run("install")
    deck_project.delete("vendor")
    deck_registry.shutdown()
    deck_registry.server_close()

    assert "may be missing. Cannot reach" in deck_project.run("install").err
    assert deck_project.files() == {"a/low/low.j"}
