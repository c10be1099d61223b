"""The installer against the real site."""

import os
import subprocess
import threading
from ipaddress import ip_network

import httpx
import pytest

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.core.check import check_upload
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.rights import Actor
from marketplace.site.moderation import actions
from marketplace.site.popularity.models import DailyInstalls
from marketplace.site.popularity.tasks import roll_up
from marketplace.site.publishing import pipeline
from tests.builders import workflow_files
from tests.services.environment import new_user_environment
from tests.services.sandmarket import SANDMARKET, run

ODD_FILES = {
    ".sandcastle/.hidden": File(b"dot\n"),
    ".sandcastle/Containerfile": File(b"FROM node\r\n"),
    ".sandcastle/empty": File(b""),
    ".sandcastle/a b/é #1 100%.png": File(b"\x89PNG\r\n\x1a\n\0" + bytes(range(256))),
    ".sandcastle/setup.sh": File(b"#!/bin/sh\ntouch ran\n", executable=True),
}


def test_the_command_on_a_page_installs_every_byte(live_server, new_page, project, tmp_path):
    sandcastle = {"versionRange": "^0.13.0", "entrypoint": ".sandcastle/main.mts"}
    contents = {path: file.content for path, file in ODD_FILES.items()}
    files = workflow_files(contents, sandcastle=sandcastle) | ODD_FILES
    pipeline.publish(check_upload(files), Namespace.objects.create(name="acme"), None)
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{live_server.url}/w/acme/demo")
    page.locator('[data-copy^="sandmarket add"]').first.click()
    command = page.evaluate("navigator.clipboard.readText()")

    environment = new_user_environment(tmp_path / "home")
    environment["PATH"] = f"{SANDMARKET.parent}{os.pathsep}{environment['PATH']}"
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    options = {"cwd": project.root, "env": environment, "stdin": terminal, "timeout": 60}
    subprocess.run(command, shell=True, check=True, **options)
    os.close(keyboard)
    os.close(terminal)

    del files["workflow.json"]
    installed = project.snapshot()
    assert installed.pop("sandmarket.lock")
    assert installed.pop(".sandcastle/.gitignore")
    assert installed == {path: (f.content, 0o100 * f.executable) for path, f in files.items()}


def test_add_with_stdin_closed_names_an_edit_and_keeps_it(live_server, publish, project, tmp_path):
    publish(files={".sandcastle/plan.md": "Plan.\n"})
    project.add(live_server)
    project.write("plan.md", "My plan.\n")
    command = ["sh", "-c", f"'{SANDMARKET}' add acme/demo --yes <&-"]
    result = run(command, project.root, new_user_environment(tmp_path / "home"))
    assert result.returncode == 1 and ".sandcastle/plan.md" in result.stderr
    assert project.read("plan.md") == "My plan.\n"


@pytest.mark.parametrize(("neighbour", "counted"), [("203.0.113.9", 3), ("127.0.0.1", 2)])
def test_a_neighbour_who_spent_the_quota_does_not_stop_an_install(
    live_server, publish, project, settings, monkeypatch, neighbour, counted
):
    """The neighbour is behind the same proxy, or even shares the installer's address."""
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    monkeypatch.setattr(limits, "COUNTED_INSTALLS_PER_HOUR", 2)
    publish(files={f".sandcastle/{number}.md": f"{number}\n" for number in range(39)})
    with httpx.Client(headers={"X-Forwarded-For": neighbour}, trust_env=False) as client:
        for _ in range(3):
            client.post(f"{live_server.url}/api/v1/installs", json={"handle": "acme/demo"})
    project.add(live_server)
    assert len(project.lock["acme/demo"]["files"]) == 40
    for thread in threading.enumerate():
        if thread.name == "count-install":
            thread.join()
    roll_up()
    assert DailyInstalls.objects.get().count == counted


def test_yanked_and_blocked_versions(live_server, publish, project, owner):
    first, second = (publish(version=version) for version in ("1.0.0", "1.1.0+b1"))
    project.add(live_server)
    actions.yank(Actor(owner), second, "It loops")
    assert "was yanked by its author: It loops" in project.run("list").out
    assert "yanked by its author: It loops." in project.run("update", "--yes").out
    assert project.lock["acme/demo"]["version"] == "1.0.0"
    assert "was yanked" in project.run("update", "acme/demo@1.1.0", "--yes").out

    moderator = User.objects.create(username="moderator", is_staff=True, is_superuser=True)
    actions.set_blocked(moderator, second, True)
    assert "blocked" in project.run("list").out
    assert "acme/demo@latest" in project.run("update", "--yes", expect=1).err
    project.run("update", "acme/demo@latest", "--yes")
    assert project.lock["acme/demo"]["version"] == first.number


def test_every_verb_tells_of_a_deprecation(live_server, publish, project, owner):
    package, successor = publish().package, publish(slug="next").package
    project.add(live_server)
    assert project.listed()["deprecation"] is None
    actions.deprecate(Actor(owner), package, "No longer\nkept up.", successor)
    said = "acme/demo is deprecated: No longer kept up. Its successor is acme/next."
    for command in (["list"], ["update"], ["add", "acme/demo"]):
        assert said in project.run(*command).out
    publish(version="1.1.0")
    assert said in project.run("update", "--yes").out
    assert project.listed()["successor"] == "acme/next"

    moderator = User.objects.create(username="moderator", is_staff=True, is_superuser=True)
    actions.set_blocked(moderator, successor, True)
    assert project.listed()["successor"] is None


def test_search_and_near_names(live_server, publish, project):
    publish(slug="review-loop", tags=["review"])
    publish(slug="review-once")
    site = ["--registry", live_server.url]
    found = project.run("search", "review", "--tag", "review", "--kind", "workflow", *site).out
    assert "acme/review-loop 1.0.0" in found and "1 package found" in found
    assert project.run("search", "--json", *site).json["total"] == 2
    assert "0 packages" in project.run("search", "zzzz\0\udc80", *site).out
    assert "acme/review-loop" in project.add(live_server, name="acme/reveiw-loop", expect=1).err


def test_search_filters_corrects_and_folds(live_server, publish, project):
    for slug in ("one", "two"):
        publish(slug=slug, files={".sandcastle/task.md": "Keep a changelog."})
    site = ["--registry", live_server.url]
    found = project.run("search", "changlog", "--without", "pushes", *site).out
    assert "Showing results for “changelog”" in found
    assert "Keep a changelog." in found and "and 1 like it: --like acme/two" in found
    assert "acme/one" in project.run("search", "--like", "acme/two", *site).out
    assert "0 packages" in project.run("search", "--stack", "rust", *site).out


def test_search_shows_traits_and_what_would_narrow_it(live_server, publish, project):
    publish(slug="calm")
    publish(slug="pusher", disclosures={"hostHooks": ["git push"]})
    found = project.run("search", "--registry", live_server.url).out
    assert "Pushes commits" in found and "Runs host hooks" in found
    assert "--without pushes (1), host-hook (1)" in found


def test_a_shell_completes_handles(live_server, publish, project, monkeypatch):
    publish()
    project.add(live_server)
    monkeypatch.setenv("_SANDMARKET_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_CWORD", "2")
    for words in ("add acme/de", "update ac", "remove ac"):
        monkeypatch.setenv("COMP_WORDS", f"sandmarket {words}")
        assert project.run().out.split() == ["acme/demo"]
