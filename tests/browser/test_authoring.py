"""An author's first day, in Chromium and a terminal."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from marketplace.core.base.archives import pack
from tests.browser.checks import assert_accessible
from tests.builders import workflow_files, write_folder
from tests.fixtures.accounts import PASSWORD
from tests.services.environment import new_user_environment
from tests.services.sandmarket import SANDMARKET, run
from tests.services.server import PATIENCE

AGENTS = [{"role": "gardener", "provider": "codex", "model": "gpt-5.4"}]


@pytest.fixture
def project(tmp_path):
    """Code, and no manifest yet."""
    files = workflow_files(agents=AGENTS)
    del files["workflow.json"]
    return write_folder(tmp_path / "prune-roses", files)


def sign_up_to_approve_a_login(page, url, environment):
    command = [SANDMARKET, "login", "--registry", url]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as terminal:
        try:
            code = terminal.stderr.readline().split()[-1]
            page.goto(re.search(r"http\S+", terminal.stderr.readline())[0])
            page.get_by_role("link", name="Create an account").click()
            page.get_by_label("Username").fill("ada")
            page.get_by_label("Password").fill(PASSWORD)
            assert_accessible(page)
            page.get_by_role("button", name="Create account").click()
            expect(page.locator(".device-code")).to_have_text(code)
            assert_accessible(page)
            page.get_by_role("button", name="Approve").click()
            assert "as ada" in terminal.communicate(timeout=PATIENCE)[0]
        finally:
            terminal.kill()


def test_from_sign_up_to_a_card_found_by_search(live_server, new_page, project, tmp_path_factory):
    page = new_page(phone=True, color_scheme="dark")
    environment = new_user_environment(tmp_path_factory.mktemp("home"))
    sign_up_to_approve_a_login(page, live_server.url, environment)
    for verb in ("init", "publish"):
        result = run([SANDMARKET, verb, "--yes"], project, environment)
        assert result.returncode == 0, result.stdout + result.stderr
    assert f"{live_server.url}/w/ada/prune-roses" in result.stdout

    page.get_by_role("searchbox").fill("gardener")
    page.keyboard.press("Enter")
    page.locator(".package-card", has_text="ada/prune-roses").get_by_role("heading").click()
    page.get_by_role("button", name="Share").click()
    expect(page.locator(".share-card")).to_have_js_property("naturalWidth", 1200)
    assert_accessible(page)

    page.goto(f"{live_server.url}/dashboard")
    expect(page.get_by_role("button", name="Revoke sandmarket on")).to_be_visible()
    assert_accessible(page)


def test_publishing_an_archive(live_server, page, sign_in, owner):
    sign_in(page, owner)
    page.goto(f"{live_server.url}/publish")
    pictured = workflow_files({"README.md": "![logo](logo.svg)", "logo.svg": "<svg/>"})
    for files, shown in ((workflow_files(version="one"), ".refused"), (pictured, ".draft")):
        archive = {"name": "demo.tgz", "mimeType": "application/gzip", "buffer": pack(files)}
        page.get_by_label("Archive", exact=True).set_input_files(archive)
        page.get_by_role("button", name="Preview the archive").click()
        page.wait_for_selector(shown)
        assert_accessible(page)
    page.get_by_role("button", name="Publish 1.0.0").click()
    page.wait_for_url("**/w/owner/demo/1.0.0")
