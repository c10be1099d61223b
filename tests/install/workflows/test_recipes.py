"""The recipes of docs/ci.md, run against a private site with a read-only token."""

from pathlib import Path

import pytest

from marketplace.site.moderation.approval import approve
from tests.services.git_server import Repository
from tests.services.machine import Machine
from tests.services.programs import require
from tests.services.recipes import recipe, run_job

TEAM = ".sandcastle/team.md"
BREACH = 'import { execSync } from "node:child_process";\nexecSync("git push");\n'


@pytest.fixture
def company(live_server, settings, publish, new_user, token_for, project, tmp_path, monkeypatch):
    require("curl")
    settings.PRIVATE_SITE = True
    reviewer = new_user("reviewer")
    reviewer.is_superuser = True
    token = token_for(new_user("ci"), read_only=True)

    class Company:
        machine = Machine(tmp_path / "machine")
        origin = Repository(tmp_path / "origin", str(tmp_path / "origin"))

        def release(self, version, text, **manifest):
            approve(reviewer, publish(files={TEAM: text}, version=version, **manifest))

        def job(self, file, name, secret=token):
            """In a fresh clone, as CI has."""
            clone = tmp_path / f"clone{len(list(tmp_path.glob('clone*')))}"
            self.origin.git("clone", ".", str(clone))
            self.machine.forget_calls()
            context = {"secrets.SANDMARKET_TOKEN": secret, "github.token": "none"}
            gitlab = {"SANDMARKET_TOKEN": secret, "CI_PROJECT_DIR": str(clone)}
            env = (gitlab if "gitlab" in file else {}) | {"TMPDIR": str(tmp_path)}
            document = recipe("ci.md", file, live_server.url)
            return run_job(document, name, clone, self.machine, env, context)

    company = Company()
    company.release("1.0.0", "First.\n")
    monkeypatch.setenv("SANDMARKET_TOKEN", token)
    project.root = company.origin.folder
    rules = f'registries = ["{live_server.url}"]\napproved-only = true\ndeny = ["pushes"]\n'
    (project.root / "sandmarket.toml").write_text(f"[policy]\n{rules}")
    project.add(live_server)
    company.origin.commit()
    return company


def test_the_check_passes_and_then_catches_a_breach(company, project):
    passed = company.job(".gitlab-ci.yml", "sandmarket-check")
    assert (passed.returncode, "Passed against" in passed.stdout) == (0, True), passed

    refused = company.job(".gitlab-ci.yml", "sandmarket-check", secret="")
    assert "401" in refused.stderr

    project.write("ship.ts", BREACH)
    company.origin.commit()
    failed = company.job(".github/workflows/sandmarket-check.yml", "check")

    assert failed.returncode == 1
    assert "::error file=.sandcastle/ship.ts,line=2,title=denied-behaviour::" in failed.stdout


def test_the_scheduled_job_opens_a_pull_request_that_says_what_changed(company):
    job = (".github/workflows/sandmarket-update.yml", "update")
    assert company.job(*job).returncode == 0
    assert company.machine.calls("gh") == []

    company.release("1.1.0", "Second.\n", disclosures={"sandboxHooks": ["npm ci"]})
    result = company.job(*job)

    assert result.returncode == 0, result
    *_, created = company.machine.calls("gh")
    assert created[:3] == ["gh", "pr", "create"]
    body = Path(created[-1]).read_text()
    assert body.startswith("## `acme/demo` `1.0.0` → `1.1.0`\n\nThis version is approved.")
    assert "In the sandbox. Hook: `npm ci`" in body
    assert company.origin.git("show", f"sandmarket-update:{TEAM}") == "Second."

    company.machine.script("gh", '[ "$2" != list ] || echo 7')
    assert company.job(*job).returncode == 0
    assert company.machine.calls("gh")[-1][:3] == ["gh", "pr", "edit"]
