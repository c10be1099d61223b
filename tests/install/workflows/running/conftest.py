import json
import os
import subprocess

import pytest

from tests.install.workflows.folder import Folder
from tests.services.machine import Machine

SCRIPT = """import {{ claudeCode, run }} from "@ai-hero/sandcastle";
import {{ docker }} from "@ai-hero/sandcastle/sandboxes/docker";
import {{ podman }} from "@ai-hero/sandcastle/sandboxes/podman";
{before}
await run({{
  agent: claudeCode("m"),
  sandbox: {sandbox},
  prompt: "Work.",
  hooks: {{ sandbox: {{ onSandboxReady: [{{ command: {hook} }}] }} }},
}});
"""


class Repository(Folder):
    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True)
        return done.stdout.decode()

    def put(self, path, content=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def script(self, before="", sandbox="docker()", hook="true"):
        text = SCRIPT.format(before=before, sandbox=sandbox, hook=json.dumps(hook))
        self.write("main.mts", text)

    def build(self, name="sandcastle:my-app", engine="docker"):
        subprocess.run([engine, "build", "-t", name, self.path("")], check=True)

    def failures(self, *name):
        outcome = self.run("doctor", *name, "--json", expect=None)
        failed = [check for check in outcome.json["checks"] if not check["ok"]]
        assert outcome.code == (not outcome.json["ok"]) == bool(failed)
        return [(check["code"], f"{check['message']} {check['fix']}") for check in failed]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Only the stand-ins' environment, so no real engine is reached and no real key is seen."""
    found = Machine(tmp_path / "machine")
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in found.env.items():
        monkeypatch.setenv(name, value)
    return found


@pytest.fixture
def checkout(tmp_path, machine):
    found = Repository(tmp_path / "My App")
    found.git("init", "-q")
    found.git("commit", "-qm", "First", "--allow-empty")
    return found


@pytest.fixture
def home_grown(checkout):
    """A workflow with nothing set up."""
    checkout.script()
    checkout.write("Dockerfile", "FROM node:22\n")
    return checkout


@pytest.fixture
def ready(home_grown):
    for name, version in (("@ai-hero/sandcastle", "0.13.0"), ("tsx", "4.0.0")):
        home_grown.put(f"node_modules/{name}/package.json", {"version": version})
    home_grown.write(".gitignore", ".env\n")
    home_grown.write(".env", "ANTHROPIC_API_KEY=sesame\n")
    home_grown.build()
    return home_grown
