import random

import pytest

from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.addresses import public_address
from marketplace.core.base.git.remote import Remote
from marketplace.core.base.git.values import GitError, GitLimits
from marketplace.core.base.limits import MIB
from tests.services.git_server import GitServer

FIRST = {"a.txt": File(b"one\r\n"), "bin/run": File(b"#!/bin/sh\n", executable=True)}
SECOND = FIRST | {"a.txt": File(b"two")}
NOISE = File(random.Random(1).randbytes(2 * MIB))


@pytest.fixture
def remote(git_server):
    def remote(url, **bounds):
        return Remote(url, hosts=[git_server.host], bounds=GitLimits(**bounds))

    return remote


@pytest.mark.parametrize("way", ["https", "older server", "path", "ssh"])
def test_branches_tags_and_old_commits_are_read(way, git_server, repository, tmp_path, monkeypatch):
    old = repository.commit(FIRST)
    tagged = repository.commit(SECOND, tag="v1.0.0")
    head = repository.commit({"b": File(b"")})
    git_server.speaks_version_2 = way != "older server"
    ssh = tmp_path / "ssh"  # runs the remote command here, and dials nothing
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    local = {"path": str(repository.folder), "ssh": f"git@127.0.0.1:{repository.folder}"}

    with Remote(local.get(way, repository.url), hosts=None) as remote:
        refs = remote.refs()
        assert (refs.head, refs.branches, refs.tags) == (head, {"main": head}, {"v1.0.0": tagged})
        assert remote.resolve() == remote.resolve("refs/heads/main") == head
        assert remote.files(remote.resolve("v1.0.0")) == SECOND
        assert remote.resolve(old[:8].upper()) == old
        assert remote.files(old) == FIRST
        assert remote.files(head, "bin") == {"run": FIRST["bin/run"]}
        assert remote.read(head, "bin") is remote.read(head, "a.txt/x") is None


def test_many_tags_come_from_one_fetch(git_server, repository, remote):
    for number in range(3):
        repository.commit({"n": File(b"%d" % number)}, tag=f"v{number}")
    with remote(repository.url) as found:
        tags = found.refs().tags
        found.fetch(tags.values())
        git_server.requests.clear()
        assert [found.read(tags[f"v{n}"], "n").content for n in range(3)] == [b"0", b"1", b"2"]
    assert git_server.requests == []


def test_only_the_wanted_directory_is_downloaded(git_server, repository, remote):
    (repository.folder / "link").symlink_to("video")
    commit = repository.commit({"video": NOISE} | FIRST)
    with remote(repository.url, fetched_bytes=MIB) as found:
        assert list(found.files(commit, "bin")) == ["run"]
        assert git_server.sent_bytes < MIB / 10
        with pytest.raises(InvalidPackage, match="symbolic link"):
            found.files(commit)
        with pytest.raises(GitError, match="limit of 1 MiB"):
            found.files(commit, skip_links=True)


def test_refs_that_are_unknown_ambiguous_or_a_forks_are_refused(repository, remote):
    first = repository.commit(FIRST, tag="both")
    fork = repository.commit(SECOND)
    repository.git("update-ref", "refs/pull/1/head", fork)
    repository.git("reset", "--hard", first)
    repository.commit({"b": File(b"")})
    repository.git("branch", "both")
    repository.git("update-ref", f"refs/tags/{fork}", first)
    with remote(repository.url) as found:
        for ref in (fork, fork[:10], "refs/pull/1/head", "nothing", "both", "\0"):
            with pytest.raises(GitError) as refusal:
                found.files(ref)
            assert refusal.value.code == "unknown-ref"
        assert found.resolve("refs/tags/both") == first


def test_redirects_stay_on_the_allow_list(git_server, repository, remote, tmp_path):
    commit = repository.commit(FIRST)
    with GitServer(tmp_path) as unlisted:
        git_server.redirects = {"old": repository.url, "away": unlisted.url + "/x"}
        with remote(git_server.url + "/old") as found:
            assert found.files(commit) == FIRST
        with remote(git_server.url + "/away") as found, pytest.raises(GitError) as refusal:
            found.refs()
    assert refusal.value.code == "repository-not-allowed"
    assert unlisted.requests == []


def test_an_untrusted_certificate_is_refused(repository, remote, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with remote(repository.url) as found, pytest.raises(GitError, match="CERTIFICATE"):
        found.refs()


def test_a_server_that_never_answers_meets_the_deadline(git_server, remote):
    git_server.stalled.add("slow")
    with remote(git_server.url + "/slow", seconds=0.3) as found:
        for _ in range(2):
            with pytest.raises(GitError, match=r"limit of 0\.3 seconds"):
                found.refs()


def test_a_blob_that_expands_past_the_memory_limit_is_refused(repository, remote):
    commit = repository.commit({"zeros": File(bytes(64 * MIB))})
    with remote(repository.url, memory_bytes=90 * MIB) as found:
        assert found.resolve() == commit
        with pytest.raises(GitError, match="90 MiB of memory"):
            found.files(commit)


@pytest.mark.parametrize(
    "address",
    [
        "http://forge.test/a/b",
        "https://forge.test:8443/a/b",
        "https://forge.test.other.test/a/b",
        "https://secret@forge.test/a/b",
        "https://forge.test\\@other.test/a/b",
        "https://forge.test/a/../b",
        "https://forge.test/a/b?x",
        "https://forge.test/a/b\0",
        "https://forge.test",
        "git@forge.test:a/b",
        "/a/b",
    ],
)
def test_other_addresses_are_not_allowed(address):
    with pytest.raises(GitError) as refusal:
        public_address(address, ["forge.test"])
    assert "secret" not in str(refusal.value)


def test_an_address_has_one_spelling():
    spelled = public_address(" HTTPS://Forge.test:443/Acme/b.git/ ", ["forge.test"])
    assert spelled == "https://forge.test/Acme/b.git"


@pytest.mark.parametrize("address", ["-oOption", "ext::program", " a", "a\nb", ""])
def test_options_and_helpers_are_not_addresses(address):
    with pytest.raises(GitError):
        Remote(address, hosts=None)
