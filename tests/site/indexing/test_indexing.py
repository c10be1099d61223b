import io
import json
import time
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from marketplace import resources
from marketplace.core.base.files import File
from marketplace.core.check import check_upload
from marketplace.site.common.refusals import BadInput
from marketplace.site.common.revision import Revision
from marketplace.site.indexing import actions, checking, crawling, sources, tasks
from marketplace.site.indexing.addresses import Address, parse_address
from marketplace.site.indexing.models import Crawl, Pause, Repository, RepositoryFile
from tests.builders import workflow_files
from tests.services.forge import Forge
from tests.services.programs import require

pytestmark = pytest.mark.django_db

MIT = {"LICENSE": File((resources.ROOT / "LICENSE").read_bytes())}
KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


@pytest.fixture
def forge(warm_child, tmp_path, settings, monkeypatch):
    require("git")
    with Forge(tmp_path) as server:
        settings.GITHUB_URL, settings.GIT_HOSTS = server.url, [server.host]
        settings.GITHUB_TOKEN = "the-operators"
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def create(forge, name="acme/tools", files=None):
    repository = forge.repository(name)
    folder = {path: it for path, it in workflow_files().items() if path.startswith(".sandcastle")}
    repository.commit(folder | (files or {}))
    return repository, forge.register(name)


def index(*named):
    output = io.StringIO()
    with suppress(CommandError):
        call_command("index_repositories", *named, stdout=output, stderr=output)
    return output.getvalue()


def a_day_later():
    Repository.objects.exclude(due_at=None).update(due_at=timezone.now())
    tasks.sweep()


def states():
    return dict(Repository.objects.exclude(key=None).values_list("name", "state"))


@pytest.mark.parametrize(
    "pasted",
    [
        " https://www.github.com/Acme/tools/tree/main/sub?tab=readme#top ",
        "github.com/Acme/tools.git",
        "git@github.com:Acme/tools.git",
        "github:Acme/tools",
    ],
)
def test_addresses_are_read_as_people_paste_them(pasted):
    assert parse_address(pasted) == Address("github.com", "Acme", "tools")


@pytest.mark.parametrize("text", ["", "/srv/tools", "https://a.test/a/b", "github.com/acme"])
def test_a_visitor_can_submit_only_a_repository_on_an_allowed_host(text):
    with pytest.raises(BadInput):
        actions.submit(text)


@pytest.mark.both_databases
def test_an_organisation_is_indexed_and_only_licensed_text_is_kept(forge):
    forge.page_size = 2
    notes = {
        ".sandcastle/.env.example": File(b"# Words of their own\nCOLOUR=\n"),
        ".sandcastle/.env": File(b"COLOUR=red\n"),
        ".sandcastle/logs/run.log": File(b"Ran.\n"),
        ".sandcastle/.DS_Store": File(b"\0"),
    }
    create(forge, "acme/open", MIT | notes)
    create(forge, "acme/closed", notes)
    create(forge, "acme/shy", {".sandcastle/.noindex": File(b"")})
    create(forge, "acme/leaky", MIT | {".sandcastle/.env": File(f"GH_TOKEN={KEY}\n".encode())})
    create(forge, "acme/hidden")[1]["private"] = True
    forge.register("acme/broken")

    output = index(f"{forge.url}/acme")

    assert states() == {
        "open": "indexed",
        "closed": "indexed",
        "shy": "opted-out",
        "leaky": "withheld",
        "broken": "gone",
    }
    assert "acme/broken: There is no git repository" in output
    closed, opened = Repository.objects.listed().order_by("name")
    assert opened.license == "MIT" and bytes(opened.card).startswith(b"\x89PNG")
    assert not any("logs/" in path or "DS_Store" in path for path in opened.file_set())
    assert ".sandcastle/LICENSE" in opened.file_set() and ".sandcastle/.env" not in opened.digests
    assert "Words of their own" in json.dumps(opened.manifest)
    assert closed.analysis["env"] == ["COLOUR"] and not closed.file_set()
    assert "Words of their own" not in repr(Repository.objects.filter(pk=closed.pk).values()[0])
    assert KEY not in output + repr([*Repository.objects.values()])
    assert check_upload(checking.draft_files(opened)).name == opened.title


def test_only_a_change_to_the_folder_or_the_licence_is_acted_on(forge):
    repository, _ = create(forge, files=MIT)
    index(repository.url)
    revision, fetches = Revision.current(), len(forge.requests)
    a_day_later()
    assert (forge.statuses[-1], len(forge.requests)) == (304, fetches)
    head = repository.commit({"app.py": File(b"pass\n")})
    a_day_later()
    assert (Revision.current(), Repository.objects.get().seen_commit) == (revision, head)

    (repository.folder / "LICENSE").unlink()
    code = repository.folder / ".sandcastle/main.ts"
    hook = "hooks: { host: { onSandboxReady: [{ command: process.argv[2] }] } }"
    code.write_text(code.read_text() + f"\nawait sandcastle.run({{ {hook} }});\n")
    repository.commit()
    a_day_later()
    listed = Repository.objects.listed().get()
    assert "unknowable-hook" in [finding["code"] for finding in listed.findings]
    assert not RepositoryFile.objects.exists()


def test_a_repository_is_followed_by_its_id(forge):
    repository, record = create(forge)
    index(repository.url)
    first = Repository.objects.get()
    forge.rename(record, "acme/kit")
    a_day_later()
    assert Repository.objects.at(first.address).name == "kit"

    forge.rename(record, "acme/box")
    _, newcomer = create(forge, "acme/kit")
    a_day_later()
    listed = Repository.objects.listed()
    assert dict(listed.values_list("name", "forge_id")) == {"box": 1, "kit": 2}

    record["private"] = True
    del forge.records[newcomer["id"]]
    a_day_later()
    assert states() == {"box": "gone", "kit": "gone"}
    assert not listed.exists()


def test_removal_outlasts_a_rename(forge):
    repository, record = create(forge, files=MIT)
    index(repository.url)
    actions.remove(Repository.objects.get(), None)
    forge.rename(record, "acme/kit")
    index(f"{forge.url}/acme/kit")
    assert states() == {"kit": "removed"}
    assert not RepositoryFile.objects.exists()


def test_a_bare_clone_is_listed_under_its_origin_with_no_call_to_a_forge(forge, tmp_path):
    repository, _ = create(forge)
    repository.git("clone", "--bare", ".", tmp_path / "bare")
    origin = "https://me:password@git.example.test/acme/tools.git"
    repository.git("-C", tmp_path / "bare", "remote", "set-url", "origin", origin)
    output = index(str(tmp_path / "bare"), str(repository.folder))
    assert str(Repository.objects.listed().get()) == "git.example.test/acme/tools"
    assert "no remote called origin" in output
    assert not forge.statuses and not forge.requests


@pytest.mark.parametrize(
    "refusal",
    [
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 9999}, ""),
        (429, {"Retry-After": 600}, ""),
        (403, {}, "You have exceeded a secondary rate limit."),
    ],
)
def test_a_rate_limit_stops_every_request_until_it_ends(forge, refusal):
    forge.refusals.append(refusal)
    for name in ("one", "two"):
        actions.submit(f"{forge.url}/acme/{name}")
    tasks.sweep()
    assert len(forge.statuses) == 1
    waiting = {*Repository.objects.values_list("state", "due_at")}
    assert waiting == {("waiting", Pause.objects.get().until)}


def test_a_listing_outlives_an_outage_and_moderators_see_the_cause(forge, admin_client):
    index(create(forge)[0].url)
    forge.refusals.append((502, {}, "Server Error"))
    a_day_later()
    assert Repository.objects.listed().exists()
    assert "GitHub answered 502" in admin_client.get("/admin/indexing/repository/").text


@pytest.mark.both_databases
def test_a_claim_holds_until_it_lapses(forge):
    actions.submit(create(forge)[0].url)
    Repository.objects.update(claimed_until=timezone.now() + timedelta(minutes=1))
    tasks.sweep()
    assert states() == {"tools": "waiting"}
    Repository.objects.update(claimed_until=timezone.now())
    tasks.sweep()
    assert states() == {"tools": "indexed"}


@pytest.mark.both_databases
def test_the_command_resumes_what_a_crashed_run_had_claimed(forge):
    actions.submit(create(forge)[0].url)
    later = timezone.now() + timedelta(minutes=1)
    Repository.objects.update(claimed_until=later, due_at=later)
    assert index("org:acme").endswith("\n1 indexed\n")


def test_the_command_counts_what_a_worker_did_meanwhile(forge):
    class Output(io.StringIO):
        def write(self, text):
            tasks.sweep()
            return super().write(text)

    create(forge)
    call_command("index_repositories", "org:acme", stdout=(output := Output()))
    assert output.getvalue().endswith("\n1 taken by the site's workers\n")


@pytest.mark.parametrize(("count", "partial_replies"), [(1050, 0), (3, 2)])
def test_a_search_finds_all_despite_the_cap_and_partial_replies(forge, count, partial_replies):
    forge.partial_replies = partial_replies
    for number in range(count):
        forge.register(f"acme/r{number}", size=number * 300)
    crawling.read_page(sources.add_source("search"))
    while (crawl := Crawl.objects.get()).pending:  # each page from what was stored
        crawling.read_page(crawl)
    assert Repository.objects.count() == count
