"""Whatever a registry sends, the answer is one line and the project is left as it was."""

import copy
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.services.server import free_port

API = "/api/v1/workflows/acme/demo"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e\x00\ud800"


def assert_refused(project, registry, cause):
    outcome = project.add(registry, "--overwrite", expect=1)
    assert cause in outcome.err and outcome.err.count("\n") == 1
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize(
    "path",
    [
        "package.json",
        "sandmarket.lock",
        "/tmp/x",
        ".sandcastle",
        ".sandcastle/../x",
        ".sandcastle/a\\..\\..\\x",
        ".sandcastle/.env",
        ".sandcastle/.ENV",
        ".sandcastle/.env/x",
        ".sandcastle/.env ",
        ".sandcastle/ENV~1",
        ".sandcastle/deep/.Env",
        ".sandcastle/worktrees/a/x",
        ".sandcastle/.git/config",
        ".sandcastle/.Sandmarket/pending/journal.json",
        ".sandcastle/A.md",
        ".sandcastle/a.md",
        ".sandcastle/a.md/x",
        ".sandcastle/new\nline",
    ],
)
def test_paths(project, registry, path):
    record = registry.publish("1.0.0", {"a.md": "a", "b.md": "a"})
    record["files"][1]["path"] = path
    registry.replies[f"/w/acme/demo/1.0.0/raw/{path}"] = b"a"
    assert_refused(project, registry, "Refusing")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sha256": "0" * 64}, "does not match"),
        ({"sha256": "short"}, "no valid SHA-256"),
        ({"size": 2}, "does not match"),
        ({"size": 10**12}, "50 MiB"),
        ({"size": True}, "files[1].size"),
        ({"executable": "yes"}, "files[1].executable"),
    ],
)
def test_file_records(project, registry, change, cause):
    registry.publish("1.0.0", {"a.md": "a", "b.md": "b"})["files"][1].update(change)
    assert_refused(project, registry, cause)


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (API, b"<html>", "did not answer as a registry"),
        (API, (404, {}, {"detail": "No such.", "near": ["acme/memo"]}), "mean acme/memo?"),
        (API, (410, {}, {"detail": "Blocked."}), "Blocked."),
        (API, (429, {"Retry-After": "7"}, {"detail": "Slow down."}), "in 7 seconds"),
        (API, (302, {"Location": "/elsewhere"}, {}), "has moved"),
        ("/w/acme/demo/1.0.0/raw/.sandcastle/a.md", b"a" * 200_000, "sent more than"),
    ],
    ids=["html", "404", "410", "429", "redirect", "endless"],
)
def test_replies(project, registry, path, reply, cause):
    registry.publish("1.0.0", {"a.md": "a"})
    registry.replies[path] = reply
    assert_refused(project, registry, cause)


@pytest.mark.parametrize("change", [{"handle": "acme/other"}, {"version": "../../x"}])
def test_another_package_or_no_version(project, registry, change):
    registry.publish("1.0.0", {"a.md": "a"}).update(change)
    assert_refused(project, registry, "Refusing")


def test_another_version_than_the_pin(project, registry):
    registry.replies[f"{API}/1.0.0"] = registry.publish("2.0.0", {"a.md": "a"})
    assert "not 1.0.0" in project.add(registry, name="acme/demo@1.0.0", expect=1).err


def test_an_unreachable_registry(project):
    outcome = project.run("add", f"http://127.0.0.1:{free_port()}/w/acme/demo", expect=1)
    assert outcome.err.startswith("error: Cannot reach") and outcome.err.count("\n") == 1


def test_a_slow_transfer_shows_progress_on_stderr(project, registry):
    record = registry.publish("1.0.0", {"a.md": "a"})
    registry.replies[API] = lambda: threading.Event().wait(1) or record
    outcome = project.add(registry, "--json")
    assert outcome.json["applied"] and "Fetching acme/demo" in outcome.err


@pytest.mark.parametrize("link", [".sandcastle", ".sandcastle/sub", ".sandcastle/sub/a.md"])
def test_links_in_the_project_are_not_followed(project, registry, tmp_path, link):
    registry.publish("1.0.0", {"sub/a.md": "theirs"})
    outside = tmp_path / "outside"
    outside.mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside / "file" if link.endswith(".md") else outside)
    assert "symbolic link" in project.add(registry, "--overwrite", expect=1).err
    assert list(outside.iterdir()) == []


def talkative(registry, version, text):
    at = {"file": text, "line": 1}
    return registry.publish(
        version,
        {"main.ts": text.encode(errors="replace").replace(b"\0", b"")},
        analysis={
            "hooks": [{"side": "host", "command": text, **at}],
            "hostAccess": [{"kind": "process", "detail": text, **at}],
            "unresolved": [{"what": text, **at}],
            "agents": [{"role": text, "provider": text, "model": text}],
            "npmPackages": [text, "--global", "$(id)"],
        },
        description=text,
        postInstallNotes=f"{text}\nerror: forged",
        env=[{"name": text, "required": True, "description": text}],
        disclosures={"networkAccess": text, "sandboxHooks": [text]},
        sandcastle={"versionRange": text, "entrypoint": text},
        topology={"nodes": [{"id": text, "label": text}], "edges": [{"from": text, "to": text}]},
    )


def test_escapes_are_shown_and_not_obeyed(project, registry):
    talkative(registry, "1.0.0", ESCAPES)
    added = project.add(registry, "--diff").out
    talkative(registry, "1.1.0", ESCAPES * 2)
    updated = project.run("update", "--yes", "--accept-new-commands").out
    for printed in (added, updated):
        assert r"\x1b]0;title\x07\x1b[2J" in printed and "│ error: forged" in printed
        assert not set(printed) & set("\x1b\x07\x9b\r\u202e\x00")
    assert "npm install --save-dev @ai-hero/sandcastle tsx\n" in added


def places(value, trail=()):
    inner = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value) if isinstance(value, list) else inner:
        yield (*trail, key)
        yield from places(item, (*trail, key))


def test_no_value_anywhere_in_a_record_crashes_an_update(project, registry):
    talkative(registry, "1.0.0", "one")
    project.add(registry)
    sound = talkative(registry, "1.1.0", "two")
    odd_values = st.sampled_from([None, True, -1, 1.5, "", [], [None], {}, {"a": 1}])

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(list(places(sound))), odd_values)
    def check(place, value):
        holder = registry.replies[API] = copy.deepcopy(sound)
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        assert project.run("update", "--dry-run", expect=None).code in (0, 1)

    check()
