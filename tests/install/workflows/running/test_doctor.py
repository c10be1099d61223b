import os

import pytest


def only(failures, code):
    [(found, text)] = failures
    assert found == code
    return text


def test_a_workflow_that_is_ready_passes_and_is_not_executed(ready, machine):
    ready.script('import fs from "node:fs"; fs.writeFileSync("ran", "");')
    before = ready.snapshot()
    machine.forget_calls()
    checks = ready.run("doctor", "--json").json["checks"]
    codes = {"node", "packages", "engine", "image", "env", "env-ignored", "project"}
    assert {check["code"] for check in checks} == codes
    assert ready.snapshot() == before
    assert [call[1] for call in machine.calls()] == ["info", "image"]


def test_each_missing_step_has_its_fix(home_grown):
    found = dict(home_grown.failures())
    assert found.keys() == {"packages", "env-ignored", "env", "image"}
    assert "npm install --save-dev '@ai-hero/sandcastle@>=0.12.0 <0.14.0' tsx" in found["packages"]
    assert "CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_API_KEY" in found["env"]
    assert found["image"].endswith("npx sandcastle docker build-image")


def test_an_old_node(ready, machine):
    (machine.folder / "host/node").write_text("#!/bin/sh\necho v16.20.0\n")
    (machine.folder / "host/node").chmod(0o755)
    assert "16.20.0" in only(ready.failures(), "node")


def test_a_stopped_engine(ready, machine):
    machine.stop_engines()
    assert "Start Docker" in dict(ready.failures())["engine"]


def test_the_engine_and_image_are_those_of_the_code(ready):
    ready.script(sandbox='podman({ imageName: "triage-box:local" })')
    fix = "npx sandcastle podman build-image --image-name triage-box:local"
    assert only(ready.failures(), "image").endswith(fix)
    ready.build("triage-box:local", "podman")
    assert not ready.failures()


@pytest.mark.parametrize("changed", ["Dockerfile", "tools/setup.txt"])
def test_an_image_older_than_its_sources(ready, changed):
    ready.write("Dockerfile", "FROM node:22\nCOPY --chown=a tools/ /opt/\n")
    ready.write("tools/setup.txt", "")
    ready.build()
    assert not ready.failures()
    later = ready.path(changed).stat().st_mtime + 60
    os.utime(ready.path(changed), (later, later))
    assert "has changed since" in only(ready.failures(), "image")


@pytest.mark.parametrize(
    ("text", "shell", "problem"),
    [
        ("CLAUDE_CODE_OAUTH_TOKEN=sesame", False, None),
        ("\ufeffANTHROPIC_API_KEY='sesame'\r\n", False, None),
        ("ANTHROPIC_API_KEY=", True, None),
        ("ANTHROPIC_API_KEY=", False, "is not set"),
        ("", True, "Add the line ANTHROPIC_API_KEY="),
        ("export ANTHROPIC_API_KEY=sesame", False, "`export`"),
        ("ANTHROPIC_API_KEY=sesame # mine", False, "trailing comment"),
        ("ANTHROPIC_API_KEY= # mine", True, "trailing comment"),
        ("ANTHROPIC_API_KEY=your-key-here", False, "placeholder"),
    ],
)
def test_a_key_must_reach_the_sandbox(ready, monkeypatch, text, shell, problem):
    ready.write(".env.example", "ANTHROPIC_API_KEY=your-key-here\n")
    ready.write(".env", text)
    if shell:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sesame")
    assert problem in only(ready.failures(), "env") if problem else not ready.failures()
    assert "sesame" not in ready.run("doctor", expect=None).out


def test_a_variable_that_the_code_reads_belongs_in_the_shell(ready, monkeypatch):
    ready.script("console.log(process.env.RUN_ID);")
    ready.put("workflow.json", {"env": [{"name": "RUN_ID", "required": True}]})
    ready.write(".env", "ANTHROPIC_API_KEY=k\nRUN_ID=7\n")
    assert "only to the sandbox" in only(ready.failures(), "env")
    monkeypatch.setenv("RUN_ID", "7")
    assert not ready.failures()


def test_an_env_file_in_utf_16_is_named_as_such(ready):
    ready.write(".env", "GH_TOKEN=x\n".encode("utf-16"))
    assert "not UTF-8" in ready.run("doctor", expect=1).err


def test_a_tracked_env_file(ready):
    ready.git("add", "-f", ".sandcastle/.env")
    assert "git rm --cached" in only(ready.failures(), "env-ignored")


@pytest.mark.parametrize(
    ("hook", "files", "problem"),
    [
        ("npm test", {"pyproject.toml": "", "package.json": {"devDependencies": {}}}, "Python"),
        ("cargo test", {"package.json": {"name": "a"}}, "Rust"),
        ("npm test", {"package.json": {"name": "a"}}, '"test" script'),
        ("npm run lint", {"package.json": {"scripts": {"test": "t"}}}, '"lint" script'),
        ("npm ci", {"package.json": {"name": "a"}}, "package-lock.json"),
        ("gh issue list", {}, "no remote"),
        ("npm test", {"package.json": {"scripts": {"test": "t"}}}, None),
        ("if [ -f go.mod ]; then go test ./...; else npm test; fi", {"go.mod": ""}, None),
    ],
)
def test_what_the_workflow_assumes_of_the_project(ready, hook, files, problem):
    ready.script(hook=hook)
    for path, content in files.items():
        ready.put(path, content)
    found = ready.failures()
    assert problem in only(found[:1], "project") if problem else not found


def test_a_repository_with_no_commit(ready):
    ready.git("update-ref", "-d", "HEAD")
    assert "no commit" in only(ready.failures(), "project")


def test_a_script_is_named_by_its_path(ready):
    ready.write("jobs/nightly.mts", ready.read("main.mts").replace("docker()", "podman()"))
    assert not ready.failures("main")
    assert "podman" in only(ready.failures("jobs/nightly"), "image")
    assert "no script" in ready.run("doctor", "other", expect=1).err
