import signal
from functools import partial

from playwright.sync_api import expect

from tests.builders import workflow_files, write_folder
from tests.services.environment import SETTINGS, new_user_environment
from tests.services.sandmarket import SANDMARKET
from tests.services.server import Server, free_port, status_of


class Preview(Server):
    def __init__(self, home, folder, **env):
        self.port = port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [SANDMARKET, "preview", folder, "--port", str(port)]
        self.temporary = home / "temporary"
        self.temporary.mkdir(exist_ok=True)
        env = new_user_environment(home) | {"TMPDIR": str(self.temporary)} | env
        # A suite that runs under `nohup` ignores SIGHUP, and so would its children.
        as_in_a_terminal = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
        super().__init__(command, home, env, preexec_fn=as_in_a_terminal)

    def is_ready(self):
        return status_of(self.port, "/healthz") is not None


def test_the_real_page_follows_edits_and_touches_no_real_site(tmp_path, page):
    folder = write_folder(tmp_path / "package", workflow_files(name="First"))
    real_site = tmp_path / "real.sqlite3"

    shell = dict.fromkeys([*SETTINGS, "CELERY_BROKER_URL"], "no such value")
    shell |= {"DATABASE_URL": f"sqlite:///{real_site}", "GITHUB_CLIENT_SECRET": ""}

    with Preview(tmp_path, folder, **shell) as preview:
        local_site = {"name": "sessionid", "value": "a" * 32, "url": "http://127.0.0.1:8000"}
        page.context.add_cookies([local_site])
        page.goto(preview.url)
        expect(page.locator("h1")).to_have_text("First")
        assert local_site["value"] in [cookie["value"] for cookie in page.context.cookies()]
        card = page.locator("meta[property='og:image']").get_attribute("content")
        first_card = page.request.get(card).body()

        write_folder(folder, workflow_files(version="one"))
        expect(page.locator(".notice.danger")).to_contain_text("workflow.json:5")

        write_folder(folder, workflow_files(name="Second"))
        expect(page.locator("h1")).to_have_text("Second")
        assert page.request.get(card).body() != first_card

        write_folder(folder, workflow_files(name="Third", slug="renamed"))
        expect(page).to_have_url(f"{preview.url}/w/you/renamed")

    assert not real_site.exists()
    assert not list(preview.temporary.iterdir())  # after SIGTERM


def test_it_clears_up_after_a_killed_preview_and_leaves_a_running_one(tmp_path):
    folder = write_folder(tmp_path / "package", workflow_files())
    with Preview(tmp_path, folder) as running:
        (its_own,) = running.temporary.iterdir()
        Preview(tmp_path, folder).start().kill()
        assert len(list(running.temporary.iterdir())) == 2

        with Preview(tmp_path, folder) as closed_with_its_terminal:
            closed_with_its_terminal.stop_signal = signal.SIGHUP

        assert list(running.temporary.iterdir()) == [its_own]
        write_folder(folder, workflow_files(slug="renamed"))
        assert status_of(running.port, "/api/v1/workflows/you/renamed") == 200
