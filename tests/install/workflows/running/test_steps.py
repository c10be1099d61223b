"""The steps and warnings that `add` and `update` print."""

import subprocess

import pytest

from tests.install.workflows.running.conftest import SCRIPT, Repository

MAIN = SCRIPT.format(before="", sandbox="docker()", hook='"true"')
FILES = {"main.mts": MAIN, "Dockerfile": "FROM node:22\n"}
RUNTIME = {"versionRange": "^0.13.0", "entrypoint": ".sandcastle/main.mts"}


def steps(project, registry, files=FILES, **overrides):
    registry.publish("1.0.0", files, sandcastle=RUNTIME, **overrides)
    return project.add(registry, "--json").json["nextSteps"]


@pytest.mark.parametrize(
    ("files", "folder", "command"),
    [
        ({}, "", "npm install --save-dev '"),
        ({"pnpm-workspace.yaml": "", "package.json": {}}, "", "pnpm add --save-dev -w '"),
        ({"pnpm-workspace.yaml": "", "a/b/package.json": {}}, "a/b", "pnpm add --save-dev '"),
        ({"package.json": {"packageManager": "yarn@4.5.0"}}, "", "yarn add --dev '"),
        ({"package.json": {"workspaces": ["a"]}, "yarn.lock": ""}, "", "yarn add --dev -W '"),
        ({"bun.lock": ""}, "", "bun add --dev '"),
        ({"../package.json": {}, "../yarn.lock": ""}, "", "npm install --save-dev --prefix . '"),
    ],
)
def test_the_project_s_package_manager(checkout, registry, files, folder, command):
    for path, content in (files | {".gitignore": "node_modules/\n"}).items():
        checkout.put(path, content)
    assert steps(Repository(checkout.root / folder), registry)[0].startswith(command)


@pytest.mark.parametrize("rules", ["", "*.pyc"])
def test_node_modules_is_ignored_before_it_is_made(checkout, registry, rules):
    checkout.put(".gitignore", rules)
    subprocess.run(["sh", "-c", steps(checkout, registry)[0]], cwd=checkout.root, check=True)
    assert (checkout.root / ".gitignore").read_text().split() == [*rules.split(), "node_modules/"]


def test_variables_image_and_arguments_fit_the_workflow(checkout, registry):
    analysis = {
        "sandboxProviders": ["podman"],
        "sandboxImages": [{"name": "triage-box:local"}],
        "variables": [{"name": "RUN_ID", "use": "read"}],
        "arguments": [
            {"name": "ISSUE", "required": True},
            {"name": "--fast", "required": False},
            {"name": "$(id)", "required": True},
        ],
    }
    env = [{"name": name, "required": True} for name in ("GH_TOKEN", "TEAM", "RUN_ID")]
    files = FILES | {".env.example": "export GH_TOKEN=\n"}
    assert steps(checkout, registry, files, analysis=analysis, env=env, agents=[])[2:] == [
        "# set GH_TOKEN in .sandcastle/.env",
        "# set TEAM in .sandcastle/.env",
        "# export RUN_ID=… in your shell",
        "npx sandcastle podman build-image --image-name triage-box:local",
        "# optional arguments: [--fast]",
        "npx tsx .sandcastle/main.mts ISSUE",
    ]


def test_project_warnings_come_before_add_asks(checkout, registry):
    checkout.put("pyproject.toml")
    registry.publish("1.0.0", FILES, sandcastle=RUNTIME, analysis={"stack": ["node"]})
    refused = checkout.run("add", "acme/demo", "--registry", registry.url, expect=1)
    assert "written for Node.js, and this is a Python project" in refused.out


def test_an_update_says_to_rebuild_only_if_the_dockerfile_changed(checkout, registry):
    steps(checkout, registry)
    for version, base, rebuilds in (("1.1.0", 22, False), ("1.2.0", 24, True)):
        files = FILES | {"Dockerfile": f"FROM node:{base}\n", "notes.md": version}
        registry.publish(version, files, sandcastle=RUNTIME)
        out = checkout.run("update", "--yes", "--accept-new-commands").out
        assert ("npx sandcastle docker build-image" in out) == rebuilds


def test_doctor_checks_installed_and_moved_workflows_offline(checkout, registry):
    env = [{"name": "TRACKER_KEY", "required": True}]
    steps(checkout, registry)
    registry.publish("1.0.0", FILES, handle="acme/other", sandcastle=RUNTIME, env=env)
    assert "sandmarket run two\n" in checkout.add(registry, "--as", "two", name="acme/other").out
    registry.replies.clear()
    found = checkout.failures("two")
    assert found == checkout.failures("acme/other") == checkout.failures("other")
    assert dict(found)["image"].endswith(
        "--image-name sandcastle-two:local --dockerfile .sandcastle/two/Dockerfile"
    )
    assert "TRACKER_KEY" in str(found)
    assert "TRACKER_KEY" not in str(checkout.failures("demo"))
    assert "demo, two" in checkout.run("run", expect=1).err
    checkout.path("two/main.mts").unlink()
    assert "sandmarket install" in dict(checkout.failures("two"))["files"]
