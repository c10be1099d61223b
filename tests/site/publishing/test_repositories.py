import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.db import connection
from django.test import Client

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.site.catalog.models import Version
from marketplace.site.publishing.github import can_push
from tests.builders import workflow_files
from tests.services.server import eventually


@pytest.fixture
def repository(repository, warm_child):
    """Read in the warm child. The test of simultaneous fetches has none, so each gets its own."""
    return repository


def codes(response):
    found = [finding["code"] for finding in response.json()["findings"]]
    usual = ("no-topology", "idle-entrypoint")  # of a package with no agents
    return response.status_code, [code for code in found if code not in usual]


def link(user, token):
    account = SocialAccount.objects.create(user=user, provider="github", uid=token)
    SocialToken.objects.create(account=account, token=token)


def test_files_are_the_commits_blobs_and_outlive_the_repository(send, repository):
    files = workflow_files(
        {".sandcastle/a.md": "$Format:%H$\n", ".sandcastle/b.md": "b", "README.md": "# Hello"}
    )
    files[".sandcastle/b.md"] = File(b"b", executable=True)
    attributes = File(b"a.md export-subst eol=crlf\nb.md export-ignore\n")
    application = {f"app/{n}.js": File(b"") for n in range(limits.FILES + 1)}
    (repository.folder / "elsewhere").symlink_to("app")
    commit = repository.commit(files | application | {".gitattributes": attributes}, tag="v1")
    repository.commit(workflow_files(version="2.0.0"))

    assert codes(send(repository=repository.url + ".git/", ref="v1")) == (201, [])
    repository.delete()
    version = Version.objects.get()
    assert version.file_set() == files
    assert (version.source_commit, version.source_ref) == (commit, "v1")
    assert not version.source_verified


def test_readme_links_reach_the_version_or_the_pinned_source(send, repository, visit):
    readme = "![a](img/a.png) [b](.sandcastle/main.ts) [c](../../GUIDE.md) [d](/tools/x/other.md)"
    files = workflow_files(
        {"README.md": readme, "img/a.png": b"png"}, repositoryDirectory="tools/x"
    )
    commit = repository.commit(files, under="tools/x")
    page = visit(send(repository=repository.url).json()["url"]).select_one("#Readme")
    assert page.img["src"] == "/w/owner/demo/1.0.0/raw/img/a.png"
    assert [anchor["href"] for anchor in page.select("a")] == [
        "/w/owner/demo/1.0.0/files/.sandcastle/main.ts",
        f"{repository.url}/blob/{commit}/GUIDE.md",
        f"{repository.url}/blob/{commit}/tools/x/other.md",
    ]


def test_among_several_packages_the_directory_decides(send, repository):
    repository.commit(workflow_files(slug="aaa", repositoryDirectory="moved"), under="a")
    repository.commit(workflow_files(slug="bbb", repositoryDirectory="b"), under="b")
    unnamed = send(repository=repository.url)
    assert codes(unnamed) == (422, ["missing-manifest"])
    assert '"a", "b"' in unnamed.json()["findings"][0]["message"]
    named = send(repository=repository.url, directory="./a/")
    assert codes(named) == (201, ["wrong-repository-directory"])

    repository.commit({"workflow.json": workflow_files(repositoryDirectory="b")["workflow.json"]})
    assert send(repository=repository.url).json()["handle"] == "owner/bbb"


def test_a_pasted_page_gives_the_ref_and_the_directory(send, repository):
    repository.commit(workflow_files(slug="aaa"), under="sub")
    repository.git("branch", "feature/x")
    repository.git("rm", "-r", "sub")
    repository.commit()
    missing = send(repository=f"{repository.url}/tree/main/sub")
    assert 'no directory "sub"' in missing.json()["findings"][0]["message"]
    page = f"{repository.url}/blob/feature/x/sub/workflow.json"
    assert send(repository=page).json()["handle"] == "owner/aaa"


def test_many_folders_take_few_requests(send, repository, git_server):
    files = workflow_files({f".sandcastle/{n}/prompt.md": f"Task {n}" for n in range(60)})
    video = File(random.Random(1).randbytes(limits.MIB))
    repository.commit(files | {"media/video": video})
    assert send(repository=repository.url).status_code == 201
    assert len(git_server.requests) < 20
    assert git_server.sent_bytes < limits.MIB / 10


def test_a_forks_commit_is_refused(send, repository):
    own = repository.commit(workflow_files())
    fork = repository.commit(workflow_files(version="6.6.6"))
    repository.git("update-ref", "refs/pull/1/head", fork)
    repository.git("reset", "--hard", own)
    assert codes(send(repository=repository.url, ref=fork)) == (422, ["unknown-ref"])


def test_links_and_submodules_in_the_package_are_findings(send, repository):
    commit = repository.commit(workflow_files({".sandcastle/link": "", ".sandcastle/sub": ""}))
    blob = repository.git("rev-parse", "HEAD:workflow.json")
    for entry in (f"120000,{blob},.sandcastle/link", f"160000,{commit},.sandcastle/sub"):
        repository.git("update-index", "--cacheinfo", entry)
    repository.git("commit", "--message=Links")
    assert codes(send(repository=repository.url)) == (422, ["not-a-regular-file"] * 2)


def test_bad_requests_dial_nothing(send, git_server):
    url = f"{git_server.url}/acme/tools"
    for source, code in [
        ({"repository": url.replace("https", "http")}, "repository-not-allowed"),
        ({"repository": url.replace("//", "//me:secret@")}, "repository-not-allowed"),
        ({"repository": str(git_server.folder)}, "repository-not-allowed"),
        ({"repository": url, "directory": "../x"}, "unsafe-path"),
        ({"repository": url, "branch": "main"}, "bad-request"),
        ({"repository": "\ud800"}, "bad-request"),
        ({"repository": 1}, "bad-request"),
    ]:
        assert codes(send(**source)) == (422, [code])
    assert send(repository="x" * limits.MIB).status_code == 413
    assert git_server.requests == []
    assert codes(send(repository=url)) == (422, ["repository-not-found"])


@pytest.mark.django_db(transaction=True)
def test_past_the_cap_a_fetch_is_told_to_come_back(send, git_server, stranger, token_for):
    git_server.stalled.add("slow")
    url = f"{git_server.url}/slow"

    def fetch():
        with closing(connection):
            return send(repository=url, using=Client()).status_code

    with ThreadPoolExecutor() as threads:
        fetches = [threads.submit(fetch) for _ in range(limits.GIT_FETCHES_AT_ONCE - 1)]
        eventually(lambda: len(git_server.requests) == len(fetches))
        response = send(repository=url)
        of_another = send(repository=f"{git_server.url}/absent", token=token_for(stranger))
        git_server.released.set()
    assert (response.status_code, response["Retry-After"]) == (429, "5")
    assert [of_another.status_code, *(fetch.result() for fetch in fetches)] == [422] * 3
    assert send(repository=url).status_code == 422


def test_a_source_is_verified_when_its_publisher_can_push(send, repository, github, owner):
    repository.commit(workflow_files())
    github.add_repository("acme/tools", pushers=[1])
    link(owner, github.add_user(1, "alice"))
    send(repository=repository.url)
    assert Version.objects.get().source_verified


@pytest.mark.parametrize("case", ["unlinked", "reader", "revoked", "another forge"])
def test_otherwise_it_is_not(case, github, owner):
    github.add_repository("acme/tools", pushers=[1])
    tokens = {"reader": github.add_user(2, "b"), "another forge": github.add_user(1, "a")}
    if case != "unlinked":
        link(owner, tokens.get(case, "revoked"))
    host = "forge.test" if case == "another forge" else "127.0.0.1"
    assert not can_push(owner, f"https://{host}/acme/tools")


def test_a_deck_comes_from_git_too(send, repository, deck):
    repository.commit(deck | {"notes/todo.md": File(b"")})
    assert send(repository=repository.url).json()["handle"] == "@acme/greet"
    assert Version.objects.get().file_set() == deck
