"""`run` replaces its process, so these start the command itself, with real tsx and Sandcastle."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest

from tests.services.sandmarket import SANDMARKET

REPORT = """console.log(JSON.stringify([process.argv.slice(2), process.env.RUN_ID]));
if (!process.env.NEVER) process.exit(7);"""


@pytest.fixture
def project(home_grown, machine, node_modules):
    """Its npm installs by linking to the suite's own packages."""
    (machine.folder / "host/npm").write_text(
        f'#!/bin/sh\necho installed\nmkdir node_modules\nln -s "{node_modules}"/* '
        f'"{node_modules}/.bin" node_modules/\n'
    )
    (machine.folder / "host/npm").chmod(0o755)
    home_grown.script(REPORT)
    return home_grown


def start(project, *arguments, stdin=subprocess.DEVNULL):
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [SANDMARKET, "run", *arguments]
    process = subprocess.Popen(
        command, cwd=project.root, text=True, start_new_session=True, **pipes
    )
    watchdog = threading.Timer(60, process.kill)  # a prompt that is never answered
    watchdog.daemon = True
    watchdog.start()
    return process


def test_from_nothing_to_a_run_with_its_arguments_variables_and_exit_code(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sesame")
    project.put(".gitignore", "build")
    project.write(".env", "RUN_ID=12\n")
    process = start(project, "--yes", "--", "a b", "--yes", "--", "$HOME")
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)) == (7, [["a b", "--yes", "--", "$HOME"], "12"]), (
        err
    )
    assert project.read(".env") == "RUN_ID=12\nANTHROPIC_API_KEY=\n"
    assert "sesame" not in err
    assert project.git("status", "--short", "-uall").split()[1::2] == [
        ".gitignore",
        *(f".sandcastle/{name}" for name in (".gitignore", "Dockerfile", "main.mts")),
    ]
    # Its own build is judged by the Dockerfile's content, not its time.
    project.write("Dockerfile", "FROM node:22\r\n")
    assert not project.failures()
    project.write("Dockerfile", "FROM node:24\n")
    os.utime(project.path("Dockerfile"), (1, 1))
    assert [code for code, _ in project.failures()] == ["image"]


def test_a_key_is_asked_for_with_no_echo(project):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    project.put("workflow.json", {"env": [{"name": "RUN_ID", "required": True}]})
    ours, theirs = pty.openpty()
    process, shown = start(project, "--yes", stdin=theirs), ""
    answers = [("RUN_ID:", "12"), ("Enter to give", ""), ("ANTHROPIC_API_KEY (not", "sesame")]
    for prompt, answer in answers:
        while prompt not in shown:
            character = process.stderr.read(1)
            assert character, shown
            shown += character
        while answer != "12" and termios.tcgetattr(theirs)[3] & termios.ECHO:
            assert process.poll() is None
            time.sleep(0.01)
        os.write(ours, f"{answer}\n".encode())
    out, err = process.communicate()
    assert json.loads(out.strip()) == [[], "12"]
    assert project.read(".env") == "ANTHROPIC_API_KEY=sesame\n"
    assert project.path(".env").stat().st_mode & 0o077 == 0
    assert "sesame" not in shown + out + err + os.read(ours, 1000).decode()
    os.close(ours)
    os.close(theirs)


def test_a_signal_reaches_the_workflow(project, node_modules):
    (project.root / "node_modules").symlink_to(node_modules)
    waiting = """process.on("SIGTERM", () => process.exit(9));
    setTimeout(() => process.exit(1), 60_000);
    console.log("waiting");"""
    project.write("main.mts", waiting)
    with start(project, "--no-checks") as process:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 9


@pytest.mark.parametrize(
    ("options", "key", "hook", "reason"),
    [
        ([], "k", "true", "pass --yes"),
        (["--yes"], "", "true", "is not set"),
        (["--yes"], "k", "git push", "no remote"),
    ],
)
def test_it_stops_before_changing_anything(home_grown, options, key, hook, reason):
    home_grown.script(hook=hook)
    home_grown.write(".env", f"ANTHROPIC_API_KEY={key}\n")
    before = home_grown.snapshot()
    process = start(home_grown, *options)
    assert reason in process.communicate()[1]
    assert (process.returncode, home_grown.snapshot()) == (1, before)


def test_conflict_markers_are_refused_even_with_no_checks(ready):
    ready.write("prompt.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n")
    process = start(ready, "--yes", "--no-checks")
    assert "prompt.md has conflict markers" in process.communicate()[1]
    assert process.returncode == 1
