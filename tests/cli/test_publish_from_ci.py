"""`sandmarket publish` in a CI job that holds no secret."""

import pytest
from typer.testing import CliRunner

from marketplace.cli.main import app
from marketplace.site.catalog.models import Version
from tests.builders import workflow_files, write_folder
from tests.deck_builders import deck_files
from tests.services.machine import Machine
from tests.services.recipes import recipe, run_job
from tests.services.stand_in import StandInServer

MANUAL = "trusted-publishing.md"


@pytest.fixture(autouse=True)
def _at_its_address(live_server, settings):
    settings.SITE_URL = live_server.url


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "tools", workflow_files())


@pytest.fixture
def run(live_server, folder, tmp_path):
    unset = ("SANDMARKET_TOKEN", "GITHUB_ACTIONS", "GITLAB_CI", "ACTIONS_ID_TOKEN_REQUEST_URL")
    usual = dict.fromkeys(unset) | {"XDG_CONFIG_HOME": str(tmp_path / "config")}

    def run(env, author="acme", registry=live_server.url, folder=folder):
        arguments = ["publish", str(folder), "--yes", "--registry", registry, "--author", author]
        result = CliRunner().invoke(app, arguments, env=usual | env)
        return result.exit_code, f"{result.output} {result.exception}"

    return run


def test_the_manuals_recipes(github_actions, gitlab_ci, trust, live_server, folder, tmp_path):
    machine = Machine(tmp_path / "machine")
    workflow = recipe(MANUAL, ".github/workflows/publish.yml", live_server.url)
    assert workflow["jobs"]["publish"]["permissions"]["id-token"] == "write"
    trust(github_actions, package="acme/demo")
    result = run_job(workflow, "publish", folder, machine, github_actions.environment)
    assert "Published acme/demo@1.0.0" in result.stdout, result.stderr

    write_folder(folder, workflow_files(version="1.1.0"))
    pipeline = recipe(MANUAL, ".gitlab-ci.yml", live_server.url)
    wanted = pipeline["publish"]["id_tokens"]
    trust(gitlab_ci)
    env = {name: gitlab_ci.job_id_token(**claims) for name, claims in wanted.items()}
    result = run_job(pipeline, "publish", folder, machine, env)
    assert "Published acme/demo@1.1.0" in result.stdout, result.stderr
    assert Version.objects.get(number="1.1.0").provenance["runUrl"].endswith("/-/pipelines/888")


def test_a_deck_on_a_private_site(github_actions, trust, run, client, settings, tmp_path):
    trust(github_actions, package="@acme/tool")
    settings.PRIVATE_SITE = True
    assert client.get("/api/v1/search").status_code == 401
    deck = write_folder(tmp_path / "deck", deck_files())
    status, said = run(github_actions.environment, author="", folder=deck)
    assert (status, "Published @acme/tool@1.0.0" in said) == (0, True), said


def test_each_failure_says_how_to_mend_it(github_actions, run, owner, live_server):
    job = github_actions.environment
    for (status, said), advice in [
        (run({"GITHUB_ACTIONS": "true"}), "Add `id-token: write`"),
        (run({"GITLAB_CI": "true"}), f"SANDMARKET_ID_TOKEN: {{aud: '{live_server.url}'}}"),
        (run({"SANDMARKET_ID_TOKEN": "junk"}), f"must be exactly {live_server.url}"),
        (run(job | {"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "old"}), "GitHub gave this job no ID token"),
        (run(job, author=""), "--author"),
        (run(job), "No trust in force lets this job publish acme/demo"),
        (run({}), "Log in first"),
    ]:
        assert (status, advice in said) == (1, True), said


def test_a_stored_token_comes_before_githubs(github_actions, run, owner, token_for):
    assert run(github_actions.environment | {"SANDMARKET_TOKEN": token_for(owner)})[0] == 0
    assert github_actions.received == []


def test_a_registry_gets_no_token_that_another_accepts(github_actions, trust, run, client):
    trust(github_actions)
    with StandInServer() as other:
        assert (
            run({"SANDMARKET_ID_TOKEN": github_actions.job_id_token()}, registry=other.url)[0] == 1
        )
        assert other.received == []
        assert "has no trusted publishing" in run(github_actions.environment, registry=other.url)[1]
        [request] = other.received
    assert client.post("/api/v1/auth/job", request.body, "application/json").status_code == 401
