"""A machine on which our own workflows can run: stand-ins for the engines, agents and `gh`.

The stand-ins come first on PATH, and the environment holds none of the developer's keys or
engine settings, so nothing reaches a real engine or service.
"""

import json
import os
import shlex
import sys
from pathlib import Path

from tests.services.bin.agent import AGENTS

BIN = Path(__file__).with_name("bin")
TOOLCHAINS = ("cargo", "go", "npm", "pip", "pnpm", "python3", "uv", "uvx", "yarn")


class Machine:
    """Give `env` to a child process, then read `calls()`."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("host", "sandbox", "scripts", "home"):
            (folder / name).mkdir(parents=True)
        for name in ("docker", "podman"):
            self._install(f"host/{name}", (BIN / "engine").read_text())
        for path in ("host/gh", *(f"sandbox/{name}" for name in TOOLCHAINS)):
            self._install(path, (BIN / "tool").read_text())
        python = shlex.join([sys.executable, "-I", "-S", str(BIN / "agent.py")])
        for name in AGENTS:
            self._install(f"sandbox/{name}", f'#!/bin/sh\nexec {python} {name} "$@"\n')
        (folder / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        self.env = {
            "PATH": f"{folder / 'host'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder / "home"),
            "STAND_INS": str(folder),
            "LANG": "C.UTF-8",
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }
        self.forget_calls()

    def _install(self, path, text):
        (self.folder / path).write_text(text)
        (self.folder / path).chmod(0o755)

    def script(self, program, shell):
        """What `gh` or a toolchain does when called. By default it succeeds in silence."""
        (self.folder / "scripts" / program).write_text(shell)

    def reply(self, replies):
        """Takes (role, command, cue, turns). A prompt with the cue gets the next turn, or the last.

        A turn is a shell script that reads the prompt, does the work and prints the answer.
        The call is recorded as [command, role, model, container, prompt].
        """
        (self.folder / "replies.json").write_text(json.dumps(replies))

    def recipe_of(self, engine, image):
        """The Dockerfile that an image was last built from."""
        return (self.folder / "images" / engine / image.replace("/", "_")).read_text()

    def stop_engines(self):
        (self.folder / "stopped").touch()

    def calls(self, *programs):
        """Each call in order, as its program and arguments. An engine's `exec` is left out."""
        records = (self.folder / "calls").read_text().split("\0\x1e\0")[:-1]
        calls = [record.split("\0") for record in records]
        return [call for call in calls if not programs or call[0] in programs]

    def forget_calls(self):
        (self.folder / "calls").write_text("")
